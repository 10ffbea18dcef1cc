"""From scores to probabilities for equally common classes, without changing which class wins."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import softmax
from fewcase.core.errors import InputError
from fewcase.core.options import Prevalence
from fewcase.core.wording import listed

_LOG_SLOPES = np.linspace(-4.0, 3.5, 64)
_PRIOR_SPREAD = 0.7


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


def checked_priors(priors: ArrayLike | None, n_classes: int) -> Floats:
    """Each class's share of the population, in the order of the classes; equal if None."""
    if priors is None:
        return np.full(n_classes, 1 / n_classes)
    shares = np.asarray(priors, dtype=np.float64)
    if shares.shape != (n_classes,) or not (shares > 0).all() or abs(shares.sum() - 1) > 1e-3:
        raise InputError(
            f"Give {n_classes} positive shares that add up to 1, one for each class; "
            f"got {shares.tolist()}."
        )
    return np.asarray(shares / shares.sum())


def with_priors(probabilities: Floats, priors: Floats) -> Floats:
    """Bayes' rule along the last axis, for probabilities that assume equal classes."""
    weighted = probabilities * priors
    return np.asarray(weighted / weighted.sum(axis=-1, keepdims=True))


def weighting(priors: ArrayLike | None) -> str:
    """For a model's description."""
    if priors is None:
        return "with the classes weighted equally"
    return f"with class priors of {', '.join(f'{share:g}' for share in np.ravel(priors))}"


def class_shares(prevalence: Prevalence, names: Sequence[str]) -> Floats | None:
    """Each class's share, from the positive class's or from one share per class."""
    if prevalence is None:
        return None
    if isinstance(prevalence, Real) and len(names) == 2:
        share = float(prevalence)
        if not 0 < share < 1:
            raise InputError(f"The prevalence must lie between 0 and 1, such as 0.1; got {share}.")
        return np.array([1 - share, share])
    if not isinstance(prevalence, Mapping) or {str(name) for name in prevalence} != set(names):
        raise InputError(
            f"Give the prevalence of each of the classes {listed(names)}, as in A=0.7,B=0.2,C=0.1."
        )
    by_name = {str(name): share for name, share in prevalence.items()}
    return checked_priors([by_name[name] for name in names], len(names))
