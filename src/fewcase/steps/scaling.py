"""Standardising features on training cases, whatever their units and offsets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.core.stored import Stored

# Spread below this fraction of a feature's size is rounding error, such as 0.1 + 0.2 against 0.3.
ROUNDING = 4 * np.finfo(np.float64).eps
SMALLEST, LARGEST = 1e-140, 1e140
"""Beyond these, the squares in a spread lose digits or overflow unless they are scaled first."""


@dataclass(frozen=True)
class Scaling(Stored):
    """z = (x - mean) * gain, with a gain of 0 for a feature that is constant in training."""

    mean: Floats
    gain: Floats

    @classmethod
    def of(cls, train: Floats) -> Self:
        # Measuring from the first case keeps a constant feature exactly constant.
        origin = train[0].astype(np.float64)
        centred = train - origin
        shift = centred.mean(axis=0)
        centred -= shift
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(train))
        if len(odd := np.flatnonzero(~((spread > SMALLEST) & (spread < LARGEST)))):
            size = np.abs(centred[:, odd]).max(axis=0)
            spread[odd] = size * (centred[:, odd] / np.where(size > 0, size, 1)).std(axis=0)
        varies = spread > ROUNDING * np.abs(origin)
        return cls(origin + shift, np.divide(1.0, spread, out=np.zeros_like(spread), where=varies))

    def __call__(self, X: Floats) -> Floats:
        scaled = X - self.mean
        scaled *= self.gain
        return scaled
