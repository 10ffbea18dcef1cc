"""What a user says about a table."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TableOptions:
    label: str | None = None
    subject: str | None = None
    hold_out: str | None = None
    block: str | None = None
    classes: str | Sequence[str] | None = None
    positive: str | None = None
    ignore: str | Sequence[str] = ()


def comma_separated(names: str | Sequence[str] | None) -> list[str]:
    """From "a,b" or ["a", "b"]."""
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [str(part).strip() for part in parts if str(part).strip()]
