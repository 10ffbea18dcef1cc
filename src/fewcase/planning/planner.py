"""How many cases to collect, from the error that a classifier is expected to make."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import count

import numpy as np
from scipy.special import ndtr, ndtri

from fewcase.core.errors import InputError
from fewcase.core.keywords import takes
from fewcase.core.progress import track
from fewcase.core.seeds import generator
from fewcase.planning.options import PlanOptions
from fewcase.planning.planned_study import (
    MOST_INFORMATIVE,
    PlannedStudy,
    fraction,
    whole,
)
from fewcase.planning.result import (
    RANGE,
    CurvePoint,
    Goal,
    Plan,
    Requirement,
    SampleSize,
    measurement,
)
from fewcase.planning.scenario import Scenario, scenario, separated_classes
from fewcase.theory.proxy import proxy_size

ACCURACIES = (0.70, 0.75, 0.80, 0.85, 0.90, 0.95)
_MANY_FEATURES = 50
_INFORMATIVE = (5, 10, 20, 50)
_ROUGH_EFFORT = 1 / 8


@takes(PlanOptions)
def plan(options: PlanOptions) -> Plan:
    """The cases needed to train a classifier with plain estimates on Gaussian classes.

    Parameters
    ----------
    {options}

    Returns
    -------
    Plan
        The sizes to collect and to test on, the accuracy to expect, and the learning curve. With
        no best accuracy or AUC, it is the most demanding of those for the accuracies tried.

    Examples
    --------
    >>> import fewcase
    >>> plan = fewcase.plan(10, accuracy=0.85)
    >>> plan.per_class, round(plan.expected_accuracy, 2)
    (57, 0.83)
    """
    design = PlannedStudy.checked(options)
    goal = _goal(design, options)
    accuracies = _accuracies(design, options.accuracy, options.auc)
    precision = fraction(options.precision, "The precision", 0.001, 0.25)
    cases = None if options.cases is None else _checked_cases(design, options.cases)
    seed = int(generator(options.rng).integers(2**63))

    searches = [SizeSearch(design, best, goal, cases, seed) for best in accuracies]
    steps = track(searches, "Planning", len(searches)) if design.model == "mixture" else searches
    answers = [search.requirement() for search in steps]
    search, answer = max(zip(searches, answers, strict=True), key=lambda pair: _difficulty(pair[1]))
    allowed, per_class = goal.allowed(answer.best_accuracy), answer.per_class
    counts = spread = probability = test_sizes = None
    if per_class is not None:
        counts, point = SampleSize.of(per_class, design).counts, search.point(per_class)
        spread = point.low, point.high
        probability = float(np.mean(search.precise.excess_errors(per_class) < allowed))
        test_sizes = measurement(design, point.expected_accuracy, precision)
    return Plan(
        per_class=per_class,
        counts=counts,
        total=answer.total,
        reachable=allowed > 0 and per_class is not None,
        size_given=cases is not None,
        best_accuracy=answer.best_accuracy,
        expected_accuracy=answer.expected_accuracy,
        accuracy_range=spread,
        probability=probability,
        goal=goal,
        design=design,
        distance=float(np.linalg.norm(np.subtract(*search.precise.signal.means[:2]))),
        proxy=proxy_size(
            design.n_used, n_classes=design.n_classes, n_components=design.n_components
        ),
        measurement=test_sizes,
        by_accuracy=tuple(answers) if len(answers) > 1 else (),
        by_informative=search.with_selection(),
        curve=search.curve(per_class),
    )


def _difficulty(answer: Requirement) -> tuple[float, float]:
    """Larger for a larger size, or at one size for a larger excess error."""
    if answer.per_class is None or answer.expected_accuracy is None:
        return 0, answer.best_accuracy
    return answer.per_class, answer.best_accuracy - answer.expected_accuracy


def _goal(design: PlannedStudy, options: PlanOptions) -> Goal:
    within, target, assurance = options.within, options.target, options.assurance
    if assurance is not None:
        assurance = fraction(assurance, "The assurance", 0.05, 0.99)
    if target is None:
        within = 0.02 if within is None else within
        return Goal(fraction(within, "The distance from the best", 0.001, 0.5), None, assurance)
    if within is not None:
        raise InputError("Give one goal: --within or --target, not both.")
    target = fraction(target, "The target", 1 / design.n_classes, 1, chance=True)
    return Goal(None, target, assurance)


def _accuracies(
    design: PlannedStudy, accuracy: float | None, auc: float | None
) -> tuple[float, ...]:
    if auc is not None:
        if accuracy is not None:
            raise InputError("Give the best --accuracy or the best --auc, not both.")
        if design.n_classes > 2:
            raise InputError("An AUC describes two classes. With more, give --accuracy.")
        auc = fraction(auc, "The best AUC", 0.5, 0.9999, chance=True)
        return (float(ndtr(ndtri(auc) / math.sqrt(2))),)
    if accuracy is None:
        return ACCURACIES
    return (fraction(accuracy, "The best accuracy", 1 / design.n_classes, 0.999, chance=True),)


def _checked_cases(design: PlannedStudy, cases: int) -> int:
    cases = whole(cases, "The cases per class", 1, design.largest)
    if cases < design.smallest:
        selects = design.model in MOST_INFORMATIVE and design.n_used > 1 and cases > 1
        raise InputError(
            f"Plain {design.model} on {design.n_used:,} features needs {design.smallest:,} or more "
            f"cases per class; got {cases:,}. Give more cases"
            + (", or select fewer features with --informative." if selects else ".")
        )
    return cases


class SizeSearch:
    """Finds the size for a goal at one best accuracy. A rough simulation steers a precise one."""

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

    def requirement(self, *, roughly: bool = False) -> Requirement:
        size = self.cases or self._least_size(self.rough, self._first_guess())
        if size and not self.cases and not roughly:
            size = self._least_size(self.precise, size)
        if size is None:
            return Requirement(self.best, self.design.informative, None, None, None)
        expected = self.best - (self.rough if roughly else self.precise).excess_error(size)
        total = SampleSize.of(size, self.design).total
        return Requirement(self.best, self.design.informative, size, total, expected)

    def with_selection(self) -> tuple[Requirement, ...]:
        """The sizes for a few numbers of informative features, where features are many."""
        design = self.design
        if design.informative or design.n_features <= _MANY_FEATURES:
            return ()
        most = min(design.n_features // 2, MOST_INFORMATIVE[design.model] // 3)
        designs = [replace(design, informative=count) for count in _INFORMATIVE if count <= most]
        return tuple(
            SizeSearch(other, self.best, self.goal, self.cases, self.seed).requirement(roughly=True)
            for other in designs
        )

    def point(self, size: int, *, roughly: bool = False) -> CurvePoint:
        simulation = self.rough if roughly else self.precise
        high, low = self.best - np.quantile(simulation.excess_errors(size), RANGE)
        return CurvePoint(size, self.best - simulation.excess_error(size), float(low), float(high))

    def curve(self, size: int | None) -> tuple[CurvePoint, ...]:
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
        excess_error = partial(simulation.excess_error, assurance=self.goal.assurance)
        tolerance = 0.03 if design.model == "mixture" else 0.001
        if simulation is self.rough:
            tolerance = max(tolerance, 0.01)
        return least_size(
            excess_error, allowed, (design.smallest, design.largest), start, tolerance
        )

    def _first_guess(self) -> int:
        """Excess error is about the number of parameters over ten times the cases."""
        size, allowed = self.design.n_used, self.goal.allowed(self.best)
        parameters = size if self.design.model in ("lda", "naive-bayes") else size * (size + 3) / 2
        guess = parameters * self.design.n_components / (10 * (allowed if allowed > 0 else 0.02))
        return self.design.smallest + math.ceil(guess)


def least_size(
    excess_error: Callable[[int], float],
    allowed: float,
    limits: tuple[int, int],
    start: int,
    tolerance: float,
) -> int | None:
    """The least size within `limits` whose falling `excess_error` is `allowed`; None if none is.

    The search also ends at a size that meets the goal by less than the share `tolerance`.
    """
    fails, meets = limits[0] - 1, limits[1] + 1
    size, slope, last = min(max(start, limits[0]), limits[1]), -1.0, None
    for step in count():
        value = excess_error(size)
        fails, meets = (fails, size) if value <= allowed else (size, meets)
        if allowed * (1 - tolerance) <= value <= allowed:
            return size
        if meets - fails <= 1 or (meets <= limits[1] and meets - fails <= tolerance * fails):
            break
        # Excess error is nearly a power of the size, so step along a line in logarithms.
        here = math.log(size), math.log(max(value, 1e-12))
        if last is not None and abs(here[0] - last[0]) > 4 * tolerance:
            slope = min(max((here[1] - last[1]) / (here[0] - last[0]), -8), -0.2)
        last, jump = here, (math.log(allowed * (1 - tolerance / 2)) - here[1]) / slope
        size = math.ceil(size * math.exp(min(max(jump, -3), 3)))
        bracketed = fails >= limits[0] and meets <= limits[1]
        if bracketed and (not fails < size <= meets or (step > 3 and step % 2)):
            size = round(math.sqrt(fails * meets))
        size = min(max(size, fails + 1), meets - 1)
    return meets if meets <= limits[1] else None
