"""Measuring every case on one list of channels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.progress import track
from fewcase.core.wording import listed
from fewcase.inputs.eeg.presets import Preset
from fewcase.inputs.eeg.recording import Recording
from fewcase.inputs.eeg.sources import unreadable
from fewcase.inputs.eeg.trials import Trials


@dataclass(frozen=True)
class Measurements:
    values: Floats
    """Shape (cases, channels, measures); NaN for a channel that cannot be used."""
    present: Bools
    """Shape (cases, channels): whether the recording has the channel at all."""
    spectra: Floats
    windows: Ints
    gaps: Ints

    @property
    def usable(self) -> Bools:
        return np.asarray(~np.isnan(self.values[..., 0]))

    def keep(self, kept: Bools) -> "Measurements":
        return Measurements(*(array[kept] for array in vars(self).values()))


def offered_channels(recordings: Sequence[Recording], wanted: Sequence[str]) -> list[str]:
    """Those asked for, or else the EEG channels of any recording, as they are first spelled."""
    everything = list(dict.fromkeys(c.name for r in recordings for c in r.channels.values()))
    names: dict[str, str] = {}
    for name in wanted:
        channel = next(filter(None, (recording.find(name) for recording in recordings)), None)
        if channel is None:
            raise InputError(
                f"There is no channel {name!r}. The channels are {listed(everything, 70)}."
            )
        names[channel.name] = channel.name
    for recording in () if wanted else recordings:
        names = {**{k: c.name for k, c in recording.channels.items() if c.is_eeg}, **names}
    if not names:
        raise InputError(
            f"No channel looks like EEG: {listed(everything, 20)}. Name some with --channels."
        )
    first_seen = {name: place for place, name in enumerate(everything)}
    return list(names.values()) if wanted else sorted(names.values(), key=first_seen.__getitem__)


def measure(
    trials: Trials,
    recordings: Sequence[Recording],
    channels: Sequence[str],
    preset: Preset,
    most_windows: int | None = None,
) -> Measurements:
    n = len(trials.intervals)
    result = Measurements(
        np.full((n, len(channels), len(preset.measures)), np.nan),
        np.zeros((n, len(channels)), dtype=bool),
        np.full((n, len(preset.frequencies)), np.nan),
        np.zeros(n, dtype=np.intp),
        np.zeros(n, dtype=np.intp),
    )
    used = np.unique(trials.recording_of)
    for k in track(used.tolist(), "Measuring", len(used)):
        recording, cases = recordings[k], np.flatnonzero(trials.recording_of == k)
        preset.check_rate(recording.sfreq, recording.name)
        found = [recording.find(name) for name in channels]
        result.present[cases] = [channel is not None for channel in found]
        # In the file's order, which MNE reads fastest.
        good = sorted(
            ((c, j) for j, c in enumerate(found) if c and not c.bad), key=lambda p: p[0].index
        )
        if not good:
            continue
        meter = preset.meter(preset, recording.sfreq, np.array([c.microvolts for c, _ in good]))
        try:
            read = recording.reader([channel.index for channel, _ in good])
            for case in cases.tolist():
                one = meter.measure(read, trials.intervals[case].spans, most_windows)
                result.values[case, [j for _, j in good]] = one.values
                result.spectra[case] = one.spectrum
                result.windows[case], result.gaps[case] = one.windows, one.gaps
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise unreadable(recording.name, error) from error
    return result
