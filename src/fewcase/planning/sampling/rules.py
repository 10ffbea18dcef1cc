"""Fitted Gaussian classifiers as polynomials in the features, many studies at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from fewcase.core.arrays import Bools, Floats


@dataclass(frozen=True)
class EvaluationCases:
    """Test cases, with the products of their features computed at most once."""

    cases: Floats

    @cached_property
    def products(self) -> Floats:
        """xᵢ xⱼ for i ≤ j, shape (n_pairs, n_cases)."""
        columns = np.ascontiguousarray(self.cases.T)
        products, start = np.empty((len(columns) * (len(columns) + 1) // 2, len(self.cases))), 0
        for i, column in enumerate(columns):
            end = start + len(columns) - i
            np.multiply(column, columns[i:], out=products[start:end])
            start = end
        return products


class DecisionRules(Protocol):
    """The classifiers that several simulated studies fitted."""

    def margins(self, test: EvaluationCases) -> Floats:
        """Each class's score less the first's, shape (n_studies, n_classes - 1, n_cases)."""


@dataclass(frozen=True)
class PolynomialRules:
    """Margins constant + linear·x + xᵀ quadratic x. Leading axes: (n_studies, n_classes - 1)."""

    constant: Floats
    linear: Floats
    quadratic: Floats | None = None
    """Matrices, or only their diagonals."""

    def margins(self, test: EvaluationCases) -> Floats:
        rows, size = self.constant.size, self.linear.shape[2]
        margins = self.linear.reshape(rows, size) @ test.cases.T
        margins += self.constant.reshape(rows, 1)
        if self.quadratic is not None and self.quadratic.ndim == 3:
            margins += self.quadratic.reshape(rows, size) @ np.square(test.cases.T)
        elif self.quadratic is not None:
            i, j = np.triu_indices(size)
            pairs = self.quadratic.reshape(rows, -1)[:, i * size + j] * np.where(i == j, 1, 2)
            margins += pairs @ test.products
        return np.asarray(margins).reshape(*self.constant.shape, -1)

    def unselected(self, kept: Bools) -> "PolynomialRules":
        """Rules on twice the features: each that was not `kept` moves to the second half."""
        moves = np.concatenate([np.eye(kept.shape[1]) * k[:, None] for k in (kept, ~kept)], axis=2)
        quadratic = self.quadratic
        if quadratic is not None and quadratic.ndim == 4:
            quadratic = moves.mT[:, None] @ quadratic @ moves[:, None]
        elif quadratic is not None:
            quadratic = quadratic @ moves
        return PolynomialRules(self.constant, self.linear @ moves, quadratic)

    def condensed(self, basis: Floats, kept: Bools | None = None) -> "PolynomialRules":
        """Linear rules on the signal axes and n_classes - 1 axes of noise, for spherical classes.

        `basis`, shape (n_informative, n_signal), holds the signal axes in the leading features;
        one that is not `kept` was replaced by noise. Linear rules keep their accuracy exactly.
        Quadratic terms become normal noise, of the mean and covariance they have near a boundary.
        """
        leading = self.linear[..., : len(basis)]
        signal = _times(leading if kept is None else leading * kept[:, None], basis)
        noise, constant = gram(self.linear) - gram(signal), self.constant
        if self.quadratic is not None:
            axes = basis[None] if kept is None else basis * kept[..., None]
            mean, covariance = _boundary_moments(self.quadratic, axes[:, None])
            noise, constant = noise + covariance, constant + mean
        size = np.einsum("skk->s", noise + gram(signal))[:, None, None]
        factor = cholesky(noise + (1e-12 * size + 1e-300) * np.eye(noise.shape[1]))
        return PolynomialRules(constant, np.concatenate([signal, factor], axis=2))


def _boundary_moments(quadratic: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the forms xᵀ Q x, for unit normal x held to a class boundary.

    A boundary fixes one of the d signal axes A, so on average x has covariance I - A Aᵀ / d.
    """
    full, share = quadratic.ndim == 4, 1 / axes.shape[-1]
    mixed = quadratic @ axes if full else quadratic[..., None] * axes
    inner = axes.mT @ mixed
    trace = np.einsum("skii->sk" if full else "ski->sk", quadratic)
    products = [gram(m.reshape(*trace.shape, -1)) for m in (quadratic, mixed, inner)]
    return (
        trace - share * np.einsum("skii->sk", inner),
        2 * (products[0] - 2 * share * products[1] + share**2 * products[2]),
    )


def gram(rows: Floats) -> Floats:
    """`rows @ rows.mT`. This and the next two are far quicker than LAPACK on stacks of scalars."""
    if rows.shape[1] == 1:
        return np.asarray(np.einsum("ski,ski->sk", rows, rows)[..., None])
    return rows @ rows.mT


def cholesky(matrices: Floats) -> Floats:
    return np.sqrt(matrices) if matrices.shape[-1] == 1 else np.linalg.cholesky(matrices)


def inverse(matrices: Floats) -> Floats:
    return 1 / matrices if matrices.shape[-1] == 1 else np.linalg.inv(matrices)


def _times(stack: Floats, matrix: Floats) -> Floats:
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)
