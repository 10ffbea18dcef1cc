"""One planning question at one best accuracy, answered by simulation."""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from fewcase.planning.geometry import separated_classes
from fewcase.planning.planned_study import MOST_INFORMATIVE, PlannedStudy
from fewcase.planning.precision import Size
from fewcase.planning.result import RANGE, Goal, Option, Point
from fewcase.planning.scenario import Scenario, scenario
from fewcase.planning.search import least_size

_MANY_FEATURES = 50
_INFORMATIVE = (5, 10, 20, 50)
_ROUGH_EFFORT = 1 / 8


class Question:
    """A design and a goal at one best accuracy. A rough simulation steers a precise one."""

    def __init__(self, design: PlannedStudy, best: float, goal: Goal, cases: int | None, seed: int):
        self.design, self.best, self.goal, self.cases, self.seed = design, best, goal, cases, seed

    @cached_property
    def rough(self) -> Scenario:
        design = self.design
        signal = separated_classes(self.best, design.n_classes, design.n_components, design.n_used)
        return scenario(design, signal, self.seed, _ROUGH_EFFORT)

    @cached_property
    def precise(self) -> Scenario:
        return scenario(self.design, self.rough.signal, self.seed)

    def option(self, *, roughly: bool = False) -> Option:
        size = self.cases or self._least_size(self.rough, self._first_guess())
        if size and not self.cases and not roughly:
            size = self._least_size(self.precise, size)
        if size is None:
            return Option(self.best, self.design.informative, None, None, None)
        expected = self.best - (self.rough if roughly else self.precise).shortfall(size)
        total = Size.of(size, self.design).total
        return Option(self.best, self.design.informative, size, total, expected)

    def with_selection(self) -> tuple[Option, ...]:
        """The same question for a few numbers of informative features, where features are many."""
        design = self.design
        if design.informative or design.n_features <= _MANY_FEATURES:
            return ()
        most = min(design.n_features // 2, MOST_INFORMATIVE[design.model] // 3)
        designs = [replace(design, informative=count) for count in _INFORMATIVE if count <= most]
        return tuple(
            Question(other, self.best, self.goal, self.cases, self.seed).option(roughly=True)
            for other in designs
        )

    def point(self, size: int, *, roughly: bool = False) -> Point:
        simulation = self.rough if roughly else self.precise
        high, low = self.best - np.quantile(simulation.shortfalls(size), RANGE)
        return Point(size, self.best - simulation.shortfall(size), float(low), float(high))

    def curve(self, size: int | None) -> tuple[Point, ...]:
        """From the fewest cases that can be used to well past `size`, which is among them."""
        design, middle = self.design, size or self._first_guess()
        last = min(3 * max(middle, design.smallest + 5), design.largest)
        sizes = np.geomspace(min(design.smallest + 2, last), last, 16).round().astype(int).tolist()
        apart = {n for n in sizes if size is None or abs(math.log(n / size)) > 0.08}
        return tuple(self.point(n, roughly=n != size) for n in sorted(apart | {size or last}))

    def _least_size(self, simulation: Scenario, start: int) -> int | None:
        allowed, design = self.goal.allowed(self.best), self.design
        if allowed <= 0:
            return None
        shortfall = partial(simulation.shortfall, assurance=self.goal.assurance)
        tolerance = 0.03 if design.model == "mixture" else 0.001
        if simulation is self.rough:
            tolerance = max(tolerance, 0.01)
        return least_size(shortfall, allowed, (design.smallest, design.largest), start, tolerance)

    def _first_guess(self) -> int:
        """Excess error is about the number of parameters over ten times the cases."""
        size, allowed = self.design.n_used, self.goal.allowed(self.best)
        parameters = size if self.design.model in ("lda", "naive-bayes") else size * (size + 3) / 2
        guess = parameters * self.design.n_components / (10 * (allowed if allowed > 0 else 0.02))
        return self.design.smallest + math.ceil(guess)
