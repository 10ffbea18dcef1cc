"""From a file to a frame."""

import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from fewcase.errors import InputError


def read_table(path: Path, as_text: Collection[str]) -> pd.DataFrame:
    """Read a CSV file, gzipped or not. In the columns `as_text` only an empty cell is missing."""
    try:
        return pd.read_csv(
            path, converters=dict.fromkeys(as_text, _word), index_col=False, low_memory=False
        )
    except pd.errors.EmptyDataError as error:
        raise InputError(f"{path} is empty. Give a table with one row per case.") from error
    except (OSError, ValueError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(f"Cannot read {path}: {reason}. Give a CSV file in UTF-8.") from error


def _word(cell: str) -> str | None:
    return cell.strip() or None
