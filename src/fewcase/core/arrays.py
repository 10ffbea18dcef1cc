"""Names for array types, and working through an array a part at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def batches(length: int, size: int) -> list[slice]:
    """Consecutive slices of `size`, or of one if that is less. The last may be shorter."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, length, size)]
