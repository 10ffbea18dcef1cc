"""95% intervals for how the model fitted on all the cases will do on new ones.

`trained_on` is the share of the cases that a fold trains on: 0 for an external cohort, whose
errors are trials of the final model itself.

Rows that belong together are worth fewer independent trials, or now and then more. Every interval
is that of independent rows, on their number divided by the `design_effect`.
"""

from math import sqrt

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from fewcase.core.arrays import Floats, Ints
from fewcase.core.design import Design, Grouping
from fewcase.core.result import Estimate, Z

DISCOUNT = 0.88
"""Cross-validated errors share training cases, so each case counts as this much of a trial."""
_AUC_DISCOUNT = 0.55  # ranks vary less than counts do, so the shared part weighs more
# Separation from chance grows as a power of the cases: at first as their root, then more slowly.
_STEEPEST, _USUAL, _STEEP_UP_TO = 0.5, 0.25, 20
_FEW_SUBJECTS = 10
_LEAST_FREEDOM = 2  # two sites would give t = 12.7, and an interval that says nothing
_PRIOR_FREEDOM = 2
_LEAST_EFFECT = 0.5


def effective_size(shares: Floats) -> float:
    """How many equal, independent trials match a mean with these weights (Kish's formula)."""
    return float(shares.sum() ** 2 / (shares**2).sum())


def design_effect(design: Design, values: Floats, pairs: Floats | None = None) -> float:
    """The factor by which dependent rows raise the variance of a mean of the class means.

    `values` are the rows' scores, NaN for a row that takes no part. For an AUC they are placement
    values, and `pairs` counts the comparisons behind each.
    """
    if design.independent:
        return 1.0
    used = ~np.isnan(values)
    labels = np.unique(design.labels[used], return_inverse=True)[1]
    weights = np.ones(len(labels)) if pairs is None else pairs[used]
    weights = weights / np.bincount(labels, weights)[labels]
    residuals = values[used] - np.bincount(labels, weights * values[used])[labels]

    def effect_of(level: Grouping) -> float:
        ids = np.unique(level.ids[used], return_inverse=True)[1]
        counted = level is design.counted
        # A subgroup that lies inside one site makes no claim about other sites.
        if ids.max() + 1 == len(ids) or not (counted or ids.any()):
            return 1.0
        shares = np.zeros((ids.max() + 1, labels.max() + 1))
        np.add.at(shares, (ids, labels), weights)
        rows = effective_size(weights)
        most = rows / effective_size(shares.sum(axis=1))  # each unit is one toss of a coin
        freedom = int(np.count_nonzero(shares, axis=0).min()) - 1
        if counted and not freedom:
            return most
        # An AUC pairs a subject's rows with those of others, so it loses pairs in every class.
        apart = counted and pairs is not None
        leverage = shares.sum(axis=1) if apart else shares.mean(axis=1)
        effect = _variance_ratio(weights * residuals, ids, leverage, freedom)
        if counted:
            # A handful of errors cannot show whether a subject's rows fail together.
            per_cell = rows / effective_size(shares.ravel())
            effect += (per_cell - 1) / (1 + residuals @ residuals) ** 2
        return min(effect, most)

    return max(effect_of(design.units), effect_of(design.counted))


def _variance_ratio(influence: Floats, ids: Ints, leverage: Floats, freedom: int) -> float:
    """The jackknife variance between units over that between rows, widened from z to t.

    This is Korn and Graubard's adjustment of the effective size for few clusters.
    """
    between_units = np.square(np.bincount(ids, influence) / np.maximum(1 - leverage, 1e-6)).sum()
    between_rows = influence @ influence
    ratio = between_units / between_rows if between_rows > 1e-20 else 1.0
    freedom = max(freedom, _LEAST_FREEDOM)
    # Few units often agree by luck, so a ratio below 1 is drawn towards it.
    moderated = (freedom * ratio + _PRIOR_FREEDOM) / (freedom + _PRIOR_FREEDOM)
    return float(max(ratio, moderated, _LEAST_EFFECT) * (stdtrit(freedom, 0.975) / Z) ** 2)


def effective_trials(design: Design, values: Floats) -> float:
    """How many independent trials the mean of the class means of the rows' `values` is worth."""
    labels = design.labels[~np.isnan(values)]
    return effective_size(1 / np.bincount(labels)[labels]) / design_effect(design, values)


def balanced_interval(
    accuracy: float, design: Design, correct: Floats, trained_on: float = 1.0
) -> Estimate:
    """For a balanced accuracy, or the recall of one class.

    `correct` is the share of times that each row was right, or NaN if the row takes no part.
    """
    size = effective_trials(design, correct)
    return accuracy_interval(accuracy, size, 1 / design.n_classes, trained_on)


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


def ranking_interval(
    value: float, design: Design, placements: Floats, pairs: Floats, trained_on: float
) -> Estimate:
    """For an AUC, from each row's placement value and number of pairs; NaN if never held out."""
    tested = ~np.isnan(pairs)
    sizes = np.bincount(design.labels[tested]) / design_effect(design, placements, pairs)
    unit = min(design.units, design.counted, key=lambda level: level.count)
    rows = unit.rows_per_class(design.labels, design.n_classes, tested)
    sizes = np.maximum(sizes, [effective_size(column) for column in rows.T])
    few = design.counted.repeats and design.counted.count <= _FEW_SUBJECTS
    return auc_interval(value, sizes, trained_on, _STEEPEST if few else _USUAL)


def auc_interval(
    value: float, sizes: Floats, trained_on: float, steepness: float = _USUAL
) -> Estimate:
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
    return _allow_for_learning(interval, 0.5, trained_on**steepness) if trained_on else interval


def _allow_for_learning(interval: Estimate, chance: float, reached: float) -> Estimate:
    """Raise the upper end, since a fold has `reached` only a share of the final separation."""
    floor = ndtri(chance)
    if interval.high <= chance:
        return interval
    high = ndtr(floor + (ndtri(interval.high) - floor) / reached)
    return Estimate(interval.value, interval.low, max(float(high), interval.high))
