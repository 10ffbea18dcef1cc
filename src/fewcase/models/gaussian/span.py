"""Standardised cases in the coordinates of the training cases' principal axes.

There are fewer such axes than training cases, so what follows does not depend on the number of
features; and they need no labels.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.core.stored import Stored
from fewcase.steps.scaling import Scaling


@dataclass(frozen=True)
class Projected:
    """New cases: their coordinates, and their squared distances from the span."""

    coordinates: Floats
    outside: Floats


@dataclass(frozen=True)
class Axes(Stored):
    """The principal axes of the standardised training cases."""

    scaling: Scaling
    factors: tuple[Floats, ...]
    """Matrices whose product is the axes, shape (n_features, rank)."""

    @property
    def holds_cases(self) -> bool:
        return len(self.factors) > 1

    @property
    def n_features(self) -> int:
        """How many features vary in training; at least 1, so that it can divide."""
        return max(1, int(np.count_nonzero(self.scaling.gain)))

    def project(self, X: Floats) -> Projected:
        coordinates = Z = self.scaling(X)
        for factor in self.factors:
            coordinates = coordinates @ factor
        if coordinates.shape[1] == self.n_features:
            return Projected(coordinates, np.zeros(len(Z)))
        outside = np.einsum("ij,ij->i", Z, Z) - np.einsum("ij,ij->i", coordinates, coordinates)
        return Projected(coordinates, np.maximum(outside, 0))


@dataclass(frozen=True)
class Span(Axes):
    """The space that the standardised training cases span."""

    train: Floats
    """The training cases' coordinates, shape (n_train, rank)."""
    scatter: Floats
    """Their sum of squares along each axis."""

    @property
    def axes(self) -> Axes:
        return Axes(self.scaling, self.factors)

    @classmethod
    def of(cls, X: Floats) -> Self:
        scaling = Scaling.of(X)
        Z = scaling(X)
        wide = Z.shape[1] > len(Z)
        scatter, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
        kept = scatter > scatter[-1] * len(scatter) * 16 * np.finfo(np.float64).eps
        scatter, vectors = scatter[kept], vectors[:, kept]
        if wide:
            lengths = np.sqrt(scatter)
            return cls(scaling, (Z.T, vectors / lengths), vectors * lengths, scatter)
        return cls(scaling, (vectors,), Z @ vectors, scatter)
