"""How far the error of simulated studies' classifiers exceeds the Bayes error."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, softmax

from fewcase.core.arrays import Floats, Ints
from fewcase.core.progress import track
from fewcase.planning.sampling.population import Population, chi_square, even_normal
from fewcase.planning.sampling.rules import DecisionRules, EvaluationCases, PolynomialRules
from fewcase.theory.log_determinant import log_determinant_mean, log_determinant_variance

Trainer = Callable[[Ints, Generator, int], DecisionRules]
"""From each class's count, a random stream and a number of studies, to their classifiers."""

_NUMBERS_AT_ONCE = 2**16
_BAYES_CASES = 2**15
FEWEST_FEATURES = 13
"""From here on, the sum in `ExpectedQdaExcess` has enough terms to be taken as normal."""


@dataclass(frozen=True)
class ExcessErrors:
    """Excess error, one value for each simulated study."""

    values: Floats
    standard_error: float
    """Of their mean."""


@dataclass(frozen=True)
class StudySimulator:
    """Trains and tests `runs` studies at any size, with common random numbers."""

    population: Population
    train: Trainer
    runs: int
    seed: int
    linear: bool
    """Whether `train` gives linear rules."""
    numbers_per_run: int = 1
    """About how large one study's arrays are."""
    test_cases: int = 1024
    blocks: int = 32
    """Studies are tested in about this many blocks, each on test cases of its own."""

    @property
    def exact(self) -> bool:
        """Whether each study's accuracy has a closed form."""
        return self.linear and self.population.n_classes == 2

    @cached_property
    def best_accuracy(self) -> tuple[float, float]:
        """With its standard error."""
        return self.population.best_accuracy(self.seed, _BAYES_CASES)

    def __call__(self, sizes: Sequence[Ints]) -> list[ExcessErrors]:
        """The excess errors for each of several sets of class counts."""
        if self.exact:
            return [self._exact(counts) for counts in sizes]
        blocks = list(self._blocks(max(1, self.runs // self.blocks)))
        halves: list[list[Floats]] = [[] for _ in sizes]
        for block in track(blocks, "Simulating", len(blocks)) if len(sizes) > 1 else blocks:
            cases, losses = self._tests[block[0] % len(self._tests)]
            test = EvaluationCases(cases)
            for found, counts in zip(halves, sizes, strict=True):
                found.append(_excess_by_half(self._trained(counts, *block).margins(test), losses))
        return [_without_test_noise(found, len(self._tests)) for found in halves]

    def _blocks(self, most: int) -> Iterator[tuple[int, int]]:
        step = max(1, min(most, _NUMBERS_AT_ONCE // self.numbers_per_run))
        return enumerate(min(step, self.runs - start) for start in range(0, self.runs, step))

    def _trained(self, counts: Ints, block: int, runs: int) -> DecisionRules:
        return self.train(counts, np.random.default_rng([self.seed, 0, block]), runs)

    @cached_property
    def _tests(self) -> list[tuple[Floats, Floats]]:
        """For each block, cases in two independent halves, and the loss from each decision."""
        rng, tests = np.random.default_rng([self.seed, 1]), []
        for _ in range(min(self.blocks, self.runs)):
            cases, gains = self.population.test_cases(rng, 2, self.test_cases // 2)
            losses = gains.max(axis=1, keepdims=True) - gains
            tests.append((np.vstack(list(cases)), np.hstack(list(losses))))
        return tests

    def _exact(self, counts: Ints) -> ExcessErrors:
        """A linear rule's accuracy on a Gaussian is a normal tail, so it needs no test cases."""
        population, parts = self.population, []
        for block in self._blocks(self.runs):
            rules = self._trained(counts, *block)
            assert isinstance(rules, PolynomialRules)
            weights = rules.linear[:, 0]
            seen = weights[None] if population.factors is None else weights @ population.factors
            spread = np.sqrt(np.einsum("csm,csm->cs", seen, seen))
            margins = (population.means @ weights.T + rules.constant[:, 0]) / spread
            correct = ndtr(margins * (2 * population.class_of - 1)[:, None])
            parts.append(self.best_accuracy[0] - population.shares @ correct / 2)
        values = np.concatenate(parts)
        return ExcessErrors(values, float(values.std(ddof=1) / np.sqrt(len(values))))


def _excess_by_half(margins: Floats, losses: Floats) -> Floats:
    """Each study's excess error on each half of the test cases, shape (n_studies, 2)."""
    leading = np.maximum(margins.max(axis=1), 0)
    excess, half = np.zeros((len(margins), 2)), losses.shape[1] // 2
    extra = np.zeros((len(losses), 2 * half, 2))
    extra[:, :half, 0], extra[:, half:, 1] = np.split(losses - losses[0], 2, axis=1)
    for k in range(1, len(losses)):
        excess += (margins[:, k - 1] == leading).astype(float) @ extra[k]
    return np.asarray(excess + losses[0].reshape(2, half).sum(axis=1))


def _without_test_noise(blocks: list[Floats], n_tests: int) -> ExcessErrors:
    """Narrow the studies' spread by the noise that the two halves of the test cases reveal."""
    halves = np.concatenate(blocks)
    values = halves.mean(axis=1)
    mean, variance, noise = values.mean(), values.var(), np.mean(np.diff(halves) ** 2) / 4
    real = np.sqrt(1 - noise / variance) if variance > noise else 0.0
    # Studies that share test cases are not independent, but the sets of test cases are.
    tests = np.concatenate([np.full(len(block), i % n_tests) for i, block in enumerate(blocks)])
    totals = np.bincount(tests, values - mean)
    error = np.sqrt(totals @ totals * len(totals) / (len(totals) - 1)) / len(values)
    return ExcessErrors(mean + real * (values - mean), float(error))


class ExpectedQdaExcess:
    """QDA's expected excess error with one Gaussian to a class, without drawing any matrix.

    At one test case x, (x - b)ᵀ S⁻¹ (x - b) is |x - b|² dof / χ² in whitened features, and ln|S| is
    the log of that same χ² plus an independent sum. So a new study is drawn for every test case,
    from a few scalars. That gives the mean over studies, though not their spread. Spherical classes
    may leave out their features of pure noise.
    """

    def __init__(
        self, population: Population, n_features: int, draws: int, seed: int | tuple[int, int]
    ) -> None:
        """Draw all that does not depend on the class sizes, each of shape (n_classes, draws)."""
        self.population, self.n_features, self.seed = population, n_features, seed
        rng, (n_classes, n_drawn) = (
            np.random.default_rng(np.append(seed, 3)),
            population.means.shape,
        )
        # The axes are in order of influence, for the first are covered most evenly.
        size = n_drawn + 3 * n_classes + 1
        normal = even_normal(rng, n_classes, -(-draws // n_classes), size)
        cases = np.vstack([population.placed(k, z[:, :n_drawn]) for k, z in enumerate(normal)])
        others = np.ascontiguousarray(normal.reshape(-1, size)[:, n_drawn:].T)
        self._variance, self._along, self._volume = np.split(others[:-1], 3)
        squares = population.squared_distances(cases)
        posterior = softmax(-(squares + population.log_determinants[:, None]) / 2, axis=0)
        self._losses = posterior.max(axis=0) - posterior
        self._distances = np.sqrt(squares + chi_square(rng, n_features - n_drawn, others[-1]))
        self._across = rng.chisquare(n_features - 1, squares.shape)

    def __call__(self, counts: Ints) -> float:
        rng = np.random.default_rng(np.append(self.seed, 2))
        n, M = counts.astype(float), self.n_features
        spreads = np.sqrt(log_determinant_variance(n, M - 1))
        levels = log_determinant_mean(n, M - 1) + self.population.log_determinants
        costs = np.empty_like(self._losses)
        for k in range(len(n)):
            squares = np.square(self._distances[k] + self._along[k] / np.sqrt(n[k]))
            squares += self._across[k] / n[k]
            variance = chi_square(rng, n[k] - M, self._variance[k]) / (n[k] - 1)
            costs[k] = squares / variance + np.log(variance) + levels[k]
            costs[k] += self._volume[k] * spreads[k]
        return float(np.sum(self._losses * (costs == costs.min(axis=0))) / costs.shape[1])
