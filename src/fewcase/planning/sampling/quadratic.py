"""QDA's expected excess error on Gaussian classes, without drawing any matrix.

At one test case x, (x - b)ᵀ S⁻¹ (x - b) is |x - b|² dof / χ² in whitened features, and ln|S| is
the log of that same χ² plus an independent sum. So a new study is drawn for every test case, from
a few scalars. That gives the mean over studies, though not their spread.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from fewcase.core.arrays import Floats, Ints
from fewcase.planning.sampling.draws import chi_square, even_normal
from fewcase.planning.sampling.population import Population
from fewcase.theory.log_determinant import log_determinant_mean, log_determinant_variance

FEWEST_FEATURES = 13
"""From here on the independent sum has enough terms to be taken as normal."""


@dataclass(frozen=True)
class _Draws:
    """All that does not depend on the class sizes; each has shape (n_classes, n_draws)."""

    losses: Floats
    distances: Floats
    along: Floats
    across: Floats
    variance: Floats
    volume: Floats


@dataclass(frozen=True)
class QuadraticMean:
    """For one Gaussian to a class. Spherical classes may leave out their features of pure noise."""

    population: Population
    n_features: int
    draws: int
    seed: int | tuple[int, int]

    def __call__(self, counts: Ints) -> float:
        drawn, M = self._draws, self.n_features
        rng, n = np.random.default_rng(np.append(self.seed, 2)), counts.astype(float)
        spreads = np.sqrt(log_determinant_variance(n, M - 1))
        levels = log_determinant_mean(n, M - 1) + self.population.log_determinants
        costs = np.empty_like(drawn.losses)
        for k in range(len(n)):
            squares = np.square(drawn.distances[k] + drawn.along[k] / np.sqrt(n[k]))
            squares += drawn.across[k] / n[k]
            variance = chi_square(rng, n[k] - M, drawn.variance[k]) / (n[k] - 1)
            costs[k] = squares / variance + np.log(variance) + levels[k]
            costs[k] += drawn.volume[k] * spreads[k]
        return float(np.sum(drawn.losses * (costs == costs.min(axis=0))) / costs.shape[1])

    @cached_property
    def _draws(self) -> _Draws:
        rng, population = np.random.default_rng(np.append(self.seed, 3)), self.population
        n_classes, n_drawn = population.means.shape
        # The axes are in order of influence, for the first are covered most evenly.
        size = n_drawn + 3 * n_classes + 1
        normal = even_normal(rng, n_classes, -(-self.draws // n_classes), size)
        cases = np.vstack([population.placed(k, z[:, :n_drawn]) for k, z in enumerate(normal)])
        others = np.ascontiguousarray(normal.reshape(-1, size)[:, n_drawn:].T)
        variance, along, volume = np.split(others[:-1], 3)
        squares = population.squared_distances(cases)
        posterior = softmax(-(squares + population.log_determinants[:, None]) / 2, axis=0)
        return _Draws(
            losses=posterior.max(axis=0) - posterior,
            distances=np.sqrt(squares + chi_square(rng, self.n_features - n_drawn, others[-1])),
            along=along,
            across=rng.chisquare(self.n_features - 1, squares.shape),
            variance=variance,
            volume=volume,
        )
