"""The scikit-learn face of a two-step model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from fewcase.arrays import Floats, Ints
from fewcase.errors import InputError
from fewcase.models.interface import Decision, Fold, PreparedFold


class TwoStepClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Gives `fit`, `predict` and the scoring methods to a subclass that writes `prepare`.

    As it stands `fit` keeps the training cases and `predict` runs one fold, which suits models
    that refit for each new case. Others override `_learn` and `_decide_new` with the same
    functions that their folds call.
    """

    batched: ClassVar[bool] = True
    probabilistic: ClassVar[bool] = True

    @abstractmethod
    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        """See `fewcase.models.interface.Model`."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from cases `X` with labels `y`. `groups` names each row's subject."""
        features, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; a classifier needs two or more.")
        check_consistent_length(features, groups)
        subjects = None if groups is None else np.unique(groups, return_inverse=True)[1]
        self._learn(features, labels, subjects)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each case."""
        predicted = self._decision(X).predicted[0]
        return np.asarray(self.classes_[predicted])

    @available_if(lambda self: self.probabilistic)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Class probabilities, shape (n_cases, n_classes). `predict` is their argmax."""
        return self._scores(X)

    @available_if(lambda self: not self.probabilistic)
    def decision_function(self, X: ArrayLike) -> Floats:
        """Class scores; with two classes, the second one's alone."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> None:
        self.cases_, self.labels_, self.subjects_ = X.copy(), labels, subjects

    def _decide_new(self, X: Floats) -> Decision:
        return self._prepare_new(X).decide(self.labels_[None], len(self.classes_), scored=True)

    def _prepare_new(self, X: Floats) -> PreparedFold:
        """The fold that trains on the kept cases and holds out `X`."""
        n_train = len(self.cases_)
        fold = Fold.first(n_train, n_train + len(X))
        subjects = None if self.subjects_ is None else np.concatenate([self.subjects_, fold.test])
        return next(self.prepare(np.vstack([self.cases_, X]), [fold], subjects))

    def _new_cases(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _decision(self, X: ArrayLike) -> Decision:
        return self._decide_new(self._new_cases(X))

    def _scores(self, X: ArrayLike) -> Floats:
        scores = self._decision(X).scores
        assert scores is not None
        return np.asarray(scores[0])
