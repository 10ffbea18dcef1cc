"""Inner products between centred cases: all that a linear model needs from the features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.steps.scaling import Scaling

_BLOCK_VALUES = 2**16
# Directions with less than this share of the largest variance are rounding error.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Space:
    """Training cases followed by held-out ones, centred on the training cases.

    `rows` holds each case's features or, if `dual`, its inner products with the training cases.
    """

    rows: Floats
    n_train: int
    dual: bool

    @classmethod
    def of(cls, train: Floats) -> Self:
        """Centred training cases alone, in the smaller of the two forms."""
        dual = train.shape[1] >= len(train)
        return cls(train @ train.T if dual else train, len(train), dual)

    @property
    def train(self) -> Floats:
        return self.rows[: self.n_train]

    @cached_property
    def trace(self) -> float:
        """The training cases' total sum of squares."""
        return float(np.trace(self.train) if self.dual else np.vdot(self.train, self.train))

    def project(self, weights: Floats) -> Floats:
        """Each case's inner product with weighted sums of training cases: (n_sums, n_cases)."""
        return (weights if self.dual else weights @ self.train) @ self.rows.T

    def whitened(self) -> "Space":
        """The space in which `project(u)` is the minimum-norm least-squares prediction of u."""
        if self.dual:
            variances, axes = _principal_axes(self.train)
            return Space((self.rows @ axes / variances) @ axes.T, self.n_train, dual=True)
        # Least squares ignores units, and equal columns keep small ones above the threshold.
        norms = np.linalg.norm(self.train, axis=0)
        rows = self.rows / np.where(norms > 0, norms, np.inf)
        variances, axes = _principal_axes(rows[: self.n_train].T @ rows[: self.n_train])
        return Space(rows @ (axes / np.sqrt(variances)), self.n_train, dual=False)

    def reordered(self, order: Ints) -> "Space":
        """The training cases alone, in another order."""
        rows = self.rows[order]
        return Space(rows.take(order, axis=1) if self.dual else rows, self.n_train, self.dual)


def _principal_axes(products: Floats) -> tuple[Floats, Floats]:
    variances, axes = np.linalg.eigh(products)
    kept = variances > _NEGLIGIBLE * max(variances[-1], 0.0)
    return variances[kept], axes[:, kept]


def centring(train: Floats, standardize: bool) -> Scaling:
    """Subtracts the training means and, if asked, divides by the standard deviations."""
    scaling = Scaling.of(train)
    return scaling if standardize else Scaling(scaling.mean, np.sign(scaling.gain))


class Spaces:
    """Makes the `Space` of any rows of `X`. Unstandardised wide data share one Gram matrix."""

    def __init__(self, X: Floats, standardize: bool) -> None:
        self._X, self._standardize = X, standardize
        self._gram: Floats | None = None

    def __call__(self, train: Ints, test: Ints) -> Space:
        n, rows = len(train), np.concatenate([train, test])
        if self._X.shape[1] < n:
            return Space(self._centred(self._X[rows], n), n, dual=False)
        if self._standardize or len(self._X) > 2 * n + 512:
            products = np.zeros((len(rows), n))
            for columns in self._blocks(len(rows)):
                block = self._centred(self._X[rows, columns], n)
                products[:n] += block[:n] @ block[:n].T
                products[n:] += block[n:] @ block[:n].T
            return Space(products, n, dual=True)
        products = self._shared_gram(train)[rows].take(train, axis=1)
        products -= products[:n].mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        return Space(products, n, dual=True)

    def _centred(self, block: Floats, n_train: int) -> Floats:
        return centring(block[:n_train], self._standardize)(block)

    def _shared_gram(self, train: Ints) -> Floats:
        if self._gram is None:
            self._gram = np.zeros((len(self._X), len(self._X)))
            # Any origin gives the same centred products, but one far from the cases would cost
            # digits. The median of three training cases is near them despite an outlier.
            for columns in self._blocks(len(self._X)):
                a, b, c = self._X[np.resize(train, 3), columns].astype(np.float64)
                block = self._X[:, columns] - np.clip(a, np.minimum(b, c), np.maximum(b, c))
                self._gram += block @ block.T
        return self._gram

    def _blocks(self, n_rows: int) -> list[slice]:
        return batches(self._X.shape[1], max(256, _BLOCK_VALUES // n_rows))
