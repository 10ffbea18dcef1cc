"""The tables that BIDS keeps beside a recording."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fewcase.cases.eeg.marks import Mark
from fewcase.cases.eeg_options import RECORDING_ENDINGS
from fewcase.errors import InputError, listed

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


def read_events(path: Path) -> Iterator[list[Mark]]:
    """The events as each column names them, the usual columns first."""
    table = _read(path, "onset")
    onsets = _seconds(table, "onset", path)
    durations = _seconds(table, "duration", path) if "duration" in table else 0 * onsets
    others = [name for name in table if name not in (*_NAME_COLUMNS, *_TIME_COLUMNS)]
    for column in [*(name for name in _NAME_COLUMNS if name in table), *others]:
        rows = pd.concat([table[column], onsets, durations.fillna(0)], axis=1).dropna()
        yield [Mark(*row) for row in rows.itertuples(index=False)]


def read_channels(path: Path) -> tuple[set[str], set[str]]:
    """The channels of another type than EEG, and those marked bad."""
    table = _read(path, "name").reindex(columns=["name", "type", "status"]).fillna("").astype(str)
    other = ~table["type"].str.upper().isin(["EEG", "ECOG", "SEEG", "DBS", ""])
    return set(table["name"][other]), set(table["name"][table["status"].str.lower() == "bad"])


def _read(path: Path, needed: str) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, index_col=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: {str(error).strip()}. Save it as tab-separated text in UTF-8."
        ) from error
    table = table.rename(columns=lambda name: name.strip().lower())
    if needed not in table or table.columns.has_duplicates:
        raise InputError(
            f"{path} needs one column {needed!r}, but its first line gives {listed(table)}. "
            "Save it as tab-separated text, with the column names first."
        )
    table = table.apply(lambda column: column.str.strip())
    return table.mask(table.isin(["", "n/a", "N/A", "NA", "NaN", "nan"]))


def _seconds(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    numbers = pd.to_numeric(table[column], errors="coerce").astype(float)
    wrong = table[column].notna() & ~(numbers.abs() < float("inf"))
    if wrong.any():
        raise InputError(
            f"In {path}, the {column} of event {wrong.idxmax() + 1} is "
            f"{table[column][wrong.idxmax()]!r}. Give seconds, as in 12.5, or n/a."
        )
    return numbers
