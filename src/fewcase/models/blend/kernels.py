"""The four ways in which the blend measures how alike two cases are. None looks at a label."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from weakref import WeakValueDictionary, finalize

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.models.blend.fitted import BLOCK, CLIP
from fewcase.models.blend.loops import add_city_block, centred_ranks, clipped_scores, compare_with

_WORTH_SHARING = 2**22
_orders_in_use: WeakValueDictionary[int, Ints] = WeakValueDictionary()
_ordering = Lock()

Keep = Callable[[slice, Floats, Ints], None]
"""Is shown each block of columns, with its clipped z-scores and its centred ranks."""


@dataclass(frozen=True)
class Kernels:
    values: Floats
    """Shape (4, n_rows, n_reference), each divided by its variance among the reference cases."""
    bandwidths: Floats
    variances: Floats


def blend_kernels(
    X: Floats, rows: Ints, n_reference: int, order: Ints | None = None, keep: Keep | None = None
) -> Kernels:
    """Kernels from `X[rows]` to the first `n_reference` of them.

    They are linear on clipped z-scores and on ranks, then Gaussian on the z-scores and Laplace on
    the ranks. Scales, ranks and bandwidths come from the reference cases alone. `order`, from
    `table_order(X)`, changes nothing but the speed.
    """
    kernels = np.zeros((4, len(rows), n_reference))
    linear, rank_linear, gaussian, laplace = kernels
    squares = np.zeros(len(rows))
    # Rounding averages out over many features, and single precision is twice as fast.
    precision = np.float32 if X.shape[1] > BLOCK else np.float64
    for columns in batches(X.shape[1], BLOCK):
        block = _floats(X[rows, columns])
        z = np.empty(block.shape, dtype=precision)
        varies = clipped_scores(block, n_reference, CLIP, z)
        linear += _products(z, n_reference)
        squares += np.einsum("ij,ij->i", z, z)

        if order is None:
            ranks = centred_ranks(block, n_reference)
        else:
            ranks = _ranks_by_removal(order[:, columns], rows, n_reference)
        ranks *= varies
        if keep:
            keep(columns, z, ranks)
        z[:] = ranks
        rank_linear += _products(z, n_reference)
        add_city_block(ranks, laplace)

    gaussian[:] = np.maximum(squares[:, None] + squares[:n_reference] - 2 * linear, 0)
    bandwidths = np.array([each[:n_reference].mean() or 1.0 for each in (gaussian, laplace)])
    kernels[2:] /= -bandwidths[:, None, None]
    np.exp(kernels[2:], out=kernels[2:])
    among = kernels[:, :n_reference]
    variances = np.array([(each.trace() / n_reference - each.mean()) or 1.0 for each in among])
    kernels /= variances[:, None, None]
    return Kernels(kernels, bandwidths, variances)


def table_order(X: Floats) -> Ints:
    """The centred ranks in the whole table, from which each fold's follow exactly.

    Threads that work on one table at the same time share it, or memory would grow with the jobs.
    """
    if X.size < _WORTH_SHARING:
        return _table_order(X)
    with _ordering:
        order = _orders_in_use.get(id(X))
        if order is None:
            order = _table_order(X)
            _orders_in_use[id(X)] = order
        # Holding the order holds the table too, so that its id is not given to another.
        finalize(order, id, X)
        return order


def joined_order(order: Ints, X: Floats, case: Floats) -> Ints:
    """The order of `X` with one more case below it, from that of `X` alone."""
    signs = np.greater(X, case).view(np.int8) - np.less(X, case).view(np.int8)
    return np.vstack([order + signs, -signs.sum(axis=0, dtype=np.int16)])


def _table_order(X: Floats) -> Ints:
    order = np.empty(X.shape, dtype=np.int16)
    for columns in batches(X.shape[1], BLOCK):
        order[:, columns] = centred_ranks(_floats(X[:, columns]), len(X))
    return order


def _ranks_by_removal(order: Ints, rows: Ints, n_reference: int) -> Ints:
    """Take the few other cases out of the count, instead of counting the many reference cases."""
    ranks = np.ascontiguousarray(order[rows])
    if 2 * n_reference < len(order):
        return np.asarray(compare_with(ranks, ranks[:n_reference]))
    others = np.ones(len(order), dtype=bool)
    others[rows[:n_reference]] = False
    ranks -= compare_with(ranks, np.ascontiguousarray(order[others]))
    return ranks


def _floats(block: Floats) -> Floats:
    return np.ascontiguousarray(block, np.float32 if block.dtype == np.float32 else np.float64)


def _products(z: Floats, n_reference: int) -> Floats:
    """BLAS halves the work for a matrix times its own transpose, which pays for a few more rows."""
    if len(z) < 1.3 * n_reference:
        return (z @ z.T)[:, :n_reference]
    reference = z[:n_reference]
    return np.vstack([reference @ reference.T, z[n_reference:] @ reference.T])
