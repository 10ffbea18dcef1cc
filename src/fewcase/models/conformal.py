"""Prediction sets that hold the true class with a guaranteed probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fewcase.arrays import Bools, Floats, Ints
from fewcase.models.conformity import (
    FULL_LIMIT,
    Full,
    Split,
    ranking,
)
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.interface import Decision, Fold, PreparedFold, stack_decisions
from fewcase.seeds import Seed, generator


class ConformalClassifier(TwoStepClassifier):
    """Class-conditional conformal prediction around the default model.

    A new case joins the training cases under each label k in turn. Its p-value is the share of
    class k, itself included, whose leave-one-out margin is no larger than its own. If it is
    exchangeable with the training cases of its class, the set {k : p_k > alpha} holds that class
    with probability at least 1 - alpha. `predict` gives the class with the largest p-value.

    With `groups`, the guarantee is for a new subject, and one random row stands for each subject.

    Parameters
    ----------
    alpha : the share of each class that the sets may miss.
    full_limit : the most subjects for which the model is refitted for every new case. With more,
        or where subjects have several labels, it is fitted once, to about two thirds of them, and
        the rest are ranked against (split conformal prediction). The guarantee is the same.
    random_state : chooses the rows that stand for subjects, and any split.

    Attributes
    ----------
    calibration_sizes_ : the subjects ranked against in each class. A class with fewer than
        1 / alpha - 1 is in every set.
    """

    batched: ClassVar[bool] = False
    probabilistic: ClassVar[bool] = False

    def __init__(
        self, alpha: float = 0.1, full_limit: int = FULL_LIMIT, random_state: Seed = 0
    ) -> None:
        self.alpha = alpha
        self.full_limit = full_limit
        self.random_state = random_state

    def p_values(self, X: ArrayLike) -> Floats:
        """The p-value of each class for each case, shape (n_cases, n_classes)."""
        cases = self._new_cases(X)
        return self.ranking_(cases)[0]

    def predict_set(self, X: ArrayLike) -> Bools:
        """Which classes remain possible, shape (n_cases, n_classes). A set may be empty."""
        return self.p_values(X) > self.alpha

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        for fold in folds:
            own = None if subjects is None else subjects[fold.train]
            yield _ConformalFold(self, X[fold.train], own, X[fold.test])

    def _ranking(self, X: Floats, labels: Ints, subjects: Ints | None) -> Full | Split:
        rng = generator(self.random_state)
        return ranking(X, labels, subjects, self.alpha, rng, self.full_limit)

    def _learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> None:
        self.ranking_ = self._ranking(X, labels, subjects)
        self.calibration_sizes_ = self.ranking_.sizes

    def _decide_new(self, X: Floats) -> Decision:
        return _likeliest(*self.ranking_(X))


def _likeliest(p_values: Floats, margins: Floats) -> Decision:
    """The largest p-value, and among equals the largest margin."""
    scores = p_values + 1e-9 * np.arctan(margins)
    scores -= scores.mean(axis=1, keepdims=True)
    return Decision(scores.argmax(axis=1)[None], scores[None])


@dataclass(frozen=True)
class _ConformalFold:
    model: ConformalClassifier
    train: Floats
    subjects: Ints | None
    test: Floats

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        rankings = (self.model._ranking(self.train, row, self.subjects) for row in labels)
        return stack_decisions([_likeliest(*rank(self.test)) for rank in rankings])
