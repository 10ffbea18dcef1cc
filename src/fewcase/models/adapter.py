"""Any scikit-learn classifier or pipeline, in the two steps of a built-in model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, Fold, stack_decisions
from fewcase.core.errors import InputError
from fewcase.core.recipe import Model
from fewcase.core.views import View, as_view, rows_of

_PASS_ON_ALL_ROWS = ("Pipeline", "VotingClassifier", "OneVsRestClassifier", "FeatureUnion")


@dataclass(frozen=True)
class Foreign(Model):
    """*Prepare* only picks the rows; *decide* fits a clone for each labelling.

    What the estimator is given goes by what it is made of: see `view_of` and `takes_as_it_is`.
    """

    estimator: Any
    classes: Sequence[Any] | None = None
    """The labels that class numbers stand for, since settings such as `class_weight` name them."""
    batched = False
    foreign = True

    @property
    def description(self) -> str:
        written = self.estimator.__repr__(10**4) if _is_sklearn(self.estimator) else self.estimator
        return f"the scikit-learn estimator {' '.join(str(written).split())}"

    @property
    def probabilistic(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    @property
    def family(self) -> str | None:
        last = self.estimator
        while hasattr(last, "steps"):
            last = last.steps[-1][1]
        return last.family if isinstance(last, Model) else None

    def view_of(self, X: Any) -> View:
        """It gets the user's own table if a part may read its words, or its columns by name."""
        if hasattr(X, "tocsr") and _input_tag(self.estimator, "sparse"):
            return View(X.tocsr())
        view = X if isinstance(X, View) else as_view(X)
        by_name = not all(map(_is_sklearn, self._parts)) or any(
            hasattr(part, "categorical_features") for part in self._parts
        )
        as_given = self._takes_words or (by_name and not view.levels)
        return view if as_given else replace(view, given=None)

    def takes_as_it_is(self, view: View) -> bool:
        if view.levels and view.given is None:
            return False
        imputes = any(hasattr(part, "missing_values") for part in self._parts)
        inmost = [part for part in self._parts if _is_classifier(part) and not _children(part)]
        last = inmost or [self.estimator]
        return not view.has_gaps or imputes or all(_input_tag(p, "allow_nan") for p in last)

    @cached_property
    def _parts(self) -> list[Any]:
        return list(_all_parts(self.estimator))

    @cached_property
    def _takes_words(self) -> bool:
        """An encoder does, and so may whatever picks columns or runs the user's own code."""
        return any(
            hasattr(part, "transformers")
            or not _is_sklearn(part)
            or not isinstance(getattr(part, "func", None), np.ufunc | None)
            or _input_tag(part, "categorical")
            for part in self._parts
            if hasattr(part, "transform") and not _is_classifier(part)
        )

    def prepare(self, X: Any, folds: Sequence[Fold], subjects: Ints | None) -> Iterator["_Fold"]:
        for fold in folds:
            train, test = rows_of(X, fold.train), rows_of(X, fold.test)
            yield _Fold(self, train, rows_of(subjects, fold.train), test)

    def learn(self, X: Any, labels: Ints, subjects: Ints | None) -> "_FittedEstimator":
        numbers = range(int(labels.max()) + 1)
        known = self.classes and len(self.classes) == len(numbers)
        known = known and not any(isinstance(c, float) and c % 1 for c in self.classes or ())
        classes, estimator = np.asarray(self.classes if known else numbers), clone(self.estimator)
        # Routing is how scikit-learn takes `groups` to every depth, for the rows that get there.
        with config_context(enable_metadata_routing=True):
            routed = subjects is not None and _keep_subjects_whole(estimator, labels, subjects)
            if routed:
                _fit_with_groups(estimator, X, classes[labels], subjects)
        if not routed:
            estimator.fit(X, classes[labels])
        return _FittedEstimator(estimator, classes)


@dataclass(frozen=True)
class _Fold:
    model: Foreign
    train: Any
    subjects: Ints | None
    test: Any

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        fits = (self.model.learn(self.train, row, self.subjects) for row in labels)
        return stack_decisions([fitted.decide(self.test, scored) for fitted in fits])


@dataclass(frozen=True)
class _FittedEstimator:
    estimator: Any
    classes: Any

    def decide(self, X: Any, scored: bool = True) -> Decision:
        order, said = np.argsort(self.classes), np.ravel(self.estimator.predict(X))
        predicted = order[np.searchsorted(self.classes[order], said)]
        if not scored:
            return Decision(predicted[None])
        scores, given = np.eye(len(order))[predicted], _sorted_class_scores(self.estimator, X)
        if given is not None and given.shape == scores.shape:
            scores[:, order] = given
        return Decision(predicted[None], scores[None])


def seeded(estimator: Any, seed: int) -> Any:
    """A clone with every open `random_state` fixed, and with a score for each class, not pair."""
    is_estimator = all(hasattr(type(estimator), name) for name in ("fit", "predict", "get_params"))
    if not is_estimator or is_regressor(estimator):
        raise InputError(
            f"The model must be a built-in name or a scikit-learn classifier, not {estimator!r}."
        )
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if (setting := name.rpartition("__")[2]) == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        elif setting == "decision_function_shape":
            estimator.set_params(**{name: "ovr"})
        elif getattr(value, "random_state", 0) is None and hasattr(value, "get_n_splits"):
            value.random_state = seed
    return estimator


def _children(estimator: Any) -> list[Any]:
    def inside(value: Any) -> list[Any]:
        if isinstance(value, list | tuple):
            return [part for item in value for part in inside(item)]
        return [value] if hasattr(value, "get_params") and hasattr(value, "fit") else []

    return inside([v for v in estimator.get_params(deep=False).values() if not isinstance(v, type)])


def _all_parts(estimator: Any) -> Iterator[Any]:
    yield estimator
    for child in _children(estimator):
        yield from _all_parts(child)


def _is_sklearn(part: Any) -> bool:
    return type(part).__module__.partition(".")[0] in ("sklearn", "fewcase")


def _is_classifier(part: Any) -> bool:
    return isinstance(part, BaseEstimator) and bool(is_classifier(part))


def _input_tag(part: Any, name: str) -> bool:
    return isinstance(part, BaseEstimator) and bool(getattr(get_tags(part).input_tags, name))


def _sorted_class_scores(estimator: Any, X: Any) -> Floats | None:
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))
    if not hasattr(estimator, "decision_function"):
        return None
    scores = np.asarray(estimator.decision_function(X))
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def _keep_subjects_whole(part: Any, labels: Ints, subjects: Ints, all_rows: bool = True) -> bool:
    """Give every inner loop folds of whole subjects. Returns whether `fit` needs `groups`.

    A loop that gets all the rows gets its folds as a list, and any other a splitter.
    """
    routed = has_fit_parameter(part, "groups")
    if routed and hasattr(part, "set_fit_request"):
        part.set_fit_request(groups=True)
    if "cv" in part.get_params(deep=False) and len(np.unique(subjects)) > 1:
        wanted = getattr(part.cv, "n_splits", part.cv if isinstance(part.cv, int) else 5)
        fewest = min(len(np.unique(subjects[labels == k])) for k in np.unique(labels))
        splitter = StratifiedGroupKFold(max(2, min(wanted, fewest)))
        part.set_params(cv=list(splitter.split(labels, labels, subjects)) if all_rows else splitter)
        routed |= not all_rows
    all_rows &= any(base.__name__ in _PASS_ON_ALL_ROWS for base in type(part).__mro__)
    inner = [_keep_subjects_whole(child, labels, subjects, all_rows) for child in _children(part)]
    if any(inner) and hasattr(part, "final_estimator"):
        part.set_params(final_estimator=_taking_groups(part.final_estimator))
    return routed or any(inner)


def _taking_groups(final: Any) -> Any:
    """A stack hands its `groups` to its final estimator too, whether that takes them or not."""
    if final is None:
        from sklearn.linear_model import LogisticRegression

        final = LogisticRegression()
    if _takes_groups(final):
        return final
    kind = type(final)
    methods = {"fit": lambda self, X, y, groups=None: kind.fit(self, X, y)}
    return type(kind.__name__, (kind,), methods)(**final.get_params(deep=False))


def _takes_groups(estimator: Any) -> bool:
    try:
        routed = get_routing_for_object(estimator).consumes("fit", ["groups"])
    except NotImplementedError:  # as AdaBoost says that it has no routing
        return False
    return bool(routed or has_fit_parameter(estimator, "groups"))


def _fit_with_groups(estimator: Any, X: Any, y: Any, subjects: Ints | None) -> None:
    if not _takes_groups(estimator):
        raise InputError(
            f"{type(estimator).__name__} cannot pass the subjects on to a loop inside it, which "
            "would then split them. Put the search or calibration around it instead."
        )
    estimator.fit(X, y, groups=subjects)
