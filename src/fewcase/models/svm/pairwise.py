"""What the SVM models share: one machine for each pair of classes, and how they vote."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Real

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import Decision, Fold, PreparedFold
from fewcase.core.errors import InputError
from fewcase.core.recipe import State
from fewcase.core.stored import Stored
from fewcase.core.wording import listed
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.svm.line_solver import side_counts
from fewcase.models.svm.spaces import Space, Spaces, centring

ClassWeight = str | Mapping[object, float] | None

ROUNDING = 1e-8
"""Scores closer than this are equal. The margin is 1, so this has no units."""

_BATCH_VALUES = 2**15


def batch_slices(n_labellings: int, values_each: int) -> list[slice]:
    """A few labellings at a time, so that their scores stay in the processor's cache."""
    return batches(n_labellings, max(16, _BATCH_VALUES // values_each))


def class_scores(margins: Iterable[Floats], n_classes: int) -> Floats:
    """Each class's worst margin against any other, along a new first axis.

    `margins` follows the order of the pairs, and is positive for the second class of each. A class
    that wins all its duels is the only one with a positive score.
    """
    scores: Floats | None = None
    for (first, second), margin in zip(combinations(range(n_classes), 2), margins, strict=True):
        if n_classes == 2:
            scores = np.empty((2, *margin.shape))
            np.negative(margin, out=scores[0])
            scores[1] = margin
            break
        if scores is None:
            scores = np.full((n_classes, *margin.shape), np.inf)
        np.minimum(scores[first], -margin, out=scores[first])
        np.minimum(scores[second], margin, out=scores[second])
    assert scores is not None
    return scores


def best_class(scores: Floats) -> Ints:
    """The class with the highest score along the first axis; the first of equals."""
    if len(scores) == 2:
        return np.asarray(scores[1] > ROUNDING).view(np.int8)
    return np.asarray((scores >= scores.max(axis=0) - 2 * ROUNDING).argmax(axis=0))


class PairwiseSVM(TwoStepClassifier):
    """A linear SVM for each pair of classes. A subclass writes `_separate`."""

    probabilistic = False
    C: float
    standardize: bool
    class_weight: ClassWeight

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        self._check_settings()
        spaces = Spaces(X, self.standardize)
        for fold in folds:
            yield SVMFold(self, self._adapted(spaces(fold.train, fold.test)))

    @abstractmethod
    def _separate(self, space: Space, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
        """⟨w, x⟩ for every case in `space`, and b, for each row of `signs` (see `fit_lines`)."""

    def _adapted(self, space: Space) -> Space:
        """Whatever else can be done to a space without labels."""
        return space

    def _machine_words(self) -> str:
        weights = {"balanced": "the classes weighted equally", "None": "the cases weighted equally"}
        weighted = weights.get(str(self.class_weight), "the class weights that were given")
        return f"a linear support vector machine (C = {self.C:g}, {weighted})"

    def _check_settings(self) -> None:
        if not isinstance(self.C, Real) or not 0 < float(self.C) < np.inf:
            raise InputError(f"C must be a positive number; got {self.C!r}.")
        if not isinstance(self.class_weight, Mapping) and self.class_weight not in (
            "balanced",
            None,
        ):
            raise InputError(
                "class_weight must be 'balanced', None or a weight for each class; "
                f"got {self.class_weight!r}."
            )

    def _machines(
        self, space: Space, labels: Ints, n_classes: int
    ) -> Iterator[tuple[Floats, Floats]]:
        weights = self._given_weights(n_classes)
        for first, second in combinations(range(n_classes), 2):
            signs = (labels == second).view(np.int8) - (labels == first).view(np.int8)
            signs = np.ascontiguousarray(signs)
            if self.class_weight == "balanced":
                costs = self.C * labels.shape[1] / n_classes / side_counts(signs)
            else:
                costs = np.tile(self.C * weights[[first, second]], (len(labels), 1))
            yield self._separate(space, signs, costs)

    def _class_scores(self, space: Space, labels: Ints, n_classes: int, start: int = 0) -> Floats:
        """Scores of the cases from `start` on, shape (n_classes, n_labellings, n_cases)."""
        machines = self._machines(space, labels, n_classes)
        return class_scores((linear[:, start:] + b[:, None] for linear, b in machines), n_classes)

    def _given_weights(self, n_classes: int) -> Floats:
        if not isinstance(self.class_weight, Mapping):
            return np.ones(n_classes)
        classes = getattr(self, "classes_", range(n_classes))
        weights = np.array([self.class_weight.get(name, 0.0) for name in classes], dtype=float)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(
                f"class_weight needs a positive weight for each of the classes {listed(classes)}."
            )
        return weights

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> State:
        self._check_settings()
        scaling, n_classes = centring(X, self.standardize), int(labels.max()) + 1
        train = scaling(X)
        space = Space.of(train)
        # The machines are linear, so holding out the unit vectors reads off their coefficients.
        probed = Space(np.vstack([space.rows, np.eye(space.rows.shape[1])]), len(X), space.dual)
        machines = list(self._machines(self._adapted(probed), labels[None], n_classes))
        weights = np.array([linear[0, len(X) :] for linear, _ in machines])
        coefficients = (weights @ train if space.dual else weights) * scaling.gain
        return Planes(coefficients, scaling.mean, np.array([b[0] for _, b in machines]), n_classes)

    @property
    def coef_(self) -> Floats:
        return np.asarray(self.state_.coefficients)

    @property
    def intercept_(self) -> Floats:
        return np.asarray(self.state_.offsets - self.coef_ @ self.state_.mean)


@dataclass(frozen=True)
class Planes(Stored):
    """For each pair of classes, the margin coefficients @ (x - mean) + offset."""

    coefficients: Floats
    mean: Floats
    offsets: Floats
    n_classes: int

    def decide(self, X: Floats) -> Decision:
        margins = self.coefficients @ (X - self.mean).T + self.offsets[:, None]
        return decision_from(class_scores(margins[:, None], self.n_classes), scored=True)


def decision_from(scores: Floats, *, scored: bool) -> Decision:
    """From scores of shape (n_classes, n_labellings, n_test)."""
    return Decision(best_class(scores), np.moveaxis(scores, 0, -1) if scored else None)


@dataclass(frozen=True)
class SVMFold:
    model: PairwiseSVM
    space: Space

    def scores(self, labels: Ints, n_classes: int) -> Floats:
        """Scores of the held-out cases, shape (n_classes, n_labellings, n_test)."""
        parts = [
            self.model._class_scores(self.space, labels[batch], n_classes, start=self.space.n_train)
            for batch in batch_slices(len(labels), len(self.space.rows))
        ]
        return np.concatenate(parts, axis=1)

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        return decision_from(self.scores(labels, n_classes), scored=scored)
