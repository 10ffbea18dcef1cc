"""Prediction sets that hold the true class with a guaranteed probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.citations import VOVK
from fewcase.core.decisions import Decision, Fold, PreparedFold, stack_decisions
from fewcase.core.design import Grouping
from fewcase.core.seeds import Seed, generator
from fewcase.models.conformal.of_blend import FULL_LIMIT, Full, Split
from fewcase.models.conformal.p_values import each_row, fewest_to_rule_out
from fewcase.models.estimator import TwoStepClassifier


class ConformalClassifier(TwoStepClassifier):
    """Class-conditional conformal prediction around the blend.

    A new case joins the training cases under each label k in turn. Its p-value is the share of
    class k, itself included, whose leave-one-out margin is no larger than its own. If it is
    exchangeable with the training cases of its class, the set {k : p_k > alpha} holds that class
    with probability at least 1 - alpha. `predict` gives the class with the largest p-value.

    With `groups`, the guarantee is for a new subject, and one random row stands for each subject.

    Parameters
    ----------
    alpha : float
        The share of each class that the sets may miss.
    full_limit : int
        The most subjects for which the model is refitted for every new case. With more, or where
        subjects have several labels, it is fitted once, to about two thirds of them, and the rest
        are ranked against (split conformal prediction). The guarantee is the same.
    random_state : int, Generator or None
        Chooses the rows that stand for subjects, and any split.

    Attributes
    ----------
    calibration_sizes_ : array of shape (n_classes,)
        The subjects ranked against. A class with fewer than 1 / alpha - 1 is in every set.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.ConformalClassifier().fit(X[::2], y[::2]).predict_set(X[[1]])
    array([[ True, False, False]])
    """

    batched = False
    probabilistic = False
    citations = (VOVK,)
    description = "the class with the largest conformal p-value under a kernel ridge blend"

    def __init__(
        self, alpha: float = 0.1, full_limit: int = FULL_LIMIT, random_state: Seed = 0
    ) -> None:
        self.alpha = alpha
        self.full_limit = full_limit
        self.random_state = random_state

    def p_values(self, X: ArrayLike) -> Floats:
        """The p-value of each class for each case, shape (n_cases, n_classes)."""
        cases = self._new_cases(X)
        return np.asarray(self.state_.ranked(cases)[0])

    def predict_set(self, X: ArrayLike) -> Bools:
        """Which classes remain possible, shape (n_cases, n_classes). A set may be empty."""
        return self.p_values(X) > self.alpha

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        for fold in folds:
            own = None if subjects is None else subjects[fold.train]
            yield _ConformalFold(self, X[fold.train], own, X[fold.test])

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> Full | Split:
        fewest, rng = fewest_to_rule_out(self.alpha), generator(self.random_state)
        subjects = each_row(subjects, len(X))
        # A new subject brings one row. Where the others bring one per class, refitting would not
        # treat it as it treats them.
        if (people := Grouping.of(subjects)).count <= self.full_limit and people.fix(labels):
            return Full.of(X, labels, subjects, rng)
        return Split.of(X, labels, subjects, fewest, rng)

    @property
    def calibration_sizes_(self) -> Ints:
        return np.asarray(self.state_.sizes)


@dataclass(frozen=True)
class _ConformalFold:
    model: ConformalClassifier
    train: Floats
    subjects: Ints | None
    test: Floats

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        states = (self.model.learn(self.train, row, self.subjects) for row in labels)
        return stack_decisions([state.decide(self.test) for state in states])
