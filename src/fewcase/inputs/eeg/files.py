"""Opening a recording's file with MNE, without loading its samples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from fewcase.core import errors as extras
from fewcase.core.errors import InputError
from fewcase.inputs.eeg import bids
from fewcase.inputs.eeg.edf import read_header
from fewcase.inputs.eeg.recording import (
    Recording,
    describe_channels,
    from_epochs,
    from_raw,
    marks_of,
    raw_reader,
)
from fewcase.inputs.eeg.spectra import Reader
from fewcase.inputs.paths import RECORDING_ENDINGS, are_recordings, path_in_cell

_MAIN_FILE = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


def open_recording(item: Any, folder: Path, number: int, wanted: Sequence[str] = ()) -> Recording:
    """`item` is a path relative to `folder`, or an MNE `Raw` or `Epochs`."""
    if not isinstance(item, str | PathLike):
        if not are_recordings([item]):
            raise InputError(f"Recording {number} is missing. Give a file, a Raw or an Epochs.")
        return (from_epochs if hasattr(item, "event_id") else from_raw)(item, f"Recording {number}")
    extras.require("eeg")
    path = path_in_cell(item, folder)
    if path.suffix.lower() in _MAIN_FILE:
        path = path.with_suffix(_MAIN_FILE[path.suffix.lower()])
    if not path.is_file():
        raise InputError(f"There is no file {path}. Paths in a table are relative to the table.")
    if not path.name.lower().endswith(RECORDING_ENDINGS):
        raise InputError(f"{path} is not a recording. Give {', '.join(RECORDING_ENDINGS)} files.")
    try:
        return _open(path, wanted)
    except InputError:
        raise
    except Exception as error:  # MNE's readers raise every kind on a damaged file
        raise unreadable(str(path), error) from error


def unreadable(name: str, error: Exception) -> InputError:
    reason = str(error).strip().rstrip(".") or "it is damaged, or of another format"
    return InputError(f"Cannot read {name}: {reason}. Export it again, or leave it out.")


def _open(path: Path, wanted: Sequence[str]) -> Recording:
    import mne

    kind = path.suffix.lower()
    raw = _read(path)
    if hasattr(raw, "event_id"):
        return replace(from_epochs(raw, str(path)), path=path, files=[path])
    recording = from_raw(raw, str(path))
    table = bids.sidecar(path, "channels")
    other, bad = bids.read_channels(table) if table else (set(), set())
    files = [path, *map(Path, raw.filenames), *filter(None, [table, bids.sidecar(path, "events")])]
    marks, microvolts = recording.marks, []
    # MNE drops the events that lie past the end, so they are read again to be counted.
    if kind in (".edf", ".bdf"):
        header = read_header(path)
        marks, microvolts = header.marks, list(header.microvolts)
        asked = filter(None, map(recording.find, wanted))
        used = [c.index for c in list(asked) or recording.channels.values() if wanted or c.is_eeg]
        if used and (rate := max(header.rates[j] for j in used)) < max(header.rates):
            # MNE would resample the EEG, piece by piece, to the fastest signal's rate.
            slow = [j for j, own in enumerate(header.rates) if own <= rate]
            faster = [name for j, name in enumerate(raw.ch_names) if j not in slow]
            raw = _read(path, exclude=faster, exclude_after_unique=True)
            microvolts = [microvolts[j] for j in slow]
            recording = replace(from_raw(raw, str(path)), triggers=recording.triggers)
    elif kind == ".vhdr" and (markers := path.with_suffix(".vmrk")).is_file():
        with mne.use_log_level("error"):
            marks = marks_of(mne.read_annotations(markers, sfreq=recording.sfreq))
        files.append(markers)
    elif kind == ".set":
        with mne.use_log_level("error"):
            marks = marks_of(mne.read_annotations(path))

        def reopened(picks: Sequence[int]) -> Reader:
            return raw_reader(_read(path), picks)

        # These files can hold their samples inside, so only one at a time stays open.
        recording = replace(recording, reader=reopened, triggers=tuple)
    channels = describe_channels(raw.info, other, bad, microvolts)
    return replace(recording, channels=channels, marks=marks, path=path, files=files)


def _read(path: Path, **options: Any) -> Any:
    import mne

    kind = path.suffix.lower()
    if re.search(r"[-_]epo\.fif(\.gz)?$", path.name):
        return mne.read_epochs(path, preload=False, verbose="error")
    if kind in (".edf", ".bdf"):
        options["encoding"] = "latin1"  # never fails; `read_header` decodes the annotations
    try:
        return mne.io.read_raw(path, verbose="error", **options)
    except TypeError:
        if kind != ".set":
            raise
        return mne.read_epochs_eeglab(path, verbose="error")
