"""Rows that belong together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fewcase.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Grouping:
    """Each row's group, numbered in order of appearance, and the word for such a group."""

    noun: str
    ids: Ints

    @cached_property
    def count(self) -> int:
        return int(self.ids.max()) + 1

    def within(self, other: "Grouping") -> bool:
        """Whether each of these groups lies inside one of the other's."""
        return bool(self.uniform(other.ids).all())

    def uniform(self, values: Ints) -> Bools:
        """For each row, whether its whole group has the same value."""
        some = np.empty(self.count, dtype=values.dtype)
        some[self.ids] = values
        return np.asarray(np.bincount(self.ids, values != some[self.ids])[self.ids] == 0)

    def split_by(self, other: "Grouping") -> "Grouping":
        return Grouping(self.noun, pd.factorize(self.ids * other.count + other.ids)[0])

    def rows_per_class(self, labels: Ints, n_classes: int, only: Bools | None = None) -> Floats:
        """Shape (n_groups, n_classes)."""
        cells = np.bincount(self.ids * n_classes + labels, only, self.count * n_classes)
        return cells.reshape(-1, n_classes).astype(np.float64)
