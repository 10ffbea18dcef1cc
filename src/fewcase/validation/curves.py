"""The ROC and calibration curves of cross-validated predictions."""

import numpy as np

from fewcase.arrays import Floats
from fewcase.validation.predictions import Predictions


def roc_points(predictions: Predictions, k: int) -> tuple[Floats, Floats]:
    """False and true positive rates of class k against the rest, at every threshold."""
    scores = predictions.scores[predictions.tested, k]
    own = predictions.labels[predictions.tested] == k
    _, level = np.unique(-scores, return_inverse=True)
    false, true = (np.append(0, np.bincount(level, side).cumsum()) for side in (~own, own))
    return false / false[-1], true / true[-1]


def calibration_points(predictions: Predictions, k: int) -> tuple[Floats, Floats]:
    """Mean probability and observed share of class k by quantile, counting classes equally."""
    labels = predictions.labels[predictions.tested]
    probabilities = predictions.scores[predictions.tested, k]
    weights = 1 / np.bincount(labels)[labels]
    n_bins = int(np.clip(len(labels) // 20, 4, 10))
    cuts = np.arange(1, n_bins) / n_bins
    edges = np.quantile(probabilities, cuts, weights=weights, method="inverted_cdf")
    bins = np.searchsorted(edges, probabilities)
    mass = np.bincount(bins, weights)
    said, seen = (np.bincount(bins, weights * x)[mass > 0] for x in (probabilities, labels == k))
    return said / mass[mass > 0], seen / mass[mass > 0]
