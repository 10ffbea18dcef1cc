"""The evidence that every role is decided on: all the columns, whatever the options hide."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.cases import ColumnRole, Rows
from fewcase.core.views import View, as_view
from fewcase.core.wording import as_option
from fewcase.inputs.roles.groups import class_numbers
from fewcase.inputs.roles.names import Hint, hint_of

FEW_COLUMNS = 40
"""Past this many of one sort, columns are a block of measurements, such as counts of genes."""
_CELLS_COMPARED, _MOST_COMPARED = 200_000, 500


@dataclass(frozen=True)
class Sheet:
    """Each array below has one entry for each column of `view`."""

    view: View
    labels: Ints
    text: Bools
    whole: Bools
    levels: Ints
    """How many distinct values."""
    known: Ints
    """How many rows have a value."""
    hints: list[Hint]
    ids: Bools
    free: Bools
    """Not named in --keep, and so open to any role."""
    offered: Bools
    """A feature, unless it is given a role."""

    @classmethod
    def of(cls, rows: Rows, features: bool) -> Self:
        """Without `features`, the table only lists files, and offers none of its own columns."""
        table = rows.table
        others = table.loc[:, [dtype.kind not in "fiub" for dtype in table.dtypes]]
        kinds = map(infer_dtype, others.to_numpy(object).T)
        objects = [
            name
            for name, kind in zip(others, kinds, strict=True)
            if kind not in ("string", "empty")
        ]
        view = as_view(table.drop(columns=objects) if objects else table)
        names, values = pd.Index(view.names, dtype=object), view.values
        text = np.isin(np.arange(len(names)), list(view.levels))
        known = np.count_nonzero(values == values, axis=0)
        steps = np.diff(np.sort(values, axis=0), axis=0)
        return cls(
            view,
            class_numbers(rows),
            text,
            ~text
            & ~((np.abs(values - np.rint(values)) > 0) | (np.abs(values) > 2**53)).any(axis=0),
            np.count_nonzero(steps > 0, axis=0) + (known > 0),
            known,
            list(map(hint_of, names)),
            names.isin(rows.remarks.get("id-column", ())),
            ~names.isin([*rows.options.keep, str(rows.options.label)]),
            ~names.isin(rows.reserved) & features,
        )

    def each(self, chosen: Bools) -> Iterator[tuple[int, str, Floats]]:
        """The place, name and values of each chosen column."""
        for j in np.flatnonzero(chosen).tolist():
            yield j, self.view.names[j], self.view.values[:, j]

    def roles(self, chosen: Bools, role: str, reason: str) -> Iterator[ColumnRole]:
        """One role for the chosen columns, which --keep overrides."""
        for _, name, _ in self.each(chosen):
            yield ColumnRole(name, role, reason, f"--keep {as_option([name])}")

    def named(self, names: Iterable[str | None]) -> Bools:
        return np.asarray(self._names.isin(list(names)))

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.view.names, dtype=object)

    @cached_property
    def _kinds(self) -> pd.Index:
        return pd.Index([hint.kind for hint in self.hints])

    def hinted(self, *kinds: str) -> Bools:
        return np.asarray(self._kinds.isin(kinds))

    @cached_property
    def measured(self) -> Ints:
        """A spread of the numeric features, by which rows are compared."""
        plain = self.offered & ~self.text & ~self.ids & self.hinted("", "measure", "trait")
        numbers = np.flatnonzero(plain & (self.levels > 1))
        most = np.clip(_CELLS_COMPARED // len(self.labels), 10, _MOST_COMPARED)
        return numbers[:: 1 + len(numbers) // (most + 1)]

    @cached_property
    def ranks(self) -> Floats:
        """Those features on one scale from -0.5 to 0.5, on which no outlier counts for much."""
        ranks = pd.DataFrame(self.view.values[:, self.measured]).rank(pct=True)
        return np.asarray((ranks - ranks.mean()).fillna(0))


def at_the_edges(chosen: Bools) -> Bools:
    """Of a block of columns the first and last few, where a table keeps what it knows of cases."""
    place = np.cumsum(chosen)
    return np.asarray(chosen & (np.minimum(place, place[-1] + 1 - place) <= FEW_COLUMNS / 2))
