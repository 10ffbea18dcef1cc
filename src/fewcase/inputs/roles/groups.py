"""Rows that share a value, and whether that can be chance."""

from math import log

import numpy as np
import pandas as pd
from scipy.special import gammaln

from fewcase.core.arrays import Ints
from fewcase.core.cases import Rows
from fewcase.core.design import Grouping

CHANCE = 0.01


def evenly_sized(groups: Grouping) -> bool:
    """Whether nearly all have as many rows, and more than one, as by design."""
    return bool(np.bincount(groups.sizes)[2:].max(initial=0) >= 0.8 * groups.count)


def fix_beyond_chance(groups: Grouping, values: Ints, tries: int = 1) -> bool:
    """Whether each group has one value, and that is unlikely in `tries` shufflings of them."""
    counts = np.bincount(values)
    counts = counts[counts > 0]
    orders = gammaln(len(values) + 1) - gammaln(counts + 1).sum()
    # Two upper bounds on the chance: by the orders that would match, and row by row.
    by_orders = groups.count * log(len(counts)) - orders
    by_rows = groups.repeats * log(counts.max() / len(values))
    return min(by_orders, by_rows) < log(CHANCE / tries) and groups.fix(values)


def class_numbers(rows: Rows) -> Ints:
    assert rows.labels is not None
    return np.asarray(pd.factorize(rows.labels)[0])


def independent_rows(rows: Rows) -> Ints:
    """The first row of each subject or block in each class, so that repeats add no evidence."""
    keys = [key for key in (rows.subjects, rows.blocks) if key is not None]
    if not keys:
        return np.arange(len(rows.table))
    return np.flatnonzero(~pd.DataFrame(dict(enumerate([rows.labels, *keys]))).duplicated())


def linked(count: int, ends: Ints) -> Grouping:
    """The connected components of a graph. SciPy's would add its import to every `fit`."""
    roots = np.arange(count)
    while (apart := roots[ends[0]] != roots[ends[1]]).any():
        low, high = np.sort(roots[ends[:, apart]], axis=0)
        np.minimum.at(roots, high, low)
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return Grouping.of(roots)


def joined(first: Grouping, second: Grouping) -> Grouping:
    """The smallest groups that keep those of both whole."""
    both = linked(first.count + second.count, np.array([first.ids, first.count + second.ids]))
    return Grouping.of(both.ids[first.ids], first.noun)
