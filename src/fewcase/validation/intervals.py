"""95% intervals for how the model fitted on all the cases will do on new ones.

`trained_on` is the share of the cases that a fold trains on: 0 for an external cohort, whose
errors are independent trials of the final model itself.
"""

from math import sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from fewcase.core.arrays import Bools, Floats
from fewcase.core.design import Design
from fewcase.core.result import Estimate, Z

DISCOUNT = 0.88
"""Cross-validated errors share training cases, so each case counts as this much of a trial."""
_AUC_DISCOUNT = 0.55  # ranks vary less than counts do, so the shared part weighs more
# Separation from chance grows as a power of the cases: at first as their root, then more slowly.
_STEEPEST, _USUAL, _STEEP_UP_TO = 0.5, 0.25, 20


def effective_size(shares: Floats) -> float:
    """How many equal, independent trials match a mean with these weights (Kish's formula)."""
    return float(shares.sum() ** 2 / (shares**2).sum())


def effective_trials(design: Design, cases: Bools | None = None) -> float:
    """How many independent trials a balanced accuracy on these cases, or on all, is worth."""
    rows = design.counted.rows_per_class(design.labels, design.n_classes, cases)
    return effective_size((rows / rows.sum(axis=0)).sum(axis=1))


def balanced_interval(
    accuracy: float, design: Design, cases: Bools, trained_on: float = 1.0
) -> Estimate:
    """For a balanced accuracy that was measured on these cases."""
    return accuracy_interval(
        accuracy, effective_trials(design, cases), 1 / design.n_classes, trained_on
    )


def wilson(value: float, size: float) -> Estimate:
    """The score interval for a proportion."""
    pull = Z**2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = sqrt(pull * max(value * (1 - value), 0) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0.0), value), max(min(centre + half, 1.0), value))


def accuracy_interval(value: float, size: float, chance: float, trained_on: float) -> Estimate:
    """For a proportion among `size` cases."""
    if not trained_on:
        return wilson(value, size)
    steepness = min(max(_STEEPEST * _STEEP_UP_TO / size, _USUAL), _STEEPEST)
    return _allow_for_learning(wilson(value, DISCOUNT * size), chance, trained_on**steepness)


def auc_interval(value: float, sizes: Floats, trained_on: float) -> Estimate:
    """Newcombe's score interval on Hanley and McNeil's variance, for classes of these sizes."""
    n_classes = len(sizes)
    sizes = _AUC_DISCOUNT * sizes if trained_on else sizes
    candidates = np.linspace(0, 1, 2001)
    overlap = (1 - candidates) / (2 - candidates) + candidates / (1 + candidates)
    per_case = (1 / sizes).sum() * 2 / n_classes**2
    per_pair = (1 / np.outer(sizes, sizes))[np.triu_indices(n_classes, 1)].mean()
    variance = candidates * (1 - candidates) * (overlap * per_case + (1 - overlap) * per_pair)
    inside = np.append(candidates[(candidates - value) ** 2 <= Z**2 * variance], value)
    interval = Estimate(value, float(inside.min()), float(inside.max()))
    return _allow_for_learning(interval, 0.5, trained_on**_USUAL) if trained_on else interval


def _allow_for_learning(interval: Estimate, chance: float, reached: float) -> Estimate:
    """Raise the upper end, since a fold has `reached` only a share of the final separation."""
    floor = ndtri(chance)
    if interval.high <= chance:
        return interval
    high = ndtr(floor + (ndtri(interval.high) - floor) / reached)
    return Estimate(interval.value, interval.low, max(float(high), interval.high))
