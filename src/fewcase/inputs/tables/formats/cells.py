"""Cells in rows and columns, before any of them has a meaning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.inputs.tables.limits import MOST_COLUMNS, MOST_ROWS, check_shape

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_CELLS_AT_ONCE = 30_000
_EXACT_UP_TO = 2**53


@dataclass(frozen=True)
class CellGrid:
    """Every cell keeps its spelling beside its number, so that `007` can still be an ID."""

    strings: Any
    """An Arrow array. The first is empty."""
    at: Ints
    """Each cell's place in `strings`: 0 if it is blank or was stored as a number."""
    numbers: Floats
    """NaN where a cell is not plainly a number."""

    def __getitem__(self, index: Any) -> Self:
        return replace(self, at=self.at[index], numbers=self.numbers[index])

    def __len__(self) -> int:
        return len(self.at)

    def transposed(self) -> Self:
        return replace(self, at=self.at.T, numbers=self.numbers.T)

    @property
    def filled(self) -> Bools:
        return np.asarray((self.at > 0) | ~np.isnan(self.numbers))

    def text(self) -> list[str]:
        """The cells of one row or column, as they were written."""
        cells: list[str] = self.strings.take(self.at).to_pylist()
        for i in np.flatnonzero((self.at == 0) & ~np.isnan(self.numbers)):
            cells[i] = str(self.numbers[i]).removesuffix(".0")
        return cells


def plain_numbers(strings: Any, pattern: str = _NUMBER) -> Floats:
    """NaN for a string that does not match. Python's `float` would take the ID 309_1 for 3091."""
    matching = pc.if_else(pc.match_substring_regex(strings, pattern), strings, None)
    return np.array(matching.cast(pa.float64()).to_numpy(zero_copy_only=False))


def grid_of_rows(rows: Iterable[Sequence[Any]], transpose: bool, *, typed: bool) -> CellGrid:
    """Lists or Arrow arrays of strings; if `typed`, lists of any values. Short rows are padded."""
    lengths: list[int] = []
    cells = _Cells()
    for batch in _batches(rows, lengths, transpose):
        in_arrow = batch and isinstance(batch[0], pa.Array)
        cells.add(pa.concat_arrays(batch) if in_arrow else list(chain(*batch)), typed=typed)
    given = np.arange(max(lengths, default=0)) < np.array(lengths, dtype=int)[:, None]
    if given.all():
        strings, places, values = cells.joined()
        return CellGrid(strings, places.reshape(given.shape), values.reshape(given.shape))
    at, numbers = np.zeros(given.shape, np.int32), np.full(given.shape, np.nan)
    strings, at[given], numbers[given] = cells.joined()
    return CellGrid(strings, at, numbers)


def grid_of_frame(frame: pd.DataFrame) -> CellGrid:
    """The column names are the first row."""
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    numeric = np.isin(kinds, list("fiu"))
    at = np.zeros((len(frame) + 1, frame.shape[1]), np.int32)
    numbers = np.full(at.shape, np.nan)
    numbers[1:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    numeric &= (kinds == "f") | ~(np.abs(numbers) > _EXACT_UP_TO).any(axis=0)
    spelled = np.tile(~numeric, (len(at), 1))
    spelled[0] = True
    others = frame.iloc[:, ~numeric].astype(object).to_numpy().ravel()
    cells = _Cells()
    cells.add([*map(str, frame.columns), *np.where(pd.isna(others), "", others)], typed=True)
    strings, at[spelled], numbers[spelled] = cells.joined()
    return CellGrid(strings, at, numbers)


def _batches(
    rows: Iterable[Sequence[Any]], lengths: list[int], transpose: bool
) -> Iterator[list[Sequence[Any]]]:
    """A few rows at a time, since Python's strings take five times the memory of Arrow's."""
    batch: list[Sequence[Any]] = []
    width = 0
    for row in rows:
        batch.append(row)
        lengths.append(len(row))
        width = max(width, len(row))
        if len(batch) * width > _CELLS_AT_ONCE:
            _check_so_far(len(lengths), width, transpose)
            yield batch
            batch = []
    _check_so_far(len(lengths), width, transpose)
    yield batch


def _check_so_far(length: int, width: int, transpose: bool) -> None:
    rows, columns = (width, length) if transpose else (length, width)
    # A title and a header are not cases, so the exact count is checked later.
    check_shape(rows - 100 * (rows > MOST_ROWS), columns - (columns > MOST_COLUMNS))


class _Cells:
    """Collects cells in order."""

    def __init__(self) -> None:
        self.strings = [pa.array([""], pa.large_string())]
        self.numbers: list[Floats] = []
        self.written: list[Bools] = []

    def add(self, cells: Any, *, typed: bool) -> None:
        if typed:
            cells = list(map(_plain, cells))
            stored = np.array([_stored_number(cell) for cell in cells], dtype=np.float64)
            cells = [
                str(c) if blank else "" for c, blank in zip(cells, np.isnan(stored), strict=True)
            ]
        strings = pa.array(cells, pa.large_string())
        trimmed = pc.utf8_trim_whitespace(strings)
        numbers = plain_numbers(trimmed)
        self.strings.append(strings)
        self.numbers.append(np.where(np.isnan(stored), numbers, stored) if typed else numbers)
        self.written.append(np.asarray(pc.binary_length(trimmed)) > 0)

    def joined(self) -> tuple[Any, Ints, Floats]:
        written = np.concatenate(self.written)
        at = np.arange(1, len(written) + 1, dtype=np.int32)
        at[~written] = 0
        return pa.concat_arrays(self.strings), at, np.concatenate(self.numbers)


def _plain(cell: Any) -> Any:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell


def _stored_number(cell: Any) -> Any:
    whole = isinstance(cell, int | np.integer) and not isinstance(cell, bool)
    exact = isinstance(cell, float | np.floating) or (whole and abs(int(cell)) <= _EXACT_UP_TO)
    return cell if exact else np.nan
