"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

# A leading sign is harmless in a plain number, such as the label -1, and on its own.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*)?\Z)\s*[=+\-@\t\r]")


def as_csv(frame: pd.DataFrame) -> str:
    """A word that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_as_text)
    for j, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(j, safe.iloc[:, j].map(_as_text))
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
