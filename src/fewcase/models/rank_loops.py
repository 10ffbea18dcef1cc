"""Compiled loops over pairs of cases, in 16-bit integers so that they vectorise widely."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fewcase.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def standing(cases: NDArray[Any], others: NDArray[Any]) -> Ints:
    """For each case and feature, how many of `others` lie below it minus how many lie above."""
    counts = np.zeros(cases.shape, dtype=np.int16)
    for i in range(cases.shape[0]):
        for other in range(others.shape[0]):
            for j in range(cases.shape[1]):
                counts[i, j] += (cases[i, j] > others[other, j]) - (cases[i, j] < others[other, j])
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
