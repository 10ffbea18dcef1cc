"""The scikit-learn face of a two-step model."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from fewcase.core.arrays import Floats
from fewcase.core.decisions import Decision
from fewcase.core.errors import InputError
from fewcase.core.recipe import Model
from fewcase.core.views import unmasked


class TwoStepClassifier(Model, ClassifierMixin, BaseEstimator):
    """Gives scikit-learn's methods to a `Model`. What it learned is in `state_`."""

    state_: Any

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from cases `X` with labels `y`. `groups` names each row's subject."""
        features, targets = validate_data(self, unmasked(X), unmasked(y), dtype=np.float64)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; a classifier needs two or more.")
        check_consistent_length(features, groups)
        subjects = None if groups is None else np.unique(groups, return_inverse=True)[1]
        self.state_ = self.learn(features, labels, subjects)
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

    def _new_cases(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, unmasked(X), dtype=np.float64, reset=False))

    def _decision(self, X: ArrayLike) -> Decision:
        new = self._new_cases(X)
        decision: Decision = self.state_.decide(new)
        return decision

    def _scores(self, X: ArrayLike) -> Floats:
        scores = self._decision(X).scores
        assert scores is not None
        return np.asarray(scores[0])
