"""Selecting and merging classes, and choosing the positive one."""

from collections.abc import Sequence

import pandas as pd

from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError, listed

_USUALLY_NEGATIVE = frozenset(
    "0 -1 absent benign cn control controls ctrl false hc healthy nc neg negative no none nor "
    "normal rest".split()
)


def choose_classes(labels: pd.Series, classes: str | Sequence[str] | None) -> pd.Series:
    """Apply `NOR,AD=AD1+AD2`. A label that is not named becomes missing."""
    present = list(labels.dropna().unique())
    renamed: dict[str, str] = {}
    for item in comma_separated(classes):
        name, _, merged = (item, "", "") if item in present else item.partition("=")
        parts = (merged or name).strip()
        for member in [parts] if parts in present else map(str.strip, parts.split("+")):
            if member not in present:
                raise InputError(
                    f"--classes names {member!r}, but the labels are {listed(sorted(present))}."
                )
            if renamed.setdefault(member, name.strip()) != name.strip():
                raise InputError(f"--classes puts {member!r} in two classes. Keep one.")
    return labels.map(renamed) if renamed else labels


def likely_positive(labels: pd.Series) -> str | None:
    """Of two classes, the one opposite a word such as "control", if there is such a word."""
    names = labels.unique()
    others = [name for name in names if name.lower() not in _USUALLY_NEGATIVE]
    return str(others[0]) if len(names) == 2 and len(others) == 1 else None
