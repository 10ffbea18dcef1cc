"""Kernel ridge regression as linear maps of the targets, so that one factorisation serves all.

A *member* is one kernel at one penalty, with an intercept that is not penalised. If M takes the
targets y to their residuals (up to a factor), the residuals of the rows B when they are left out
are inv(M[B, B]) @ (M y)[B]: cross-validation inside the training fold needs no refit.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from fewcase.arrays import Floats, Ints

PENALTIES = (0.1, 1.0)
"""For kernels scaled to a variance of 1."""


class Members(Protocol):
    """Members are ordered by kernel, then by penalty. Targets have shape (n_train, n_targets)."""

    def left_out_residuals(self, targets: Floats) -> Floats:
        """Each row's residual with its subject left out: (n_members, n_train, n_targets)."""

    def solution(self) -> Floats:
        """Targets to coefficients, the intercept last: (n_members, n_reference + 1, n_train)."""


def fit_members(kernels: Floats, subjects: Ints | None) -> Members:
    """Factorise kernels of shape (n_kernels, n_train, n_reference), whose first rows are square."""
    exact = kernels.shape[1] == kernels.shape[2]
    together = _rows_by_subject(subjects, kernels.shape[1])
    return _Exact(kernels, together) if exact else _LowRank(kernels, together)


def with_intercept(kernels: Floats) -> Floats:
    """New cases' kernels, once per member and with a column of ones, to multiply `solution`."""
    ones = np.ones((*kernels.shape[:2], 1))
    return np.concatenate([kernels, ones], axis=2).repeat(len(PENALTIES), axis=0)


class _Exact:
    def __init__(self, kernels: Floats, together: Sequence[Ints]) -> None:
        n = kernels.shape[1]
        solution = np.empty((len(kernels) * len(PENALTIES), n + 1, n))
        duals, intercepts = solution[:, :n], solution[:, n]
        penalised = kernels.repeat(len(PENALTIES), axis=0)
        penalised.reshape(len(kernels), -1, n * n)[..., :: n + 1] += np.array(PENALTIES)[:, None]
        for matrix, dual in zip(penalised, duals, strict=True):
            _invert(matrix, out=dual)
        sums = duals.sum(axis=2)
        intercepts[:] = sums / sums.sum(axis=1, keepdims=True)
        duals -= sums[:, :, None] * intercepts[:, None, :]
        self._solution = solution
        self._residuals = duals / duals.diagonal(axis1=1, axis2=2)[:, :, None]
        for rows in (rows for rows in together if rows.shape[1] > 1):
            own = duals[:, rows[:, :, None], rows[:, None, :]]
            self._residuals[:, rows] = _solve_blocks(own, duals[:, rows])

    def left_out_residuals(self, targets: Floats) -> Floats:
        n = len(targets)
        return (self._residuals.reshape(-1, n) @ targets).reshape(-1, *targets.shape)

    def solution(self) -> Floats:
        return self._solution


class _LowRank:
    """Nyström's approximation: many rows described by their likeness to the reference cases."""

    def __init__(self, kernels: Floats, together: Sequence[Ints]) -> None:
        self._together = together
        self._spectra = [_spectrum(kernel) for kernel in kernels]

    def left_out_residuals(self, targets: Floats) -> Floats:
        centred = targets - targets.mean(axis=0)
        members = []
        for axes, variances, _ in self._spectra:
            projected = axes.T @ centred
            for penalty in PENALTIES:
                shrunk = axes / (variances + penalty)
                residuals = centred - shrunk @ projected
                for rows in self._together:
                    fitted = shrunk[rows] @ axes[rows].swapaxes(1, 2) + 1 / len(targets)
                    own = np.eye(rows.shape[1]) - fitted
                    residuals[rows] = _solve_blocks(own, residuals[rows])
                members.append(residuals)
        return np.stack(members)

    def solution(self) -> Floats:
        solution = np.stack(
            [
                (to_axes / (variances + penalty)) @ axes.T
                for axes, variances, to_axes in self._spectra
                for penalty in PENALTIES
            ]
        )
        solution[:, -1] += 1 / solution.shape[2]
        return solution


def _spectrum(kernel: Floats) -> tuple[Floats, Floats, Floats]:
    """Principal scores of the rows, their sums of squares, and the map from [kernel, 1] to them."""
    values, vectors = np.linalg.eigh(kernel[: kernel.shape[1]])
    # Below this, eigenvalues are rounding error of kernels formed in single precision.
    kept = values > 1e-7 * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])
    mean = kernel.mean(axis=0)
    features = (kernel - mean) @ whitening
    variances, rotation = np.linalg.eigh(features.T @ features)
    to_axes = whitening @ rotation
    return features @ rotation, variances, np.vstack([to_axes, -mean @ to_axes])


def _invert(matrix: Floats, out: Floats) -> None:
    """For a positive definite matrix, which is overwritten. Far faster than the general routine."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A kernel is not positive definite.")
    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    np.matmul(root.T, root, out=out)


def _solve_blocks(blocks: Floats, values: Floats) -> Floats:
    return values / blocks if blocks.shape[-1] == 1 else np.linalg.inv(blocks) @ values


def _rows_by_subject(subjects: Ints | None, n_rows: int) -> list[Ints]:
    """One array of shape (n_subjects, size) for each number of rows that subjects have."""
    # A lone subject cannot be left out, so its rows are.
    if subjects is None or (subjects == subjects[0]).all():
        return [np.arange(n_rows)[:, None]]
    order = np.argsort(subjects, kind="stable")
    sizes = np.bincount(subjects)[subjects[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
