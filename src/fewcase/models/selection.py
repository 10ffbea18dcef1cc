"""Choosing features by their labels, inside the fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from fewcase.arrays import Floats, Ints, batches
from fewcase.errors import InputError
from fewcase.models.adapter import Foreign
from fewcase.models.anova import explained_variance
from fewcase.models.catalogue import named_model
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.interface import (
    Decision,
    Fold,
    Model,
    prepare_alone,
    stack_decisions,
)
from fewcase.models.scaling import Scaling

_LABELLINGS_AT_ONCE = 64


class SelectingClassifier(TwoStepClassifier):
    """Keep the `k` features with the largest ANOVA F in the training cases, then classify.

    Parameters
    ----------
    model : str or classifier
        A built-in model's name, or any scikit-learn classifier.
    k : int
        How many features to keep; all of them if there are fewer.
    """

    batched = False

    def __init__(self, model: Any = "auto", k: int = 20) -> None:
        self.model = model
        self.k = k

    @property
    def probabilistic(self) -> bool:  # type: ignore[override]
        return self._inner().probabilistic

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["_SelectingFold"]:
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"The number of features to select must be 1 or more, not {self.k}.")
        for fold in folds:
            train = X[fold.train]
            standardised = Scaling.of(train)(train)
            yield _SelectingFold(self._inner(), self.k, X, fold, subjects, standardised)

    def _inner(self) -> Model:
        model = named_model(self.model) if isinstance(self.model, str) else self.model
        return model if isinstance(model, Model) else Foreign(model)


@dataclass(frozen=True)
class _SelectingFold:
    model: Model
    k: int
    X: Floats
    fold: Fold
    subjects: Ints | None
    standardised: Floats

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        decisions = []
        for batch in batches(len(labels), _LABELLINGS_AT_ONCE):
            explained = explained_variance(self.standardised, labels[batch], n_classes)
            for labelling, shares in zip(labels[batch], explained, strict=True):
                best = np.argpartition(-shares, min(self.k, len(shares)) - 1)[: self.k]
                kept = self.X[np.ix_(self.fold.rows, np.sort(best))]
                fold = prepare_alone(self.model, kept, self.fold, self.subjects)
                decisions.append(fold.decide(labelling[None], n_classes, scored=scored))
        return stack_decisions(decisions)
