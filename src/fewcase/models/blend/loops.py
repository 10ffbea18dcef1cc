"""The blend's compiled loops. Ranks are 16-bit integers, so that they vectorise widely."""

import math

import numpy as np
from numba import njit

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.steps.scaling import LARGEST, ROUNDING, SMALLEST


def centred_ranks(cases: Floats, n_reference: int) -> Ints:
    """For each case and feature, how many of the first cases lie below it minus how many above."""
    features = np.ascontiguousarray(cases.T)
    return np.ascontiguousarray(_count_along(features, features.argsort(axis=1), n_reference).T)


@njit(cache=True, nogil=True)
def _count_along(features: Floats, orders: Ints, n_reference: int) -> Ints:
    counts, n = np.zeros(features.shape, dtype=np.int16), features.shape[1]
    for j in range(len(features)):
        for way in (1, -1):
            passed, beyond, last = 0, 0, np.nan
            for k in range(n):
                i = np.uint64(orders[j, k if way > 0 else n - 1 - k])
                beyond = beyond if features[j, i] == last else passed
                counts[j, i] += way * beyond
                passed, last = passed + int(np.int64(i) < n_reference), features[j, i]
    return counts


@njit(cache=True, nogil=True)
def compare_with(ranks: Ints, others: Ints) -> Ints:
    """What `others` add to each centred rank. For a few, this is far quicker than sorting."""
    counts = np.zeros(ranks.shape, dtype=np.int16)
    for i in range(len(ranks)):
        for other in range(len(others)):
            for j in range(ranks.shape[1]):
                # Clamping gives the sign three times as fast as comparing does.
                gap = np.int16(ranks[i, j] - others[other, j])
                counts[i, j] = np.int16(counts[i, j] + min(max(gap, np.int16(-1)), np.int16(1)))
    return counts


@njit(cache=True, nogil=True)
def add_city_block(ranks: Ints, distances: Floats) -> None:
    """Add to `distances`, shape (n, m), those from each row of `ranks` to its first m rows."""
    m = distances.shape[1]
    for i in range(ranks.shape[0]):
        for other in range(min(i, m)):
            total = np.int32(0)
            for j in range(ranks.shape[1]):
                gap = np.int16(ranks[i, j] - ranks[other, j])
                total = np.int32(total + max(gap, np.int16(-gap)))
            distances[i, other] += total
            if i < m:
                distances[other, i] += total


@njit(cache=True, nogil=True)
def clipped_scores(block: Floats, n_reference: int, limit: float, z: Floats) -> Bools:
    """Write to `z` what `Scaling` of the first rows gives, clipped. Returns which features vary.

    One loop in the cache is five times faster than the same steps in NumPy.
    """
    width = block.shape[1]
    origin, shift, gain = block[0].astype(np.float64), np.zeros(width), np.zeros(width)
    for i in range(n_reference):
        for j in range(width):
            shift[j] += block[i, j] - origin[j]
    shift /= n_reference
    for i in range(n_reference):
        for j in range(width):
            gain[j] += (block[i, j] - origin[j] - shift[j]) ** 2
    for j in range(width):
        spread = np.sqrt(gain[j] / n_reference)
        if not SMALLEST < spread < LARGEST:
            spread = _wide_spread(block[:n_reference, j], origin[j] + shift[j])
        gain[j] = 1 / spread if spread > ROUNDING * abs(origin[j]) else 0.0
    mean = origin + shift
    for i in range(len(block)):
        for j in range(width):
            z[i, j] = min(max((block[i, j] - mean[j]) * gain[j], -limit), limit)
    return gain > 0


@njit(cache=True, nogil=True)
def _wide_spread(values: Floats, mean: float) -> float:
    """A standard deviation that squares nothing, for units so large or small that it matters."""
    total = 0.0
    for value in values:
        if value != mean:
            total = math.hypot(total, value - mean)
    return total / math.sqrt(len(values))
