"""Case-based statistical learning (Górriz et al., 2017)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fewcase.arrays import Floats, Ints, batches
from fewcase.errors import InputError
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.explanation import Explanation
from fewcase.models.hypotheses import Hypotheses, error_statistic
from fewcase.models.interface import Decision, Fold
from fewcase.models.pairwise import ClassWeight, SVMFold, batch_slices, best_class, decision_from
from fewcase.models.projection_svm import ProjectionSVM
from fewcase.models.score_distribution import ScoreDistribution
from fewcase.models.spaces import Space, Spaces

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
    projection, n_components, C, standardize, class_weight : as for `ProjectionSVM`.
    denominator : the reading of eq. 13. "region" divides errors by all the cases on their side of
        the boundary, "band" by those between the boundary and the worst error.
    """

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
        if X is None:
            folds = self._leave_one_out()
            prepared = self.prepare(self.cases_, folds, None)
            pairs = zip(prepared, folds, strict=True)
            parts = [each.explain(self.labels_[fold.train], self.classes_) for each, fold in pairs]
            order = np.argsort(np.concatenate([fold.test for fold in folds]))
        else:
            new = self._new_cases(X)
            parts = [each.explain(self.labels_, self.classes_) for each in self._new_folds(new)]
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
        labels = _extended_labels(self.labels_[None], 2)
        scores = self._class_scores(next(self._new_folds(new)).extended(0), labels, 2)[1]
        names = tuple(self.classes_.tolist())
        return {
            name: ScoreDistribution(names, scores[k], labels[k]) for k, name in enumerate(names)
        }

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.denominator not in ("region", "band"):
            raise InputError(f"denominator must be 'region' or 'band'; got {self.denominator!r}.")

    def _learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> None:
        self._check_settings()
        self._given_weights(len(self.classes_))
        TwoStepClassifier._learn(self, X, labels, subjects)

    def _decide_new(self, X: Floats) -> Decision:
        labels, n_classes = self.labels_[None], len(self.classes_)
        scores = [fold.weigh(labels, n_classes)[1] for fold in self._new_folds(X)]
        return decision_from(np.concatenate(scores, axis=-1), scored=True)

    def _new_folds(self, X: Floats) -> Iterator["CaseBasedFold"]:
        for batch in batches(len(X), _NEW_CASES_AT_ONCE):
            fold = self._prepare_new(X[batch])
            assert isinstance(fold, CaseBasedFold)
            yield fold

    def _leave_one_out(self) -> list[Fold]:
        units = np.arange(len(self.labels_)) if self.subjects_ is None else self.subjects_
        if any(len(np.unique(units[self.labels_ == k])) < 2 for k in range(len(self.classes_))):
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
