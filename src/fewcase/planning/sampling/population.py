"""Gaussian mixtures with known densities, and the random draws that sample from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, softmax

from fewcase.core.arrays import Floats, Ints

_STEPS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29]) % 1


@dataclass(frozen=True)
class Population:
    """Gaussian components, each of which belongs to one class."""

    means: Floats
    """Shape (n_components, n_features)."""
    class_of: Ints
    """Each component's class."""
    shares: Floats
    """Each component's share of its class."""
    factors: Floats | None = None
    """Cholesky factors of the covariances; None if all are the identity."""

    @classmethod
    def spherical(cls, means: Floats, n_classes: int) -> Self:
        """Unit Gaussians of equal weight, dealt to the classes in turn."""
        shares = np.full(len(means), n_classes / len(means))
        return cls(means, np.arange(len(means)) % n_classes, shares)

    @property
    def n_classes(self) -> int:
        return int(self.class_of.max()) + 1

    @property
    def n_features(self) -> int:
        return int(self.means.shape[1])

    @cached_property
    def signal(self) -> Self | None:
        """If covariances are equal: the same classes, whitened, on the axes where they differ."""
        if self.factors is not None and not np.allclose(self.factors, self.factors[0], 1e-12, 0):
            return None
        coordinates = self._whitened_means @ self._axes[:, : len(self.means) - 1]
        return replace(self, means=coordinates, factors=None)

    def padded(self, n_features: int) -> Self:
        """Spherical classes with features of pure noise added, to `n_features` in all."""
        return replace(self, means=np.pad(self.means, [(0, 0), (0, n_features - self.n_features)]))

    def component_counts(self, counts: Ints) -> Ints:
        """Each class's cases, divided between its components in proportion to their shares."""
        divided = np.empty(len(self.means), dtype=np.int64)
        for k, count in enumerate(counts):
            own = self.class_of == k
            divided[own] = np.diff(np.round(self.shares[own].cumsum() * count), prepend=0)
        return divided

    def placed(self, component: int | np.integer, normal: Floats) -> Floats:
        """Unit normal rows turned into cases of a component."""
        spread = normal if self.factors is None else normal @ self.factors[component].T
        return np.asarray(spread + self.means[component])

    @cached_property
    def log_determinants(self) -> Floats:
        """Of each component's covariance."""
        if self.factors is None:
            return np.zeros(len(self.means))
        return np.asarray(2 * np.log(np.einsum("cii->ci", self.factors)).sum(axis=1))

    def squared_distances(self, cases: Floats) -> Floats:
        """Mahalanobis, from each component: shape (..., n_components, n_cases)."""
        if self._whiteners is None:
            lengths = np.einsum("...i,...i->...", cases, cases)[..., None, :]
            squares = lengths - 2 * self.means @ cases.mT + np.square(self.means).sum(1)[:, None]
            return np.asarray(np.maximum(squares, 0))
        white = ((cases - m) @ w.T for m, w in zip(self.means, self._whiteners, strict=True))
        return np.stack([np.einsum("...i,...i->...", z, z) for z in white], axis=-2)

    def test_cases(self, rng: Generator, n_sets: int, n_cases: int) -> tuple[Floats, Floats]:
        """Sets of cases (n_sets, n_cases, n_features), and gains (n_sets, n_classes, n_cases).

        Adding up the gain of the class chosen for each case estimates a classifier's balanced
        accuracy. Gains come from the true posterior, so they carry none of a label's noise.
        """
        each = -(-n_cases // len(self.means))
        normal = (even_normal(rng, n_sets, each, self.n_features) for _ in self.means)
        cases = np.hstack([self.placed(c, z @ self._axes.T) for c, z in enumerate(normal)])
        levels = np.log(self.shares) - self.log_determinants / 2
        joint = softmax(levels[:, None] - self.squared_distances(cases) / 2, axis=1)
        posterior = np.equal.outer(np.arange(self.n_classes), self.class_of) @ joint
        return cases, posterior * np.repeat(self.shares / (self.n_classes * each), each)

    def best_accuracy(self, seed: int, n_cases: int) -> tuple[float, float]:
        """The Bayes classifier's balanced accuracy, and its standard error."""
        simplest = self.signal or self
        if self.signal and len(self.means) == 2:
            return float(ndtr(np.linalg.norm(np.diff(simplest.means, axis=0)) / 2)), 0.0
        rng, n_sets = np.random.default_rng(seed), 16
        gains = (simplest.test_cases(rng, 1, n_cases // n_sets)[1] for _ in range(n_sets))
        accuracies = np.array([gain.max(axis=1).sum() for gain in gains])
        return float(accuracies.mean()), float(accuracies.std(ddof=1) / np.sqrt(n_sets))

    @cached_property
    def _whiteners(self) -> Floats | None:
        return None if self.factors is None else np.linalg.inv(self.factors)

    @cached_property
    def _whitened_means(self) -> Floats:
        centred = self.means - self.means.mean(axis=0)
        return np.asarray(centred if self._whiteners is None else centred @ self._whiteners[0].T)

    @cached_property
    def _axes(self) -> Floats:
        """A rotation whose first axes span the means, where evenly spread cases help most."""
        return np.linalg.qr(self._whitened_means.T, mode="complete")[0]


def chi_square(rng: Generator, dof: ArrayLike, normal: Floats) -> Floats:
    """Exact χ² draws, each a smooth function of its `normal` draw unless that is rejected.

    This is Marsaglia and Tsang's method. The few rejected draws are replaced from a side stream,
    so `rng` advances by the same amount whatever `dof` is. With no degrees of freedom, χ² is 0.
    """
    shape = np.maximum(dof, 0) / 2
    scale = np.maximum(shape, 1) - 1 / 3
    root = np.maximum(1 + normal / np.sqrt(9 * scale), 1e-30)
    cube = root * root * root
    log_chance = normal * normal / 2 + scale * (1 - cube + np.log(cube))
    rejected = (log_chance < np.log1p(-rng.random(normal.shape))) | (shape < 1)
    values, side_seed = 2 * scale * cube, rng.integers(2**63)
    if rejected.any():
        shapes = np.broadcast_to(shape, normal.shape)[rejected]
        values[rejected] = 2 * np.random.default_rng(side_seed).standard_gamma(shapes)
    return np.asarray(values)


def bartlett(rng: Generator, runs: int, size: int, dof: int) -> Floats:
    """Lower triangular L with L Lᵀ the scatter of `dof` unit normal vectors of length `size`."""
    steps = np.arange(size)
    below = np.flatnonzero(steps[:, None] > steps)
    factor = np.zeros((runs, size * size))
    factor[:, below] = rng.standard_normal((runs, len(below)))
    squares = chi_square(rng, dof - steps, rng.standard_normal((runs, size)))
    factor[:, :: size + 1] = np.sqrt(squares)
    triangles = factor.reshape(runs, size, size)
    triangles[:, :, dof:] = 0
    return triangles


def even_normal(rng: Generator, n_sets: int, n_points: int, size: int) -> Floats:
    """Independent sets of normal points that cover the leading axes more evenly than chance.

    Those axes follow a randomly shifted Kronecker sequence, so every average is unbiased.
    """
    steps = _STEPS[:size]
    uniform = np.arange(n_points)[:, None] * steps + rng.random((n_sets, 1, len(steps)))
    uniform -= np.floor(uniform)
    rest = rng.standard_normal((n_sets, n_points, size - len(steps)))
    return np.concatenate([ndtri(np.maximum(uniform, 1e-16)), rest], axis=2)
