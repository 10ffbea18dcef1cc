"""Converting probabilities from equally common classes to others."""

import numpy as np
from numpy.typing import ArrayLike

from fewcase.arrays import Floats
from fewcase.errors import InputError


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
