"""What every kind of input becomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import pandas as pd
from numpy.typing import NDArray

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.design import Design, make_design
from fewcase.core.options import TableOptions
from fewcase.core.result import NOT_IN_JSON, Finding
from fewcase.core.views import View, rows_of

Words = NDArray[Any]
"""One string for each case."""


@dataclass(frozen=True)
class ColumnRole:
    """A column that is not a plain feature."""

    name: str
    role: str
    reason: str
    option: str | None = None
    """What overrides the role. None if the user gave it, or nothing does."""
    feature: bool = False
    """Whether the column is a feature as well."""
    asked: bool = field(default=False, metadata=NOT_IN_JSON)
    """Whether the user named it in this role, so that it needs no finding."""


class Part(NamedTuple):
    """A column, or the part of each of its cells that a regular expression takes."""

    column: str
    pattern: str | None = None

    @property
    def name(self) -> str:
        return self.column if self.pattern is None else f"site in {self.column}"


@dataclass(frozen=True)
class Rows:
    """One row per case, with what the user said about each, before there are any features."""

    table: pd.DataFrame
    """All the columns. The index holds each case's row number in the input, from 1."""
    labels: Words | None
    """None only for new cases that are to be predicted."""
    subjects: Words | None = None
    hold_out: Words | None = None
    blocks: Words | None = None
    positive: str | None = None
    reserved: Sequence[str] = ()
    """Columns that are not features: the label, the groupings, and those ignored."""
    folder: Path = Path()
    """What file names in the table are relative to."""
    inputs: Sequence[Path] = ()
    """Every file that was read, so that none is overwritten."""
    findings: Sequence[Finding] = ()
    ids: Words | None = None
    """Each case's name in `id_column`, or None where that cell is empty."""
    id_column: str | None = None
    """The column that --id names, or else the best of those recognised as IDs."""
    whole: pd.DataFrame | None = None
    """The table before any row was left out."""
    options: TableOptions = field(default_factory=TableOptions)
    remarks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a finding's code, the columns that it would be about if they were features."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """For a column that cannot be a feature as it stands, the reason."""
    stretches: Words | None = None
    """Runs of rows that are permuted whole without being counted as one."""
    nouns: Mapping[str, str] = field(default_factory=dict)
    """Better words for "subject", "block", "hold-out group" and "site", such as "family"."""
    identifying: Sequence[str] = ()
    """Columns that say which case a row is, where its number does not."""
    sites: Words | None = None
    """Each case's site or batch, where a column or the IDs show it."""
    site_confounds: Sequence[Part] = ()
    """Where the table holds sites whose effect is to be removed."""
    columns: Sequence[ColumnRole] = ()
    missing_codes: Sequence[float] = ()
    """The numbers, such as -999, that were read as gaps in some column."""
    index: pd.Index | None = None
    """That of the user's pandas frame, if each of its rows is a case."""
    label_values: Mapping[str, Any] = field(default_factory=dict)
    """For a class that the user's data does not hold as text, its value there, such as 1."""

    def only(self, kept: Bools) -> Self:
        per_case = ("table", "labels", "subjects", "hold_out", "blocks", "ids", "stretches")
        columns = {name: getattr(self, name) for name in (*per_case, "sites")}
        return replace(self, **{name: c[kept] for name, c in columns.items() if c is not None})

    def noting(self, *findings: Finding) -> Self:
        return replace(self, findings=[*self.findings, *findings])

    def values_of(self, names: Iterable[Any]) -> list[Any]:
        """Classes as the user's data holds them."""
        return [self.label_values.get(name, name) for name in names]

    def predictions(
        self,
        classes: Sequence[str],
        predicted: Ints,
        scores: Floats,
        probabilistic: bool,
        before: Any = (),
        beside: Any = (),
        after: Any = (),
    ) -> pd.DataFrame:
        """A table of which case each row is, and of what was predicted for it; -1 is nothing.

        Other columns go `before` the label, `beside` the prediction and `after` the scores.
        pandas aligns on the index, so any other than the user's would mix the cases up.
        """
        kind, said = "probability" if probabilistic else "score", [*self.values_of(classes), None]
        every = {
            "row": self.table.index,
            "id": self.ids,
            **{name: self.table[name] for name in self.identifying},
            **dict(before),
            "label": None if self.labels is None else self.values_of(self.labels),
            "prediction": [said[k] for k in predicted],
            **dict(beside),
            **{f"{kind}_{name}": scores[:, k] for k, name in enumerate(classes)},
            **dict(after),
        }
        frame = pd.DataFrame({name: list(v) for name, v in every.items() if v is not None})
        if self.index is None:
            return frame
        index = self.index[self.table.index - 1]
        # pandas cannot group or merge by a name that both a column and the index have.
        return frame.set_axis(index.set_names([None if n in frame else n for n in index.names]))


class Extraction(Protocol):
    """How files became features, so that new cases can be given the same ones.

    It is also `Stored`, so that it can be saved with a model.
    """

    @property
    def column(self) -> str | None:
        """The column of files."""

    def new_cases(self, source: Any, table: TableOptions) -> "Cases":
        """Read `source` as the training cases were read. `table` may name a label column."""


@dataclass(frozen=True)
class Cases:
    """Rows with their labels and groupings, one or more views of them, and any confounds."""

    rows: Rows
    views: Mapping[str, View]
    confounds: View | None = None
    together: Ints | None = None
    """Groups to treat as subjects, where more ties rows together than the subject does."""

    @property
    def view(self) -> View:
        """The first view, whose reader decided what a case is."""
        return next(iter(self.views.values()))

    def only(self, kept: Bools) -> "Cases":
        views = {name: view.take(kept) for name, view in self.views.items()}
        confounds = None if self.confounds is None else self.confounds.take(kept)
        return Cases(self.rows.only(kept), views, confounds, rows_of(self.together, kept))

    @property
    def groups(self) -> Words | None:
        """What a design takes for subjects."""
        return self.rows.subjects if self.together is None else self.together

    def design(self) -> Design:
        rows = self.rows
        assert rows.labels is not None
        groupings = self.groups, rows.hold_out, rows.blocks
        design = make_design(
            rows.labels, *groupings, rows.positive, stretches=rows.stretches, nouns=rows.nouns
        )
        return replace(design, classes=rows.values_of(design.names))
