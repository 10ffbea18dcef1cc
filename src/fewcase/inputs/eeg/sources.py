"""From whatever the user gave to a table of opened recordings. No sample is loaded yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.cases import Rows
from fewcase.core.errors import InputError, require
from fewcase.core.options import EEGOptions, TableOptions, comma_separated
from fewcase.core.progress import track
from fewcase.core.views import check_order
from fewcase.core.wording import listed
from fewcase.inputs.eeg import bids
from fewcase.inputs.eeg.edf import read_header
from fewcase.inputs.eeg.recording import (
    Reader,
    Recording,
    annotations_of,
    describe_channels,
    from_array,
    from_epochs,
    from_raw,
    raw_reader,
)
from fewcase.inputs.given import ROLES, given_as_values
from fewcase.inputs.paths import RECORDING_ENDINGS, are_recordings, path_in_cell
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows

COLUMN = "file"
_MAIN_FILE = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


@dataclass(frozen=True)
class RecordingList:
    rows: Rows
    """One for each recording."""
    recordings: Sequence[Recording]
    column: str
    options: TableOptions
    """The user's, with the name of a column wherever they gave its values."""


def list_recordings(source: Any, table: TableOptions, options: EEGOptions) -> RecordingList:
    given = given_as_values(table)
    for role, values in given.items():
        check_order(source, values, role)
    named: dict[str, Any] = {role: role for role in given}
    table = replace(table, **named)
    is_array = options.sfreq is not None or getattr(source, "ndim", 0) == 3
    if options.eeg is None and not (is_array or are_recordings(source)):
        raise InputError("Name the table's column of recordings with --eeg.")
    if is_array or are_recordings(source):
        items = list(source) if isinstance(source, list | tuple) and not is_array else [source]
        source, column = pd.DataFrame({COLUMN: np.fromiter(items, dtype=object)}), COLUMN
    elif isinstance(source, list | tuple):
        raise InputError("With --eeg, give one table that lists the recordings.")
    else:
        column = str(options.eeg)
    objects = {}
    if isinstance(source, pd.DataFrame) and column in source:
        objects = dict(enumerate(source[column], start=1))
        source = source.assign(**{column: [_shown(item, n) for n, item in objects.items()]})
    rows = _read_listing(source, table, column)
    items = [objects.get(number, name) for number, name in rows.table[column].items()]

    wanted = options.channels
    if is_array:
        recordings = [from_array(items[0], options.sfreq, options.channel_names)]
    else:
        numbered = track(zip(items, rows.table.index, strict=True), "Opening", len(items))
        recordings = [open_recording(item, rows.folder, n, wanted) for item, n in numbered]
    paths = pd.Series([r.path.resolve() for r in recordings if r.path], dtype=object)
    if paths.duplicated().any():
        raise InputError(
            f"{listed(paths[paths.duplicated()])} is given more than once. List each recording "
            "once, and use --events to take several cases from it."
        )
    rows = replace(rows, inputs=[*rows.inputs, *(f for r in recordings for f in r.files)])
    for role, values in given.items():
        rows, recordings = _with_column(rows, recordings, role, np.asarray(values))
    if table.subject_pattern is not None and table.subject is None:
        table = replace(table, subject=column)
    return RecordingList(rows, recordings, column, table)


def _read_listing(source: Any, table: TableOptions, column: str) -> Rows:
    """Options may also name what only the cases have, such as their trial or their metadata."""
    later: dict[str, Any] = dict.fromkeys([*ROLES, "subject_pattern"])
    first = replace(table, ignore=(), keep=(), categorical=(), **later)
    # The table is read for its columns' names, and again so that those with a role stay text.
    rows = read_rows(source, first, [column, *table.columns])
    require_columns(rows.table.columns, [column])
    roles = {role: name for role in ROLES if str(name := getattr(table, role)) in rows.table}
    words = [name for name in comma_separated(table.categorical) if name in rows.table]
    if roles or words:
        rows = read_rows(source, replace(first, categorical=words, **roles), [column])
    return rows


def _shown(item: Any, number: int) -> str:
    return str(item) if isinstance(item, str | PathLike) else f"{number}"


def _with_column(
    rows: Rows, recordings: Sequence[Recording], role: str, values: Any
) -> tuple[Rows, list[Recording]]:
    """The values belong to the epochs if there are as many of those, or else to the recordings."""
    counts = [len(r.epochs) for r in recordings if r.epochs is not None]
    if len(counts) == len(recordings) and values.shape == (sum(counts),):
        parts = np.split(values, np.cumsum(counts)[:-1])
        return rows, [
            replace(r, epochs=pd.DataFrame(r.epochs).assign(**{role: part}))
            for r, part in zip(recordings, parts, strict=True)
        ]
    if values.shape != (len(recordings),):
        raise InputError(
            f"There are {sum(counts) or len(recordings)} {'epochs' if counts else 'recordings'}, "
            f"but {role} has shape {values.shape}. Give one value for each."
        )
    return replace(rows, table=rows.table.assign(**{role: values})), list(recordings)


def open_recording(item: Any, folder: Path, number: int, wanted: Sequence[str] = ()) -> Recording:
    """`item` is a path relative to `folder`, or an MNE `Raw` or `Epochs`."""
    if not isinstance(item, str | PathLike):
        if not are_recordings([item]):
            raise InputError(f"Recording {number} is missing. Give a file, a Raw or an Epochs.")
        return (from_epochs if hasattr(item, "event_id") else from_raw)(item, f"Recording {number}")
    require("eeg")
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
            marks = annotations_of(mne.read_annotations(markers, sfreq=recording.sfreq))
        files.append(markers)
    elif kind == ".set":
        with mne.use_log_level("error"):
            marks = annotations_of(mne.read_annotations(path))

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
