"""Weighing the hypotheses about a case by the errors of their models (eq. 13)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.arrays import Bools, Floats, Ints
from fewcase.models.pairwise import ROUNDING, best_class

_TIE = 1e-12


def error_statistic(scores: Floats, labels: Ints, denominator: str) -> Floats:
    """The share of errors in the region of each class, summed over the regions; 0/0 is 0.

    `scores` has shape (n_classes, n_labellings, n_cases). With the denominator "band", a region
    reaches only from the boundary to its worst error.
    """
    predicted = best_class(scores)
    wrong = predicted != labels
    statistic = np.zeros(len(labels))
    for k, confidence in enumerate(scores):
        region = predicted == k
        errors = region & wrong
        if denominator == "band":
            worst = np.where(errors, confidence, -np.inf).max(axis=1, keepdims=True)
            region &= confidence <= worst + ROUNDING
        statistic += _count(errors) / np.maximum(_count(region), 1)
    return statistic


def _count(marks: Bools) -> Ints:
    # Several times faster than summing booleans along short rows.
    smallest = np.min_scalar_type(marks.shape[1])
    return np.asarray(np.einsum("ij->i", marks.view(np.uint8), dtype=smallest))


@dataclass(frozen=True)
class Hypotheses:
    """What each hypothesis makes of each held-out case under each labelling."""

    statistic: Floats
    """Shape (n_hypotheses, n_labellings, n_test)."""
    scores: Floats
    """The case's own scores, shape (n_classes, n_hypotheses, n_labellings, n_test)."""

    @classmethod
    def empty(cls, n_classes: int, n_labellings: int, n_test: int) -> Self:
        shape = (n_classes, n_labellings, n_test)
        return cls(np.empty(shape), np.empty((n_classes, *shape)))

    @property
    def winner(self) -> Ints:
        return np.asarray(self.statistic.argmin(axis=0))

    @property
    def winning_scores(self) -> Floats:
        return np.take_along_axis(self.scores, self.winner[None, None], axis=1)[:, 0]

    @property
    def tied(self) -> Bools:
        return np.asarray((self.statistic < self.statistic.min(axis=0) + _TIE).sum(axis=0) > 1)

    @property
    def separable(self) -> Bools:
        """Tied because several hypotheses' models make no error at all."""
        return np.asarray((self.statistic == 0).sum(axis=0) > 1)

    @property
    def relevant(self) -> Bools:
        """The hypotheses' models disagree about the case."""
        predicted = best_class(self.scores)
        return np.asarray((predicted != predicted[0]).any(axis=0))
