"""Simulated populations of independent rows, subjects, matched pairs and sites."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.common import sized

FEATURES = 12
SIGNALS = {"none": 0.0, "moderate": 1.2, "strong": 2.4}
"""The distance between the classes, in SDs of a feature."""


@dataclass(frozen=True)
class Population:
    family: str
    units: int
    rows: int
    """Of each unit."""
    shift: float = 0.0
    """The SD of a unit's own level in each feature."""
    spread: float = 0.0
    """The SD of a unit's own distance between the classes, as a share of the mean distance."""
    keyword: str | None = "groups"
    one_class: bool = False
    uneven: bool = False

    def __str__(self):
        return f"{self.units} × {self.rows}, shift {self.shift:g}, spread {self.spread:g}"

    def draw(self, distance, rng, units=None, rows=None):
        """X, y, and the keywords that tell fewcase of the design."""
        sizes = np.full(units or self.units, rows or self.rows)
        if self.uneven and not rows:
            sizes = 2 * np.maximum(3, sizes * rng.lognormal(-1, 0.8, len(sizes))).astype(int)
        unit = np.arange(len(sizes)).repeat(sizes)
        y = (unit if self.one_class else np.arange(len(unit))) % 2
        X = rng.normal(size=(len(y), FEATURES))
        X += self.shift * rng.normal(size=(len(sizes), FEATURES))[unit]
        own = distance * np.hypot(1, self.shift) * (1 + self.spread * rng.normal(size=len(sizes)))
        X[:, :3] += ((y - 0.5) * own[unit] / np.sqrt(3))[:, None]
        return X, y, {self.keyword: unit} if self.keyword else {}

    def new_cases(self, distance, rng):
        """Many new units with few rows each, which give the mean over units most exactly."""
        units, rows = (6000, 1) if self.one_class else (1500, 4)
        return self.draw(distance, rng, sized(units, 20), rows)[:2]


def populations():
    yield from (Population("rows", n, 1, keyword=None, one_class=True) for n in (20, 40, 100))
    for n in (5, 10, 20):
        yield Population("alike subjects", n, 30)
        yield Population("unalike subjects", n, 30, shift=1)
        yield Population("unalike subjects", n, 30, shift=0.3, spread=0.6)
    for n, shift in product((6, 10, 20), (0, 1)):
        yield Population("subjects of one class", n, 30, shift, one_class=True)
    yield from (Population("pairs", 15, 2, shift=1), Population("pairs", 40, 2, shift=3))
    for n in (4, 10):
        yield from (Population("sites", n, 30, shift, keyword="hold_out") for shift in (0, 0.5, 1))
        yield Population("uneven sites", n, 30, 0.7, 0.3, "hold_out", uneven=True)
    yield from (Population("two or three sites", n, 30, 1, keyword="hold_out") for n in (2, 3))


def cells(most_rows):
    """Yield (number, population, signal). The number seeds the cell."""
    every = list(enumerate(product(populations(), SIGNALS)))
    for number, (population, signal) in every[:: sized(1, 20)]:
        if population.units * population.rows <= most_rows:
            yield number, population, signal
