"""The four ways in which the blend measures how alike two cases are. None looks at a label."""

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.rank_loops import add_city_block, standing
from fewcase.models.scaling import Scaling

_CLIP = 3.0  # standard deviations: one wild value must not decide a distance
_BLOCK = 1024  # features at a time, to stay in the cache


def blend_kernels(X: Floats, rows: Ints, n_reference: int, order: Ints | None = None) -> Floats:
    """Kernels from `X[rows]` to the first `n_reference` of them: shape (4, n_rows, n_reference).

    They are linear and Gaussian on clipped z-scores, then linear and Laplace on ranks. Scales,
    ranks and bandwidths come from the reference cases alone. `order`, from `table_order(X)`,
    changes nothing but the speed.
    """
    kernels = np.zeros((4, len(rows), n_reference))
    linear, gaussian, rank_linear, laplace = kernels
    squares = np.zeros(len(rows))
    # Rounding averages out over many features, and single precision is twice as fast.
    precision = np.float32 if X.shape[1] > _BLOCK else np.float64
    for start in range(0, X.shape[1], _BLOCK):
        columns = slice(start, start + _BLOCK)
        block = np.ascontiguousarray(X[rows, columns], dtype=np.float64)
        scaling = Scaling.of(block[:n_reference])
        z = np.empty(block.shape, dtype=precision)
        np.clip(scaling(block), -_CLIP, _CLIP, out=z)
        linear += z @ z[:n_reference].T
        squares += np.einsum("ij,ij->i", z, z)

        if order is None:
            ranks = standing(block, block[:n_reference])
        else:
            ranks = _standing_by_removal(order[:, columns], rows, n_reference)
        ranks *= scaling.gain > 0
        z[:] = ranks
        rank_linear += z @ z[:n_reference].T
        add_city_block(ranks, laplace)

    gaussian[:] = np.maximum(squares[:, None] + squares[:n_reference] - 2 * linear, 0)
    for distances in (gaussian, laplace):
        distances /= -(distances[:n_reference].mean() or 1.0)
        np.exp(distances, out=distances)
    for kernel in kernels:
        among = kernel[:n_reference]
        kernel /= (among.trace() / n_reference - among.mean()) or 1.0
    return kernels


def table_order(X: Floats) -> Ints:
    """Every case's standing in the whole table, from which each fold's follows exactly."""
    order = np.empty(X.shape, dtype=np.int16)
    for start in range(0, X.shape[1], _BLOCK):
        block = np.ascontiguousarray(X[:, start : start + _BLOCK], dtype=np.float64)
        order[:, start : start + _BLOCK] = standing(block, block)
    return order


def _standing_by_removal(order: Ints, rows: Ints, n_reference: int) -> Ints:
    """Take the few other cases out of the count, instead of counting the many reference cases."""
    ranks = np.ascontiguousarray(order[rows])
    others = np.ones(len(order), dtype=bool)
    others[rows[:n_reference]] = False
    ranks -= standing(ranks, np.ascontiguousarray(order[others]))
    return ranks
