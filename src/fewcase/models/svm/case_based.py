"""Case-based statistical learning (Górriz et al., 2017)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fewcase.core.arrays import Bools, Floats, Ints, batches
from fewcase.core.decisions import Decision, Fold
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.models.conformal.p_values import each_row
from fewcase.models.svm.classifiers import ProjectionSVM
from fewcase.models.svm.explanation import Explanation
from fewcase.models.svm.pairwise import (
    ROUNDING,
    ClassWeight,
    SVMFold,
    batch_slices,
    best_class,
    decision_from,
)
from fewcase.models.svm.score_distribution import ScoreDistribution
from fewcase.models.svm.spaces import Space, Spaces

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


_NEW_CASES_AT_ONCE = 256
_KEPT_VALUES = 2**23


class CaseBasedClassifier(ProjectionSVM):
    """Try each label for a new case, refit, and trust the model that makes the fewest errors.

    For each class k the case joins the training set with label k, and a `ProjectionSVM` is fitted
    to that extended set. Its statistic S_k sums, over the predicted classes, the share of cases
    predicted wrongly (eq. 13). The answer is the prediction of the model with the smallest S_k,
    which need not be k. If the smallest is shared, the model fitted without the case answers.

    Parameters
    ----------
    projection, n_components, C, standardize, class_weight
        As for `ProjectionSVM`.
    denominator : {"region", "band"}
        The reading of eq. 13. "region" divides errors by all the cases on their side of the
        boundary, and "band" by those between the boundary and the worst error.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.CaseBasedClassifier().fit(X[::4], y[::4]).explain(X[[1, 170]]).prediction
    array([0, 2])
    """

    refits_each_case = True

    def __init__(
        self,
        projection: str = "pls",
        n_components: int = 1,
        C: float = 1.0,
        standardize: bool = True,
        class_weight: ClassWeight = "balanced",
        denominator: str = "region",
    ) -> None:
        super().__init__(projection, n_components, C, standardize, class_weight)
        self.denominator = denominator

    @property
    def description(self) -> str:
        return f"case-based statistical learning, with {super().description}"

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["CaseBasedFold"]:
        self._check_settings()
        spaces = Spaces(X, self.standardize)

        # In leave-one-out every extended set holds the same rows, so one space serves them all.
        @lru_cache(maxsize=1)
        def space_of(sorted_rows: bytes) -> Space:
            rows = np.frombuffer(sorted_rows, dtype=np.intp)
            return self._adapted(spaces(rows, rows[:0]))

        def extended(fold: Fold, case: int) -> Space:
            rows = np.append(fold.train, fold.test[case]).astype(np.intp)
            ordered = np.sort(rows)
            return space_of(ordered.tobytes()).reordered(np.searchsorted(ordered, rows))

        def baseline(fold: Fold) -> SVMFold:
            return SVMFold(self, self._adapted(spaces(fold.train, fold.test)))

        for fold in folds:
            size = len(fold.test) * len(fold.train) * min(len(fold.train), X.shape[1])
            kept = lru_cache(maxsize=None if size <= _KEPT_VALUES else 0)(partial(extended, fold))
            yield CaseBasedFold(self, len(fold.test), kept, cache(partial(baseline, fold)))

    def explain(self, X: ArrayLike | None = None) -> Explanation:
        """How each case was decided.

        Without `X`, each training case is explained with itself (or its subject) left out.
        """
        check_is_fitted(self)
        state = self.state_
        if X is None:
            folds = state.leave_one_out()
            prepared = self.prepare(state.cases, folds, None)
            pairs = zip(prepared, folds, strict=True)
            parts = [each.explain(state.labels[fold.train], self.classes_) for each, fold in pairs]
            order = np.argsort(np.concatenate([fold.test for fold in folds]))
        else:
            new = self._new_cases(X)
            parts = [each.explain(state.labels, self.classes_) for each in state.folds(new)]
            order = np.arange(len(new))
        return Explanation.joined(parts, order)

    def score_distributions(self, case: ArrayLike) -> dict[Any, ScoreDistribution]:
        """The SVM scores of the extended set under each hypothesis about one new case."""
        new = self._new_cases(np.reshape(case, (1, -1)) if np.ndim(case) == 1 else case)
        if len(new) != 1 or len(self.classes_) != 2:
            raise InputError(
                "Score distributions are for one case and two classes; "
                f"got {len(new)} cases and {len(self.classes_)} classes."
            )
        labels = _extended_labels(self.state_.labels[None], 2)
        scores = self._class_scores(next(self.state_.folds(new)).extended(0), labels, 2)[1]
        names = tuple(self.classes_.tolist())
        return {
            name: ScoreDistribution(names, scores[k], labels[k]) for k, name in enumerate(names)
        }

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.denominator not in ("region", "band"):
            raise InputError(f"denominator must be 'region' or 'band'; got {self.denominator!r}.")

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> "TrainingSet":
        self._check_settings()
        settings, weights = self.get_params(), self._given_weights(int(labels.max()) + 1)
        if isinstance(self.class_weight, Mapping):
            settings["class_weight"] = dict(enumerate(weights.tolist()))
        return TrainingSet(settings, X.copy(), labels, each_row(subjects, len(X)))


@dataclass(frozen=True)
class TrainingSet(Stored):
    """The method is to refit with each new case, so its state is the training cases."""

    settings: Mapping[str, Any]
    cases: Floats
    labels: Ints
    subjects: Ints
    holds_cases = True

    def decide(self, X: Floats) -> Decision:
        n_classes = int(self.labels.max()) + 1
        scores = [fold.weigh(self.labels[None], n_classes)[1] for fold in self.folds(X)]
        return decision_from(np.concatenate(scores, axis=-1), scored=True)

    def folds(self, X: Floats) -> Iterator["CaseBasedFold"]:
        """Those that train on these cases and hold out `X`, a batch at a time."""
        for batch in batches(len(X), _NEW_CASES_AT_ONCE):
            both = np.vstack([self.cases, X[batch]])
            fold = Fold.first(len(self.cases), len(both))
            yield from CaseBasedClassifier(**self.settings).prepare(both, [fold], None)

    def leave_one_out(self) -> list[Fold]:
        units = self.subjects
        if any(len(np.unique(units[self.labels == k])) < 2 for k in np.unique(self.labels)):
            raise InputError("Leaving one out needs two subjects in every class. Pass new cases.")
        return [Fold(np.flatnonzero(units != u), np.flatnonzero(units == u)) for u in set(units)]


@dataclass(frozen=True)
class CaseBasedFold:
    model: CaseBasedClassifier
    n_test: int
    extended: Callable[[int], Space]
    """The training cases followed by one held-out case, all treated as training cases."""
    baseline: Callable[[], SVMFold]

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        found, scores = self.weigh(labels, n_classes)
        flags = {"tied": found.tied, "separable": found.separable, "relevant": found.relevant}
        return replace(decision_from(scores, scored=scored), flags=flags)

    def weigh(self, labels: Ints, n_classes: int) -> tuple[Hypotheses, Floats]:
        """The hypotheses, and the final scores with shape (n_classes, n_labellings, n_test)."""
        found = self._hypotheses(labels, n_classes)
        scores, tied = found.winning_scores, found.tied
        needed = tied.any(axis=1)
        if needed.any():
            fallback = self.baseline().scores(labels[needed], n_classes)
            scores[:, needed] = np.where(tied[needed], fallback, scores[:, needed])
        return found, scores

    def explain(self, labels: Ints, classes: Any) -> Explanation:
        found, scores = self.weigh(labels[None], len(classes))
        return Explanation(
            classes=tuple(classes.tolist()),
            prediction=classes[best_class(scores)[0]],
            baseline=classes[best_class(self.baseline().scores(labels[None], len(classes)))[0]],
            statistic=found.statistic[:, 0].T,
            predictions=classes[best_class(found.scores)[:, 0].T],
            winner=np.array([*classes.tolist(), None])[np.where(found.tied, -1, found.winner)[0]],
            tied=found.tied[0],
            relevant=found.relevant[0],
        )

    def _hypotheses(self, labels: Ints, n_classes: int) -> Hypotheses:
        found = Hypotheses.empty(n_classes, len(labels), self.n_test)
        for case in range(self.n_test):
            space = self.extended(case)
            for batch in batch_slices(len(labels), n_classes * space.n_train):
                tried = _extended_labels(labels[batch], n_classes)
                scores = self.model._class_scores(space, tried, n_classes)
                statistic = error_statistic(scores, tried, self.model.denominator)
                found.statistic[:, batch, case] = statistic.reshape(n_classes, -1)
                found.scores[:, :, batch, case] = scores[..., -1].reshape(n_classes, n_classes, -1)
        return found


def _extended_labels(labels: Ints, n_classes: int) -> Ints:
    """Every labelling followed by class 0, then every labelling followed by class 1, and so on."""
    tried = np.empty((n_classes, len(labels), labels.shape[1] + 1), np.min_scalar_type(-n_classes))
    tried[..., :-1] = labels
    tried[..., -1] = np.arange(n_classes)[:, None]
    return tried.reshape(-1, tried.shape[-1])
