"""A planned study at one best accuracy: what its classifier would lose at each sample size."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.planning.planned_study import PlannedStudy
from fewcase.planning.sampling.excess_error import (
    FEWEST_FEATURES,
    ExpectedQdaExcess,
    StudySimulator,
    Trainer,
)
from fewcase.planning.sampling.population import Population
from fewcase.planning.sampling.rules import PolynomialRules
from fewcase.planning.sampling.training import (
    gaussian_rules,
    mixture_rules,
    pooled_rules,
    pooled_rules_at_means,
    rules_at_means,
    selected_means,
)

# Up to this many features a rule is tested as it is. Past it, its quadratic terms act as noise.
_SIMULATED_IN_FULL = {"qda": FEWEST_FEATURES - 1, "naive-bayes": 64}
_SURROGATE_FEATURES = 24


def scenario(
    design: PlannedStudy, signal: Population, seed: int, effort: float = 1.0
) -> "Scenario":
    """The quickest way to simulate `design`. Less `effort` runs fewer studies."""
    many = design.model == "qda" and design.n_features >= FEWEST_FEATURES
    kind = _ManyFeatureQda if many and design.n_used == design.n_features else Scenario
    return kind(design, signal, seed, effort)


class Scenario:
    """Simulates studies of `design` on classes that differ as `signal` does."""

    def __init__(self, design: PlannedStudy, signal: Population, seed: int, effort: float) -> None:
        self.design, self.signal, self.seed, self.effort = design, signal, seed, effort
        self._known: dict[int, Floats] = {}

    def excess_errors(self, per_class: int) -> Floats:
        """The excess error of each simulated study."""
        if per_class not in self._known:
            self._known[per_class] = np.maximum(self._simulated(per_class), 0)
        return self._known[per_class]

    def excess_error(self, per_class: int, assurance: float | None = None) -> float:
        """The mean excess error, or that which a share `assurance` of studies stay within."""
        values = self.excess_errors(per_class)
        return float(values.mean() if assurance is None else np.quantile(values, assurance))

    def _simulated(self, per_class: int) -> Floats:
        return self._simulator([self.design.counts(per_class)])[0].values

    @cached_property
    def _simulator(self) -> StudySimulator:
        design, signal = self.design, self.signal
        model, size, n_classes = design.model, design.n_used, design.n_classes
        if model == "mixture":
            population = signal.padded(size)
            train = partial(mixture_rules, np.full(n_classes, design.n_components), population)
            runs = np.clip(2e4 / (size**2 * n_classes), 16, 400)
            return self._simulator_of(population, train, runs)
        if size > _SIMULATED_IN_FULL.get(model, 0):
            return self._condensed_simulator()
        # QDA is unchanged by a rotation, but selection and naive Bayes see single features.
        population = replace(signal, means=signal.means @ self._basis.T)
        if size < design.n_features:
            return self._simulator_of(population.padded(2 * size), self._selected_rules, self._runs)
        if model == "qda":
            population = signal.padded(size)
        return self._simulator_of(
            population, partial(gaussian_rules, model, population), self._runs
        )

    def _condensed_simulator(self) -> StudySimulator:
        design, n_classes = self.design, self.design.n_classes
        population = self.signal.padded(self.signal.n_features + n_classes - 1)
        # Two classes need no test cases, so more studies are affordable.
        runs = self._runs * (4 if n_classes == 2 else 1)
        if design.model == "lda" and n_classes - 1 <= design.n_used == design.n_features:
            train = partial(pooled_rules, self.signal.means, design.n_features)
            return self._simulator_of(population, train, runs, condensed_numbers=4 * n_classes**2)
        numbers = n_classes * design.n_used ** (2 if design.model == "qda" else 1)
        # Large rules vary little between studies, so fewer studies do.
        runs = min(runs, max(1.2e5 / numbers, min(1024, 1.2e6 / numbers)))
        return self._simulator_of(
            population, self._condensed_rules, runs, condensed_numbers=numbers
        )

    def _selected_rules(self, counts: Ints, rng: Generator, runs: int) -> PolynomialRules:
        rules, kept = self._rules(counts, rng, runs)
        assert kept is not None
        return rules.unselected(kept)

    def _condensed_rules(self, counts: Ints, rng: Generator, runs: int) -> PolynomialRules:
        rules, kept = self._rules(counts, rng, runs)
        return rules.condensed(self._basis, kept)

    def _rules(
        self, counts: Ints, rng: Generator, runs: int
    ) -> tuple[PolynomialRules, Bools | None]:
        """Rules on the features in use, and if those were selected, which are informative."""
        design, true_means = self.design, self.signal.means @ self._basis.T
        if n_noise := design.n_features - design.n_used:
            means, kept = selected_means(true_means, n_noise, counts, rng, runs)
        else:
            errors = rng.standard_normal((runs, *true_means.shape)) / np.sqrt(counts)[:, None]
            means, kept = true_means + errors, None
        if design.model == "lda" and design.n_used >= design.n_classes - 1:
            return pooled_rules_at_means(means, design.n_used, counts, rng), kept
        return rules_at_means(design.model, means, counts, rng), kept

    @property
    def _runs(self) -> float:
        """Enough studies to put an assurance within about a point."""
        return 4096 * min(1, 4 / self.design.n_classes)

    @cached_property
    def _basis(self) -> Floats:
        return even_basis(self.design.n_used, self.signal.n_features)

    def _simulator_of(
        self, population: Population, train: Trainer, runs: float, condensed_numbers: int = 0
    ) -> StudySimulator:
        """`condensed_numbers` is the size of one study's arrays, if its rules are condensed."""
        runs, blocks = max(4, round(runs * self.effort)), max(4, round(32 * self.effort))
        # Where studies are few they are slow to train, so each may as well be tested thoroughly.
        test_cases = 4096 if runs <= 16 * blocks else 2048 if runs <= 64 * blocks else 1024
        linear, numbers = condensed_numbers > 0, max(1, condensed_numbers)
        return StudySimulator(
            population, train, runs, self.seed, linear, numbers, test_cases, blocks
        )


class _ManyFeatureQda(Scenario):
    """The mean is exact. The spread between studies comes from a study with fewer features."""

    def excess_error(self, per_class: int, assurance: float | None = None) -> float:
        if assurance is not None:
            return super().excess_error(per_class, assurance)
        return self._mean(per_class)

    def _simulated(self, per_class: int) -> Floats:
        small, M = self._surrogate.design.n_features, self.design.n_features
        # The noise in the scores grows as the number of parameters over the spare cases.
        linear_terms = 3 + 2 * np.square(self.signal.means).sum(axis=1).mean()
        scale = small * (small + linear_terms) / (M * (M + linear_terms))
        matched = small + int(np.ceil((per_class - M) * scale))
        values = self._surrogate.excess_errors(matched)
        relative = values / max(values.mean(), 1e-12) - 1
        return np.asarray(
            self.excess_error(per_class) * (1 + relative * np.sqrt(matched / per_class))
        )

    @cached_property
    def _mean(self) -> Callable[[int], float]:
        draws = round(2**19 * self.effort / self.design.n_classes**0.5)
        mean = ExpectedQdaExcess(self.signal, self.design.n_features, draws, self.seed)
        return cache(lambda per_class: mean(self.design.counts(per_class)))

    @cached_property
    def _surrogate(self) -> Scenario:
        size = min(self.design.n_features, _SURROGATE_FEATURES)
        design = replace(self.design, n_features=size, informative=None)
        return Scenario(design, self.signal, self.seed, self.effort)


def separated_classes(
    accuracy: float, n_classes: int, n_components: int, n_features: int
) -> Population:
    """Unit Gaussians with that best accuracy, on as few axes as their means need.

    The means are equally far apart where there are enough features. Otherwise they are equally
    spaced along a line (one feature), a circle (two) or a closed curve (more).
    """
    count = n_classes * n_components
    size = min(n_features, count - 1)
    means = (np.arange(count) - (count - 1) / 2)[:, None] if size == 1 else _waves(count, size)
    means = means / np.linalg.norm(means[1] - means[0])
    goal = float(ndtri(accuracy))
    if count == 2:
        return Population.spherical(2 * goal * means, 2)

    # On the probit scale accuracy is nearly linear in the distance, so secants converge quickly.
    last, distance = (0.0, float(ndtri(1 / n_classes)) - goal), 2.0
    for _ in range(30):
        population = Population.spherical(distance * means, n_classes)
        miss = float(ndtri(min(population.best_accuracy(0, 2**15)[0], 1 - 1e-12))) - goal
        if abs(miss) < 1e-4:
            break
        step = miss * (distance - last[0]) / (last[1] - miss)
        last = distance, miss
        distance = float(np.clip(distance + step, distance / 3, distance * 2))
    return population


def even_basis(n_features: int, n_signal: int) -> Floats:
    """Orthonormal signal axes, shape (n_features, n_signal), to which all features add equally."""
    if n_signal % 2 == 0 and n_signal < n_features:
        return _waves(n_features, n_signal)
    level = np.full((n_features, 1), n_features**-0.5)
    return np.hstack([level, _waves(n_features, n_signal - 1)])


def _waves(n_points: int, n_waves: int) -> Floats:
    """Orthonormal columns cos θ, sin θ, cos 2θ, ...; with all n_points - 1, rows are a simplex."""
    order = np.arange(n_waves)
    angles = 2 * np.pi * np.arange(n_points)[:, None] / n_points * (order // 2 + 1)
    waves = np.where(order % 2, np.sin(angles), np.cos(angles))
    return np.asarray(waves / np.linalg.norm(waves, axis=0))
