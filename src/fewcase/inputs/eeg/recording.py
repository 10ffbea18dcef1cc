"""One recording and its annotations, whether it is a file, an MNE object or an array."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.inputs.eeg.channels import eeg_channels, key, plain_name, plain_names

_BAD = re.compile(r"(comment/)?bad", re.IGNORECASE)
_BREAK = re.compile(r"(comment/)?(edge\b|boundary|new segment|dc correction)", re.IGNORECASE)
Reader = Callable[[int, int], Floats]
"""Gives the samples from start to stop, shape (channels, samples)."""
Span = tuple[int, int]
_BRAIN_KINDS = (2, 802, 803, 902)  # FIF's codes for EEG, stereo-EEG, deep brain and ECoG
_READ_AHEAD = 2**18
_UNFILTERED = 0.475  # of the sampling rate: above it, the anti-aliasing filter takes its share


@dataclass(frozen=True)
class Annotation:
    name: str
    onset: float
    """Seconds from the first sample."""
    duration: float


def bad_spans(marks: Sequence[Annotation]) -> list[tuple[float, float]]:
    """Spans marked bad, in order. A break in the recording is one of no length."""
    bad = [(m.onset, m.onset + m.duration) for m in marks if _BAD.match(m.name)]
    return sorted(bad + [(m.onset, m.onset) for m in marks if _BREAK.match(m.name)])


@dataclass(frozen=True)
class Channel:
    name: str
    index: int
    is_eeg: bool
    bad: bool = False
    microvolts: float = 1e6
    position: Floats | None = None


@dataclass(frozen=True)
class Recording:
    name: str
    """For messages."""
    sfreq: float
    n_samples: int
    channels: Mapping[str, Channel]
    """By `key`."""
    reader: Callable[[Sequence[int]], Reader]
    """Gives a reader of these channels."""
    lowpass: float = np.inf
    marks: Sequence[Annotation] = ()
    triggers: Callable[[], Iterable[Sequence[Annotation]]] = tuple
    """Events from trigger channels, which take time to find."""
    epochs: pd.DataFrame | None = None
    """If it is cut into epochs, here laid end to end: their metadata. `marks` names each."""
    epoch_onsets: Floats | None = None
    """When each epoch was recorded, if that is known."""
    epoch_start: float = 0.0
    """Seconds from an epoch's event to its first sample."""
    path: Path | None = None
    files: Sequence[Path] = ()
    is_session: bool = True
    """Whether its cases were recorded in one sitting. An array's may come from anywhere."""

    @property
    def ceiling(self) -> float:
        """The highest frequency that it holds in full."""
        return min(self.lowpass, _UNFILTERED * self.sfreq)

    def find(self, name: str) -> Channel | None:
        spellings = (name, plain_name(name, True), plain_name(name))
        return next((self.channels[k] for k in map(key, spellings) if k in self.channels), None)


def describe_channels(
    info: Any, other: Iterable[str] = (), bad: Iterable[str] = (), microvolts: Sequence[float] = ()
) -> dict[str, Channel]:
    """From MNE's `Info`, and whatever else is known of the channels."""
    labels, other, bad = tuple(info["ch_names"]), set(other), {*bad, *info["bads"]}
    typed = [c["kind"] in _BRAIN_KINDS and c["ch_name"] not in other for c in info["chs"]]
    eeg = set(eeg_channels(labels, tuple(typed)))
    return _by_key(
        Channel(name, j, j in eeg, labels[j] in bad, microvolts[j] if microvolts else 1e6, place)
        for j, name in enumerate(plain_names(labels))
        for place in [info["chs"][j]["loc"][:3]]
    )


def from_raw(raw: Any, name: str) -> Recording:
    return Recording(
        name,
        raw.info["sfreq"],
        int(raw.n_times),
        describe_channels(raw.info),
        partial(raw_reader, raw),
        raw.info["lowpass"],
        annotations_of(raw.annotations, raw.first_time),
        partial(_triggers, raw),
    )


def raw_reader(raw: Any, picks: Sequence[int]) -> Reader:
    """Reads ahead, since a call to MNE costs as much as a trial's samples do."""
    chosen, first, held = np.array(picks), 0, np.empty((len(picks), 0))

    def read(start: int, stop: int) -> Floats:
        nonlocal first, held
        if start < first or stop > first + held.shape[1]:
            ahead = min(start + _READ_AHEAD // len(picks), raw.n_times)
            first, held = start, raw.get_data(chosen, start, max(stop, ahead), verbose="error")
        return held[:, start - first : stop - first]

    return read


def annotations_of(annotations: Any, first_time: float = 0.0) -> list[Annotation]:
    columns = (annotations.description, annotations.onset - first_time, annotations.duration)
    return [Annotation(str(a), float(b), float(c)) for a, b, c in zip(*columns, strict=True)]


def from_epochs(epochs: Any, name: str) -> Recording:
    if not epochs.preload:
        epochs = epochs.copy().drop_bad(verbose="error")
    sfreq, length = epochs.info["sfreq"], len(epochs.times)
    names = {code: word for word, code in epochs.event_id.items()}
    metadata = pd.DataFrame(index=range(len(epochs)))
    if epochs.metadata is not None:
        metadata = epochs.metadata.reset_index(drop=True)

    def epoch(k: int, picks: Sequence[int]) -> Floats:
        return np.asarray(epochs.get_data(np.array(picks), item=k, verbose="error")[0])

    return Recording(
        name,
        sfreq,
        len(epochs) * length,
        describe_channels(epochs.info),
        partial(_epoch_reader, epoch, length),
        epochs.info["lowpass"],
        _end_to_end([names[code] for code in epochs.events[:, 2]], length / sfreq),
        epochs=metadata,
        epoch_onsets=_event_times(epochs),
        epoch_start=float(epochs.tmin),
    )


def _event_times(epochs: Any) -> Floats | None:
    """In seconds; None if the events are made up, as an EpochsArray's are."""
    import mne

    if isinstance(epochs, mne.EpochsArray) or np.ptp(epochs.events[:, 0]) <= len(epochs):
        return None
    # Events count samples at the rate before any decimation, which MNE does not publish. It does
    # give an annotation's onset relative to each event.
    marked = copy(epochs).set_annotations(mne.Annotations(0, 1e12, "whole"), verbose="error")
    return -np.array([found[0][0] for found in marked.get_annotations_per_epoch()])


def from_array(values: Any, sfreq: float | None, labels: Sequence[str] | None) -> Recording:
    """Volts, of shape (cases, channels, samples), or (cases, samples) for one channel."""
    if sfreq is None or not 0 < sfreq < np.inf:
        raise InputError("Give the array's sampling rate in hertz, as in sfreq=256.")
    try:
        signal = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else float)
    except (TypeError, ValueError) as error:
        raise InputError("Give an array of numbers, with every case of one length.") from error
    signal = signal[:, None] if signal.ndim == 2 else signal
    if signal.ndim != 3 or not signal.size or signal.dtype.kind not in "fiu":
        raise InputError(
            f"Give numbers of shape (cases, channels, samples), not of shape {signal.shape}."
        )
    n_cases, n_channels, length = signal.shape
    labels = [f"ch{j + 1}" for j in range(n_channels)] if labels is None else [*map(str, labels)]
    if len(set(labels)) != n_channels or len(labels) != n_channels:
        raise InputError(
            f"The array has {n_channels} channels. Give as many different channel_names."
        )
    eeg = eeg_channels(tuple(labels), (True,) * n_channels)
    return Recording(
        "The array",
        float(sfreq),
        n_cases * length,
        _by_key(Channel(name, j, j in eeg) for j, name in enumerate(plain_names(tuple(labels)))),
        partial(_epoch_reader, lambda k, picks: signal[k, picks].astype(float), length),
        marks=_end_to_end([""] * n_cases, length / sfreq),
        epochs=pd.DataFrame(index=range(n_cases)),
        is_session=False,
    )


def _by_key(channels: Iterable[Channel]) -> dict[str, Channel]:
    found: dict[str, Channel] = {}
    for channel in channels:
        found.setdefault(key(channel.name), channel)
    return found


def _end_to_end(names: Sequence[str], seconds: float) -> list[Annotation]:
    return [Annotation(name, k * seconds, seconds) for k, name in enumerate(names)]


def _epoch_reader(
    epoch: Callable[[int, Sequence[int]], Floats], length: int, picks: Sequence[int]
) -> Reader:
    def read(start: int, stop: int) -> Floats:
        k, first = divmod(start, length)
        return epoch(k, picks)[:, first : first + stop - start]

    return read


def _triggers(raw: Any) -> Iterator[list[Annotation]]:
    import mne

    for label, kind in zip(raw.ch_names, raw.get_channel_types(), strict=True):
        if kind == "stim":
            # BioSemi keeps the amplifier's state in the bits above the sixteenth.
            found = mne.find_events(
                raw, label, consecutive=True, shortest_event=1, mask=0xFFFF, verbose="error"
            )
            onsets = (found[:, 0] - raw.first_samp) / raw.info["sfreq"]
            yield [
                Annotation(str(c), float(t), 0.0) for c, t in zip(found[:, 2], onsets, strict=True)
            ]
