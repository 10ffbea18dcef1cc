"""Numbers that stand for a missing value, such as -999 among ages or 9 among answers of 1 to 5."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fewcase.core.arrays import Bools, Floats
from fewcase.core.views import View

_LONG = [int(digit * n) for digit in "789" for n in range(2, 8)] + [97, 98, 997, 998, 9997, 9998]
_POSITIVE = np.array([9, *_LONG, 99.9, 99.99, 999.9, 999.99, 9999.9])
_CODES = np.concatenate([_POSITIVE, -_POSITIVE, [-1, -7, -8]])
_UNMISTAKABLE = (-999.0, -9999.0, -99999.0)
_FEW_COLUMNS = 100


def coded_gaps(values: Floats) -> Bools:
    """The cells that hold a usual code, and that lie far outside the rest of their column."""
    gaps = np.zeros(values.shape, dtype=bool)
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    for j in np.flatnonzero(np.isin(ends, _CODES).any(axis=0)):
        column = values[:, j]
        coded = np.isin(column, _CODES)
        plain = column[~coded & ~np.isnan(column)]
        for code in sorted(set(column[coded].tolist()), key=abs):
            cells = column == code
            repeated = bool(cells.sum() > 1 + (abs(code) < 10))
            if len(plain) and _far(code, plain.min(), plain.max(), repeated):
                gaps[:, j] |= cells
            else:  # it is one of the values, and stretches their range
                plain = np.append(plain, code)
    if values.shape[1] > _FEW_COLUMNS:
        # Some outlier would be such a number by chance, but then so would ordinary values nearby.
        for code in np.unique(values[gaps]):
            cells, near = values == code, np.abs(values - code) <= max(3, abs(code) / 20)
            own, others = np.sum(gaps & cells), np.sum(near & ~gaps)
            gaps[cells] &= own > max(2, others / 10) or (code in _UNMISTAKABLE and not others)
    return gaps


def codes_by_column(training: View, found: Collection[float]) -> dict[float, Bools]:
    """For the codes that new cases may hold, the columns in which each would be a gap."""
    low, high = np.fmin.reduce(training.values), np.fmax.reduce(training.values)
    return {code: _far(code, low, high, True) for code in sorted({*found, *_UNMISTAKABLE})}


def with_gaps(view: View, codes: Mapping[float, Bools]) -> View:
    """New cases, with the codes of `codes_by_column` as gaps."""
    for code, columns in codes.items():
        gaps = (view.values == code) & columns
        gaps[:, list(view.levels)] = False
        if gaps.any():
            view = replace(view, values=np.where(gaps, np.nan, view.values))
    return view


def _far(code: float, low: Any, high: Any, repeated: bool) -> Any:
    """From the range of a column's other values, or of each column's."""
    distance, span = np.maximum(low - code, code - high), high - low
    if code == -1:  # among values from 0, it may be the next step down
        return repeated & (low >= 0) & (span > 0) & (distance > np.maximum(1, span / 4))
    if not repeated and abs(code) < 10:
        return False
    negative = (code < 0) & (low >= 0)  # no count, age or concentration is
    apart = negative | (distance >= span * (1 if repeated else 5))
    return apart & ((span > 0) | (code in _UNMISTAKABLE)) & (distance > 0)
