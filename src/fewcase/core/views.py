"""Views: named sets of features, with one entry per case along the first axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed

_NUMBERS = ("decimal", "floating", "mixed-integer-float")


@dataclass(frozen=True)
class View(Stored):
    """One set of features. In a table of them, NaN is a missing value."""

    values: Any
    """An array of any shape; or, for another library's estimator, whatever it takes."""
    names: Sequence[str] = ()
    """Of a table's columns, where they are needed."""
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For each text column, the words that its values number."""
    kind: str = "columns"
    """What the features are: columns, voxels or band powers."""
    extraction: Any = None
    """How files became these features (a `cases.Extraction`), or None for a table's own columns."""
    origin: Any = None
    """Whatever else the reader kept for the report."""
    given: Any = None
    """The user's own table, with its names and types, for an estimator that reads those."""

    def __len__(self) -> int:
        return int(self.values.shape[0] if hasattr(self.values, "shape") else len(self.values))

    @property
    def is_table(self) -> bool:
        values = self.values
        return isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype.kind == "f"

    @property
    def for_model(self) -> Any:
        return self.values if self.given is None else self.given

    def with_values(self, values: Floats) -> "View":
        """Other numbers for the named columns, which the user's own table then holds too."""
        if self.given is None:
            return replace(self, values=values)
        frame, place = as_frame(self.given).infer_objects(), pd.Index(list(self.names))
        found = place.get_indexer(frame.columns.map(str))
        columns = {
            name: values[:, j] if j >= 0 and column.dtype.kind in "fiub" else column
            for j, (name, column) in zip(found, frame.items(), strict=True)
        }
        frame = pd.DataFrame(columns, index=frame.index)
        given = frame if hasattr(self.given, "columns") else frame.to_numpy()
        return replace(self, values=values, given=given)

    @cached_property
    def has_gaps(self) -> bool:
        return self.is_table and bool(np.isnan(self.values.min(initial=0)))

    def take(self, rows: Ints | Bools | slice) -> "View":
        return replace(self, values=rows_of(self.values, rows), given=rows_of(self.given, rows))

    def columns(self, kept: Ints) -> "View":
        """Some columns of a table, as a view of their own."""
        places = np.flatnonzero(np.isin(kept, list(self.levels))).tolist() if self.levels else ()
        levels = {place: self.levels[kept[place]] for place in places}
        names = [self.names[j] for j in kept.tolist()]
        return View(self.values.take(kept, axis=1), names, levels, self.kind)

    @property
    def layout(self) -> "View":
        """What is needed to read new cases alike, and nothing of these."""
        return replace(self, values=self.values[:0].copy(), origin=None, given=None)


@dataclass(frozen=True)
class Features:
    """All that a recipe may see of some cases. There is no label among it."""

    views: Mapping[str, View]
    confounds: View | None = None
    subjects: Ints | None = None
    """What an inner loop keeps whole, or None if the rows are independent."""

    @property
    def view(self) -> View:
        """The only view, as every step after `CombineViews` finds it."""
        (only,) = self.views.values()
        return only

    def __len__(self) -> int:
        return len(next(iter(self.views.values())))

    @property
    def width(self) -> int | None:
        """The number of features, or None unless every view is a table."""
        shapes: list[Any] = [getattr(view.values, "shape", ()) for view in self.views.values()]
        return sum(s[1] for s in shapes) if all(len(s) == 2 for s in shapes) else None

    def take(self, rows: Ints | slice) -> "Features":
        return Features(
            {name: view.take(rows) for name, view in self.views.items()},
            None if self.confounds is None else self.confounds.take(rows),
            rows_of(self.subjects, rows),
        )

    def only(self, name: str) -> "Features":
        return replace(self, views={name: self.views[name]})

    def with_view(self, view: View) -> "Features":
        """With another view in place of the only one."""
        return replace(self, views=dict.fromkeys(self.views, view))


def rows_of(cases: Any, rows: Ints | Bools | slice) -> Any:
    """Of an array, a frame or a list. None stays None."""
    if cases is None:
        return None
    if isinstance(cases, list | tuple):
        return [cases[i] for i in np.arange(len(cases))[rows]]
    if hasattr(cases, "get_columns") and not isinstance(rows, slice):  # Polars takes no mask
        rows = np.arange(len(cases))[rows]
    return cases.iloc[rows] if hasattr(cases, "iloc") else cases[rows]


def unmasked(values: Any) -> Any:
    """A masked array with gaps in place of what it hides."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    return np.ma.filled(values.astype(float if values.dtype.kind in "fiub" else object), np.nan)


def as_view(X: Any) -> View:
    """From an array, or a pandas or Polars frame. Nothing here is learned from the cases."""
    X = unmasked(X)
    if hasattr(X, "toarray"):
        X = X.toarray()
    listed_things = isinstance(X, list | tuple) and not all(np.ndim(row) == 1 for row in X[:1])
    if listed_things or (not hasattr(X, "columns") and np.ndim(X) != 2):
        return View(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
        values = np.ascontiguousarray(X, dtype=X.dtype if X.dtype == np.float32 else np.float64)
        view = View(values, [f"x{j}" for j in range(X.shape[1])])
    else:
        frame = as_frame(X).infer_objects()
        view = replace(_from_frame(frame), given=X if hasattr(X, "columns") else frame.to_numpy())
    if not view.names:
        raise InputError("There is no usable feature. Give at least one column besides the label.")
    if infinite := np.flatnonzero(np.isinf(view.values).any(axis=0)).tolist():
        raise InputError(
            f"Infinite values in {listed(view.names[j] for j in infinite)}. "
            "Replace them, or leave those cells empty."
        )
    return view


def check_order(cases: Any, values: Any, role: str) -> None:
    """Values go by position, unless the indexes say that this would mix the cases up."""
    indexed = all(isinstance(each, pd.Series | pd.DataFrame) for each in (cases, values))
    if indexed and not cases.index.equals(values.index) and set(cases.index) == set(values.index):
        raise InputError(
            f"The cases and {role} have the same index in different orders. Put them in one order."
        )


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame from any other frame, keeping its column names."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "toarray"):
        return pd.DataFrame(table.toarray())
    if hasattr(table, "get_columns"):
        return pd.DataFrame({column.name: column.to_numpy() for column in table.get_columns()})
    return pd.DataFrame(unmasked(table))


def _from_frame(frame: pd.DataFrame) -> View:
    numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], dtype=bool)
    values = np.empty(frame.shape)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    levels = {}
    for j in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, j]
        if column.dtype.kind in "mM":
            values[:, j] = (column - column.min()).dt.total_seconds()
            continue
        if (kind := infer_dtype(column)) in _NUMBERS:
            values[:, j] = column.astype(object).where(column.notna(), np.nan)
            continue
        codes, words = pd.factorize(column.map(str, "ignore") if kind == "mixed" else column)
        values[:, j] = np.where(codes < 0, np.nan, codes)
        levels[j] = [str(word) for word in words]
    return View(values, [str(name) for name in frame.columns], levels)
