"""The family of curves that a forecast is drawn from.

A curve is written in *separation*, the normal quantile of the balanced accuracy less that of
chance. At r times the size where it has separation s, it has

    s √((1 + k) / (1 + k r⁻ᶜ)).

With c = 1 this is the expected accuracy of a linear rule on two Gaussian classes. Real curves are
slower, so c is free. A separation of 0 stays 0: where there is no signal, cases buy nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr, ndtri

from fewcase.core.arrays import Floats
from fewcase.core.result import Estimate, Z

_SLOWEST, _FASTEST = 0.35, 1.3  # bounds on c
_NEARLY_PERFECT = 0.995  # no pilot can rule out perfection and allow this


def to_separation(accuracy: ArrayLike, chance: ArrayLike) -> Floats:
    return np.asarray(ndtri(accuracy) - ndtri(chance))


def to_accuracy(separation: ArrayLike, chance: ArrayLike) -> Floats:
    return np.asarray(ndtr(separation + ndtri(chance)))


def separation_at(parameters: Floats, ratio: ArrayLike) -> Floats:
    """The last axis of `parameters` holds s, ln k, the logit of c, and ln k for r below 1."""
    level, room, rate, room_below = np.moveaxis(parameters, -1, 0)
    above = np.greater(ratio, 1)
    k = np.where(above, np.exp(room), np.exp(room_below))
    c = np.where(above, _SLOWEST + (_FASTEST - _SLOWEST) * expit(rate), 1.0)
    growth = np.sqrt((1 + k) / (1 + k * np.power(ratio, -c)))
    return np.asarray(level * np.where(level > 0, growth, 1.0))


@dataclass(frozen=True)
class ForecastBand:
    """Three rising curves: the 2.5%, 50% and 97.5% points of the accuracy at each size."""

    parameters: Floats
    """Shape (3, 4); see `separation_at`."""
    anchor: float
    """The size at which r = 1."""
    chance: float

    @classmethod
    def of(cls, parameters: Floats, anchor: float, chance: float, signal: bool) -> "ForecastBand":
        """Without a `signal` that stands out from chance, the band keeps chance at every size."""
        parameters = parameters.copy()
        if not signal:
            parameters[0, 0] = min(parameters[0, 0], 0.0)
        return cls(parameters, anchor, chance)

    def separations(self, sizes: ArrayLike) -> Floats:
        """Shape (3, n_sizes)."""
        low, middle, high = separation_at(self.parameters[:, None], np.ravel(sizes) / self.anchor)
        return np.stack([np.minimum(low, middle), middle, np.maximum(high, middle)])

    def accuracies(self, sizes: ArrayLike) -> Floats:
        """Shape (3, n_sizes). None is below chance."""
        separations = self.separations(sizes)
        found = np.where(separations > 0, to_accuracy(separations, self.chance), self.chance)
        found[2, found[2] > _NEARLY_PERFECT] = 1.0
        return found

    def at(self, size: float) -> Estimate:
        low, middle, high = self.accuracies(size)[:, 0].tolist()
        return Estimate(middle, low, high)

    def probability(self, accuracy: float, size: float) -> float:
        """That this size reaches `accuracy`, taking each half of the band for half a normal."""
        low, middle, high = self.separations(size)[:, 0]
        goal = to_separation(accuracy, self.chance)
        half = max(high - middle if goal > middle else middle - low, 1e-9)
        return float(ndtr(Z * (middle - goal) / half))
