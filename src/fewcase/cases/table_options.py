"""What a user says about a table."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

Names = str | Sequence[str]
"""Either "a,b" or ["a", "b"]."""


@dataclass(frozen=True)
class TableOptions:
    """Each is the option of `fewcase study` with the same name."""

    label: str | None = None
    subject: str | None = None
    hold_out: str | None = None
    block: str | None = None
    classes: Names | None = None
    positive: str | None = None
    ignore: Names = ()
    keep: Names = ()
    categorical: Names = ()
    subject_pattern: str | None = None
    independent: bool = False
    keep_gaps: bool = False
    labels: Any = None
    """A second table, as a path or a frame."""
    id: str | None = None
    sheet: str | int | None = None
    no_header: bool = False
    transpose: bool = False
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Names = ()

    def for_reading_again(self) -> Self:
        """These options for a frame made from `Rows.table`, which is no longer as it was saved."""
        return replace(
            self, labels=None, sheet=None, no_header=False, transpose=False, decimal=None
        )

    @property
    def roles(self) -> list[str]:
        """The columns that say what a case is or where it belongs."""
        named = (self.label, self.subject, self.hold_out, self.block, self.id)
        return [str(name) for name in named if name is not None]

    @property
    def columns(self) -> list[str]:
        """Every column that an option names."""
        lists = map(comma_separated, (self.ignore, self.keep, self.categorical))
        return [*self.roles, *(name for names in lists for name in names)]

    @property
    def missing_words(self) -> set[str]:
        return {word.casefold() for word in comma_separated(self.missing)}


def comma_separated(names: Names | None) -> list[str]:
    """From "a,b" or ["a", "b"]. As in a CSV file, double quotes protect a comma."""
    if isinstance(names, str | int | float):
        names = next(csv.reader([" ".join(str(names).splitlines())], skipinitialspace=True), [])
    parts = () if names is None else names
    return [str(part).strip() for part in parts if str(part).strip()]
