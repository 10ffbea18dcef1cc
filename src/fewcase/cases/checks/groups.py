"""Rows that share a value, and whether that can be chance."""

from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln

from fewcase.arrays import Ints
from fewcase.cases.cases import Rows
from fewcase.validation.grouping import Grouping

CHANCE = 0.01


@dataclass(frozen=True)
class Groups:
    ids: Ints

    @classmethod
    def of(cls, values: Any) -> Self:
        """A row with no value is a group of its own."""
        ids = pd.factorize(pd.Series(values))[0]
        ids[ids < 0] = ids.max() + 1 + np.arange(np.count_nonzero(ids < 0))
        return cls(ids)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.ids)

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def repeats(self) -> int:
        return len(self.ids) - self.count

    @property
    def even(self) -> bool:
        """Whether nearly all have as many rows, and more than one, as by design."""
        return bool(np.bincount(self.sizes)[2:].max(initial=0) >= 0.8 * self.count)

    def fix(self, values: Ints) -> bool:
        """Whether each group has one value throughout."""
        return Grouping("group", self.ids).within(Grouping("value", values))

    def fix_beyond_chance(self, values: Ints, tries: int = 1) -> bool:
        """Also whether so neat a match is unlikely in `tries` shufflings of the values."""
        counts = np.bincount(values)
        counts = counts[counts > 0]
        orders = gammaln(len(values) + 1) - gammaln(counts + 1).sum()
        # Two upper bounds on the chance: by the orders that would match, and row by row.
        by_orders = self.count * log(len(counts)) - orders
        by_rows = self.repeats * log(counts.max() / len(values))
        return min(by_orders, by_rows) < log(CHANCE / tries) and self.fix(values)


def class_numbers(rows: Rows) -> Ints:
    assert rows.labels is not None
    return np.asarray(pd.factorize(rows.labels)[0])


def independent_rows(rows: Rows) -> Ints:
    """The first row of each subject or block in each class, so that repeats add no evidence."""
    keys = [key for key in (rows.subjects, rows.blocks) if key is not None]
    if not keys:
        return np.arange(len(rows.table))
    return np.flatnonzero(~pd.DataFrame(dict(enumerate([rows.labels, *keys]))).duplicated())
