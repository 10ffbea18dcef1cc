"""From scores to probabilities for equally common classes, without changing which class wins."""

import numpy as np

from fewcase.arrays import Floats, Ints

_LOG_SLOPES = np.linspace(-4.0, 3.5, 64)
_PRIOR_SPREAD = 0.7


def softmax(logits: Floats, axis: int = -1) -> Floats:
    """Without the checks of SciPy's, which cost more than the work on a small fold."""
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis=axis, keepdims=True))


def calibrated_slope(scores: Floats, labels: Ints, independent: float) -> float:
    """The factor t for which softmax(t * scores) fits the labels, each class counting equally.

    `scores`, shape (n_cases, n_classes), are left-out estimates of class membership, and
    `independent` is the number of subjects per row. Targets are smoothed as Platt's are. The
    result is a posterior mean of log t, which stays positive and finite however few the cases.
    """
    n_classes = scores.shape[1]
    sizes = np.bincount(labels, minlength=n_classes) * independent
    balanced_size = n_classes / (1 / sizes).sum()
    weights = independent * balanced_size / sizes[labels]
    doubt = 1 / (balanced_size + 2)
    own = scores[np.arange(len(labels)), labels]
    others = (scores.sum(axis=1) - own) / (n_classes - 1)
    best = scores.max(axis=1)
    # Near equal probabilities, a slope of n_classes leaves the scores as they are.
    slopes = 2 * n_classes * np.exp(_LOG_SLOPES)
    totals = np.exp(np.multiply.outer(slopes, scores.T - best)).sum(axis=1)
    fit = slopes * (weights @ (own + doubt * (others - own) - best)) - np.log(totals) @ weights
    posterior = softmax(fit - 0.5 * (_LOG_SLOPES / _PRIOR_SPREAD) ** 2)
    return float(2 * n_classes * np.exp(posterior @ _LOG_SLOPES))
