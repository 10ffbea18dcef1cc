"""The blend's compiled loops. Ranks are 16-bit integers, so that they vectorise widely."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fewcase.arrays import Bools, Floats, Ints
from fewcase.models.scaling import ROUNDING


@njit(cache=True, nogil=True)
def standing(cases: NDArray[Any], others: NDArray[Any]) -> Ints:
    """For each case and feature, how many of `others` lie below it minus how many lie above."""
    counts = np.zeros(cases.shape, dtype=np.int16)
    for i in range(cases.shape[0]):
        own, tally = cases[i], counts[i]
        for other in range(others.shape[0]):
            theirs = others[other]
            for j in range(len(own)):
                sign = np.int16(np.int16(own[j] > theirs[j]) - np.int16(own[j] < theirs[j]))
                tally[j] = np.int16(tally[j] + sign)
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
        gain[j] = 1 / spread if spread > ROUNDING * abs(origin[j]) else 0.0
    mean = origin + shift
    for i in range(len(block)):
        for j in range(width):
            z[i, j] = min(max((block[i, j] - mean[j]) * gain[j], -limit), limit)
    return gain > 0
