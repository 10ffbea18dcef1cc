"""Kernel ridge regression as linear maps of the targets, so that one factorisation serves all.

A *member* is one kernel at one penalty, with an intercept that is not penalised. If M takes the
targets y to their residuals (up to a factor), the residuals of the rows B when they are left out
are inv(M[B, B]) @ (M y)[B]: cross-validation inside the training fold needs no refit.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.linalg import lapack

from fewcase.core.arrays import Floats, Ints

PENALTIES = (0.1, 1.0)
"""For kernels scaled to a variance of 1."""
_FEWEST_FOR_LOW_RANK = 100

Predictor = Callable[[Floats], Floats]
"""From training targets to each member's outputs: (n_members, n_new, n_targets)."""


class Members:
    """Ordered by kernel, then by penalty.

    Targets have shape (n_train, n_targets), and what is worked out from them has their precision.
    """

    def __init__(self, kernels: Floats, subjects: Ints | None, ranks: Sequence[int] = ()) -> None:
        """`kernels` has shape (n_kernels, n_train, n_reference), the reference cases first.

        `ranks` bounds those of the first kernels. It changes nothing but the speed.
        """
        n_kernels, n_train, n_reference = kernels.shape
        together = _rows_by_subject(subjects, n_train)
        n_low = len(ranks) if n_train >= max([_FEWEST_FOR_LOW_RANK, *(3 * r for r in ranks)]) else 0
        n_low = n_kernels if n_reference < n_train else n_low
        self._count = n_kernels * len(PENALTIES)
        self._parts: list[tuple[slice, _Exact | _LowRank]] = [
            (slice(k, k + 1), _LowRank(kernels[k], together)) for k in range(n_low)
        ]
        if n_low < n_kernels:
            self._parts.append((slice(n_low, None), _Exact(kernels[n_low:], together)))

    def left_out_residuals(self, targets: Floats) -> Floats:
        """Each row's residual with its subject left out: (n_members, n_train, n_targets)."""
        residuals = np.empty((self._count, *targets.shape), targets.dtype)
        by_kernel = residuals.reshape(-1, len(PENALTIES), *targets.shape)
        for own, part in self._parts:
            part.left_out_residuals(targets, by_kernel[own].reshape(-1, *targets.shape))
        return residuals

    def coefficients(self, targets: Floats) -> Floats:
        """Of the reference cases, then the intercept: (n_members, n_reference + 1, n_targets)."""
        return np.concatenate([part.coefficients(targets) for _, part in self._parts])

    def predictor(self, new: Floats) -> Predictor:
        """For new cases with these kernels. It is quicker than going through the coefficients."""
        parts = [part.predictor(new[own]) for own, part in self._parts]
        return parts[0] if len(parts) == 1 else lambda y: np.concatenate([f(y) for f in parts])


def _with_intercept(kernels: Floats) -> Floats:
    """New cases' kernels, once per member and with a column of ones."""
    ones = np.ones((*kernels.shape[:2], 1))
    return np.concatenate([kernels, ones], axis=2).repeat(len(PENALTIES), axis=0)


class _Exact:
    """Several kernels, each inverted at each penalty."""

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

    def left_out_residuals(self, targets: Floats, out: Floats) -> None:
        maps = self._residuals.reshape(-1, len(targets)).astype(targets.dtype, copy=False)
        np.matmul(maps, targets, out=out.reshape(len(maps), -1))

    def coefficients(self, targets: Floats) -> Floats:
        return _through(self._solution, targets)

    def predictor(self, new: Floats) -> Predictor:
        return partial(_through, _with_intercept(new) @ self._solution)


class _LowRank:
    """One kernel, by its principal axes.

    With fewer reference cases than rows this is Nyström's approximation; otherwise it is exact.
    """

    def __init__(self, kernel: Floats, together: Sequence[Ints]) -> None:
        self._axes, variances, self._to_axes = _spectrum(kernel)
        self._gains = 1 / (variances + np.array(PENALTIES)[:, None])
        self._blocks = []
        for rows in together:
            own = self._axes[rows]
            fitted = (own * self._gains[:, None, None]) @ own.mT + 1 / len(kernel)
            self._blocks.append((rows, np.eye(rows.shape[1]) - fitted))

    def left_out_residuals(self, targets: Floats, out: Floats) -> None:
        np.matmul(self._axes.astype(targets.dtype), -self._weights(targets), out=out)
        out += targets - targets.mean(axis=0)
        for rows, own in self._blocks:
            if len(rows) == len(targets):  # each row alone and in order, which needs no copy
                out /= own[..., 0].astype(out.dtype)
            else:
                out[:, rows] = _solve_blocks(own.astype(out.dtype), out[:, rows])

    def coefficients(self, targets: Floats) -> Floats:
        coefficients = self._to_axes @ self._weights(targets)
        coefficients[:, -1] += targets.mean(axis=0)
        return coefficients

    def predictor(self, new: Floats) -> Predictor:
        return partial(self._outputs, new[0] @ self._to_axes[:-1] + self._to_axes[-1])

    def _outputs(self, axes: Floats, targets: Floats) -> Floats:
        outputs = axes.astype(targets.dtype) @ self._weights(targets)
        outputs += targets.mean(axis=0)
        return outputs

    def _weights(self, targets: Floats) -> Floats:
        """Of each axis at each penalty: (n_penalties, rank, n_targets)."""
        along = self._axes.T.astype(targets.dtype) @ targets
        return np.asarray(self._gains[..., None].astype(targets.dtype) * along)


def _spectrum(kernel: Floats) -> tuple[Floats, Floats, Floats]:
    """Principal scores of the rows, their sums of squares, and the map from [kernel, 1] to them."""
    among = kernel[: kernel.shape[1]]
    spanning, whitening = _by_pivots(among) if len(among) == len(kernel) else _by_variance(among)
    mean = kernel.mean(axis=0)[spanning]
    features = (kernel.take(spanning, axis=1) - mean) @ whitening
    variances, rotation = np.linalg.eigh(features.T @ features)
    to_axes = np.zeros((len(among) + 1, len(variances)))
    to_axes[spanning] = whitening @ rotation
    to_axes[-1] = -mean @ to_axes[spanning]
    return features @ rotation, variances, to_axes


def _by_pivots(among: Floats) -> tuple[Ints, Floats]:
    """Cases that span the others, and their whitening, in time that falls with the rank."""
    factor, pivots, rank, _ = lapack.dpstrf(among, tol=1e-9 * among.diagonal().max())
    return pivots[:rank] - 1, np.linalg.inv(np.triu(factor[:rank, :rank]))


def _by_variance(among: Floats) -> tuple[Ints, Floats]:
    """All the cases, and their whitening along the axes that other rows can rely on."""
    values, vectors = np.linalg.eigh(among)
    # Below this, eigenvalues are rounding error of kernels formed in single precision.
    kept = values > 1e-7 * values[-1]
    return np.arange(len(among)), vectors[:, kept] / np.sqrt(values[kept])


def _through(maps: Floats, targets: Floats) -> Floats:
    """`maps @ targets` as one product, not one for each member."""
    outputs = maps.reshape(-1, len(targets)).astype(targets.dtype, copy=False) @ targets
    return outputs.reshape(*maps.shape[:2], -1)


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
    if subjects is None or len(np.unique(subjects)) in (1, n_rows):
        return [np.arange(n_rows)[:, None]]
    order = np.argsort(subjects, kind="stable")
    sizes = np.bincount(subjects)[subjects[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
