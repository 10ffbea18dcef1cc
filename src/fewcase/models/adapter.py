"""Any scikit-learn classifier or pipeline, in the two steps of a built-in model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from fewcase.arrays import Floats, Ints
from fewcase.errors import InputError
from fewcase.models.interface import Decision, Fold, stack_decisions


@dataclass(frozen=True)
class Foreign:
    """*Prepare* only picks the rows; *decide* fits a clone for each labelling."""

    estimator: Any
    classes: Sequence[Any] | None = None
    """The labels that class numbers stand for, since settings such as `class_weight` name them."""
    batched = False
    foreign = True

    @property
    def probabilistic(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def prepare(
        self, X: Any, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["ForeignFold"]:
        for fold in folds:
            train, test = _safe_indexing(X, fold.train), _safe_indexing(X, fold.test)
            yield ForeignFold(self, train, test, None if subjects is None else subjects[fold.train])


@dataclass(frozen=True)
class ForeignFold:
    model: Foreign
    train: Any
    test: Any
    subjects: Ints | None

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        names = self.model.classes
        classes = np.asarray(names if names and len(names) == n_classes else range(n_classes))
        return stack_decisions([self._decide_one(classes, row, scored) for row in labels])

    def _decide_one(self, classes: Any, labels: Ints, scored: bool) -> Decision:
        estimator = clone(self.model.estimator)
        arguments = {}
        if self.subjects is not None:
            arguments = _keep_subjects_whole(estimator, labels, self.subjects)
        estimator.fit(self.train, classes[labels], **arguments)
        order = np.argsort(classes)
        predicted = order[np.searchsorted(classes[order], np.ravel(estimator.predict(self.test)))]
        if not scored:
            return Decision(predicted[None])
        scores = np.eye(len(classes))[predicted]
        given = _sorted_class_scores(estimator, self.test)
        if given is not None and given.shape == scores.shape:
            scores[:, order] = given
        return Decision(predicted[None], scores[None])


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every `random_state` that was left open is fixed."""
    is_estimator = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
    if isinstance(estimator, type) or not is_estimator or is_regressor(estimator):
        raise InputError(
            f"The model must be a built-in name or a scikit-learn classifier, not {estimator!r}."
        )
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        elif getattr(value, "random_state", 0) is None and hasattr(value, "get_n_splits"):
            value.random_state = seed
    return estimator


def _sorted_class_scores(estimator: Any, X: Any) -> Floats | None:
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))
    if not hasattr(estimator, "decision_function"):
        return None
    scores = np.asarray(estimator.decision_function(X))
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def _keep_subjects_whole(estimator: Any, labels: Ints, subjects: Ints) -> dict[str, Ints]:
    """Give an inner loop folds of whole subjects, and return the arguments that `fit` needs."""
    if hasattr(estimator, "steps"):
        return {
            f"{name}__{argument}": value
            for name, step in estimator.steps
            if hasattr(step, "fit")
            for argument, value in _keep_subjects_whole(step, labels, subjects).items()
        }
    if "cv" in estimator.get_params(deep=False) and len(np.unique(subjects)) > 1:
        from sklearn.model_selection import StratifiedGroupKFold

        wanted = estimator.cv if isinstance(estimator.cv, int) else 5
        wanted = getattr(estimator.cv, "n_splits", wanted)
        fewest = min(len(np.unique(subjects[labels == k])) for k in np.unique(labels))
        splitter = StratifiedGroupKFold(max(2, min(wanted, fewest)))
        estimator.set_params(cv=list(splitter.split(labels, labels, subjects)))
    return {"groups": subjects} if has_fit_parameter(estimator, "groups") else {}
