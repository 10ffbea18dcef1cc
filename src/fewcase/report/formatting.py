"""Numbers as a report writes them."""

from collections.abc import Mapping, Sequence
from math import isfinite, isnan

from fewcase.core.result import Estimate
from fewcase.core.wording import counted


def percent(value: float | Estimate) -> str:
    return "undefined" if isinstance(value, float) and isnan(value) else f"{value:.1%}"


def number(value: float, digits: int = 2) -> str:
    if isfinite(value):
        return f"{value:.{digits}f}"
    return "undefined" if isnan(value) else "infinite"


def p_text(p_value: float) -> str:
    """Three digits, so that a value just above 0.05 does not read as 0.05."""
    return f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.5f}".rstrip("0")


def first_few(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def cases_by_class(classes: Mapping[str, int]) -> str:
    each = ", ".join(f"{count:,} '{name}'" for name, count in classes.items())
    return f"{counted(sum(classes.values()), 'case')} ({each})"
