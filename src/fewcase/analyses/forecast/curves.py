"""The family of curves that a forecast is drawn from.

A curve is written in *separation*, the normal quantile of the balanced accuracy less that of
chance. At r times the size where it has separation s, it has

    s √((1 + k) / (1 + k r⁻ᶜ)).

With c = 1 this is the expected accuracy of a linear rule on two Gaussian classes. Real curves are
slower, so c is free. A separation of 0 stays 0: where there is no signal, cases buy nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr, ndtri

from fewcase.core.arrays import Floats
from fewcase.core.result import Estimate, Z
from fewcase.validation.summary import Evaluation

_SLOWEST, _FASTEST = 0.35, 1.3  # bounds on c
_NEARLY_PERFECT = 0.995  # no pilot can rule out perfection and allow this
_CREDIT_FROM = 0.6
"""The share of its own margin by which a score must pass chance to earn any credit."""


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


def earned_credit(score: Estimate, chance: float) -> float:
    """From 0 for a score near chance, to 1 for one whose interval lies above it."""
    margins = (score.value - chance) / max(score.value - score.low, 1e-9)
    return float(np.clip((margins - _CREDIT_FROM) / (1 - _CREDIT_FROM), 0, 1))


@dataclass(frozen=True)
class ForecastBand:
    """Three rising curves: the 2.5%, 50% and 97.5% points of the accuracy at each size."""

    parameters: Floats
    """Shape (3, 4); see `separation_at`."""
    anchor: float
    """The size at which r = 1."""
    chance: float
    credit: float = 1.0
    """The share of the middle curve's separation that is reported."""

    @classmethod
    def within_evidence(
        cls, parameters: Floats, anchor: float, size: int, evaluation: Evaluation
    ) -> "ForecastBand":
        """The rule's curves, held to what was measured in a pilot of this `size`.

        These bounds do not depend on the rule, so they hold in a design that it never saw.
        """
        parameters, chance = parameters.copy(), 1 / len(evaluation.classes)
        score = evaluation.balanced_accuracy
        low, high = to_separation(np.clip([score.low, score.high], 1e-9, 1 - 1e-9), chance)
        now = float(separation_at(parameters[1], size / anchor))
        if now > max(high, 0):
            parameters[1, 0] *= max(high, 0) / now
        if evaluation.verdict != "beats-chance":
            parameters[0, 0] = min(parameters[0, 0], 0.0)
        if not evaluation.grouped:
            return cls(parameters, anchor, chance)
        # The rule has seen only independent rows. For others, the band holds the study's interval,
        # its lower edge promises no gain, and a score near chance is taken for chance.
        parameters[0, :2] = min(parameters[0, 0], low), -np.inf
        parameters[2, 0] = max(parameters[2, 0], high)
        return cls(parameters, anchor, chance, earned_credit(score, chance))

    @property
    def credited(self) -> "ForecastBand":
        """With the rule's own middle curve, which says how much the pilot leaves possible."""
        return replace(self, credit=1.0)

    def separations(self, sizes: ArrayLike) -> Floats:
        """Shape (3, n_sizes)."""
        low, middle, high = separation_at(self.parameters[:, None], np.ravel(sizes) / self.anchor)
        reported = np.minimum(self.credit * middle, middle)
        return np.stack([np.minimum(low, reported), reported, np.maximum(high, middle)])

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
        low, middle, high = self.credited.separations(size)[:, 0]
        goal = to_separation(accuracy, self.chance)
        half = max(high - middle if goal > middle else middle - low, 1e-9)
        return float(ndtr(Z * (middle - goal) / half))
