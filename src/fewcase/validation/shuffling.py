"""Relabellings that are as likely as the true one if the features say nothing about the label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from fewcase.core.arrays import Ints
from fewcase.core.design import Design
from fewcase.core.wording import plural


@dataclass(frozen=True)
class Shuffling:
    """The largest groups that have one label each (*units*) trade labels within *strata*.

    A unit's stratum is the next larger group, which has several labels. So subjects with one label
    are permuted whole, within their site, and subjects with several have theirs permuted within.
    """

    unit_of_row: Ints
    labels: Ints
    """Each unit's label. Units are sorted by stratum."""
    strata: Ints
    description: str

    @classmethod
    def of(cls, design: Design) -> "Shuffling":
        n = len(design.labels)
        units, strata = np.full(n, -1), np.zeros(n, dtype=np.intp)
        ways, inside = [], ""
        for depth, level in enumerate(design.hierarchy):
            keys = depth * n + level.ids
            open_rows = units < 0
            settled = open_rows & level.uniform(design.labels)
            units[settled] = keys[settled]
            strata[open_rows & ~settled] = 1 + keys[open_rows & ~settled]
            if settled.any():
                whole = "whole " if level.count < n else ""
                ways.append(f"between {whole}{plural(level.noun)}{inside}")
            if level.count > 1:
                inside = f" within each {level.noun}"
        description = "labels permuted " + ", and ".join(ways)
        if design.strata is not None:
            # A unit goes by its first row, so that it stays whole.
            _, first, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
            strata = strata * design.strata.count + design.strata.ids[first[unit_of_row]]
            description += f", within each {design.strata.noun}"
        _, first, unit_of_row = np.unique(
            strata * n * len(design.hierarchy) + units, return_index=True, return_inverse=True
        )
        return cls(unit_of_row, design.labels[first].astype(np.int8), strata[first], description)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Random labellings of the rows, shape (count, n_cases)."""
        labellings = np.tile(self.labels, (count, 1))
        for stratum in np.split(labellings, np.flatnonzero(np.diff(self.strata)) + 1, axis=1):
            rng.permuted(stratum, axis=1, out=stratum)
        return np.take(labellings, self.unit_of_row, axis=1)

    @cached_property
    def log_count(self) -> float:
        """The logarithm of the number of different labellings."""
        sizes = np.unique(self.strata, return_counts=True)[1]
        cells = np.unique(np.stack([self.strata, self.labels]), axis=1, return_counts=True)[1]
        return float(gammaln(sizes + 1).sum() - gammaln(cells + 1).sum())
