"""The tables that BIDS keeps beside a recording."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pandas as pd

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.inputs.eeg.recording import Annotation
from fewcase.inputs.paths import RECORDING_ENDINGS
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.reading import read_table
from fewcase.inputs.tables.words import MISSING, as_words, spellings

_NAME_COLUMNS = ("trial_type", "value")
_TIME_COLUMNS = ("onset", "duration", "sample")


def sidecar(recording: Path, kind: str) -> Path | None:
    """The recording's own table, or else the nearest that it inherits."""
    stem = re.sub(r"(_i?eeg)?\.\w+(\.gz)?$", "", recording.name, flags=re.IGNORECASE)
    if (own := recording.with_name(f"{stem}_{kind}.tsv")).is_file():
        return own
    folders = list(recording.absolute().parents[:4])
    roots = [k for k, up in enumerate(folders) if (up / "dataset_description.json").is_file()]
    for folder in folders[: roots[0] + 1] if roots else []:
        for path in sorted(folder.glob(f"*_{kind}.tsv"), key=lambda path: -len(path.name)):
            if set(path.name.split("_")[:-1]) <= set(stem.split("_")):
                return path
    if (bare := recording.with_name(f"{kind}.tsv")).is_file():
        beside = [p for p in bare.parent.iterdir() if p.name.lower().endswith(RECORDING_ENDINGS)]
        return bare if len(beside) == 1 else None
    return None


def read_events(path: Path, wanted: Collection[str]) -> Iterator[list[Annotation]]:
    """The events as each column names them: the usual ones, then any that has all the `wanted`."""
    table = _read(path, (*_TIME_COLUMNS, *_NAME_COLUMNS))
    onsets = _seconds(table, "onset", path)
    durations = _seconds(table, "duration", path) if "duration" in table else 0 * onsets
    others = [name for name in table if name not in (*_NAME_COLUMNS, *_TIME_COLUMNS)]
    usual = [name for name in _NAME_COLUMNS if name in table]
    if usual:
        others = [name for name in others if wanted and set(wanted) <= set(table[name])]
    for column in [*usual, *others]:
        rows = pd.concat([table[column], onsets, durations.fillna(0)], axis=1).dropna()
        yield [Annotation(*row) for row in rows.itertuples(index=False)]


def read_channels(path: Path) -> tuple[set[str], set[str]]:
    """The channels of another type than EEG, and those marked bad."""
    columns = ["name", "type", "status"]
    table = _read(path, columns).reindex(columns=columns).fillna("").astype(str)
    other = ~table["type"].str.upper().isin(["EEG", "ECOG", "SEEG", "DBS", ""])
    return set(table["name"][other]), set(table["name"][table["status"].str.lower() == "bad"])


def _read(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """The first of the `columns` must be there."""
    try:
        saved = read_table(path, TableOptions(), columns)
        require_columns(saved.names, columns[:1])
    except InputError as error:
        if len(path.read_bytes().strip().splitlines()) <= 1:
            return pd.DataFrame(columns=columns[:1], dtype=object)
        raise InputError(f"In {path}: {error}") from error
    words = {name: as_words(saved.text(name), MISSING) for name in saved.names}
    return pd.DataFrame({name: spellings(w).applied(w) for name, w in words.items()}, dtype=object)


def _seconds(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    numbers = pd.to_numeric(table[column], errors="coerce").astype(float)
    wrong = table[column].notna() & ~(numbers.abs() < float("inf"))
    if wrong.any():
        raise InputError(
            f"In {path}, the {column} of event {wrong.idxmax() + 1} is "
            f"{table[column][wrong.idxmax()]!r}. Give seconds, as in 12.5, or n/a."
        )
    return numbers
