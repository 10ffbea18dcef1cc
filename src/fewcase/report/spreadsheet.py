"""CSV that is safe to open in a spreadsheet, or to print."""

import re

import pandas as pd

# A leading sign is harmless in a plain number, such as the label -1, and on its own. Where the
# separator is a semicolon, a spreadsheet starts a new cell after each.
_FORMULA = re.compile(r"(\A(?![+-](\d+\.?\d*)?\Z)|(?<=[;\t]))(?=\s*[=+\-@＝＋－＠])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_csv(frame: pd.DataFrame) -> str:
    """A word that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_as_text)
    for j, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(j, safe.iloc[:, j].astype(object).map(_as_text))
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _FORMULA.sub("'", _CONTROL.sub(lambda found: repr(found[0])[1:-1], value))
