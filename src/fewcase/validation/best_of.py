"""Choosing among models inside each training fold, as a two-step model of its own."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewcase.core.arrays import Bools, Ints
from fewcase.core.decisions import Decision, Fold, PreparedFold, softmax
from fewcase.core.design import Design
from fewcase.core.recipe import Model, Recipe
from fewcase.core.views import Features, View
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS, holding_out

CHOSEN = "chose "
"""With a candidate's name after it, the flag on the predictions that it made."""


def choosing_engine(engines: Sequence[Engine], design: Design, rng: np.random.Generator) -> Engine:
    """An engine whose model picks the best of these engines' models in each training fold."""
    if design.hold_out.count == 2:  # a fold trains on one group, which inner folds must split
        design = replace(design, hold_out=design.counted)
    candidates = [replace(engine, jobs=1) for engine in engines]
    name = f"best of {', '.join(engine.recipe.name for engine in engines)}"
    best_of = BestOf(candidates, design, rng.permutation(design.hold_out.count))
    rows = Features({"rows": View(design.rows.ids)})
    return replace(engines[0], recipe=Recipe(name, best_of), features=rows)


@dataclass(frozen=True)
class BestOf(Model):
    """The candidate with the best inner cross-validation answers; the first among equals.

    The candidates bring their own cases.
    """

    candidates: Sequence[Engine]
    design: Design
    """Says what inner folds keep whole. They are drawn without the labels."""
    order: Ints
    """The hold-out groups, shuffled."""

    description = "whichever of them an inner cross-validation chose in each training fold"

    @property
    def batched(self) -> bool:
        return all(candidate.recipe.batched for candidate in self.candidates)

    @property
    def probabilistic(self) -> bool:
        return all(candidate.recipe.probabilistic for candidate in self.candidates)

    @property
    def stand_in(self) -> Model:
        candidates = [each.stand_in for each in self.candidates]
        if all(map(operator.is_, candidates, self.candidates)):
            return self
        return _BestOfStandIns(candidates, self.design, self.order)

    def size_of(self, features: Features) -> int:
        return (1 + FOLDS) * max(e.recipe.model.size_of(e.features) for e in self.candidates)

    def prepare(
        self, X: Any, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["_ChoosingFold"]:
        outer = [each.recipe.prepare(each.features, folds) for each in self.candidates]
        for fold in folds:
            yield _ChoosingFold(self, fold, [next(prepared) for prepared in outer])

    def inner_folds(self, train: Ints) -> list[Fold]:
        groups = self.order[np.isin(self.order, self.design.hold_out.ids[train])]
        dealt = [groups[start::FOLDS] for start in range(min(FOLDS, len(groups)))]
        inner = (
            Fold(np.intersect1d(fold.train, train), np.intersect1d(fold.test, train))
            for fold in holding_out(self.design, dealt)
        )
        return [fold for fold in inner if len(fold.train)]


class _BestOfStandIns(BestOf):
    description = "the same choice, with a quicker stand-in for auto"


@dataclass(frozen=True)
class _ChoosingFold:
    best_of: BestOf
    fold: Fold
    prepared: Sequence[PreparedFold]

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        choices = self._choose(labels, n_classes)
        predicted = np.empty((len(labels), len(self.fold.test)), dtype=np.intp)
        scores = np.empty((*predicted.shape, n_classes)) if scored else None
        flags: dict[str, Bools] = {}
        for k, candidate in enumerate(self.best_of.candidates):
            chosen = choices == k
            flags[CHOSEN + candidate.recipe.name] = np.broadcast_to(
                chosen[:, None], predicted.shape
            )
            if not chosen.any():
                continue
            decision = self.prepared[k].decide(labels[chosen], n_classes, scored=scored)
            predicted[chosen] = decision.predicted
            for name, raised in decision.flags.items():
                flags.setdefault(name, np.zeros(predicted.shape, dtype=bool))[chosen] = raised
            if scores is not None and decision.scores is not None:
                # A case's scores are averaged over folds, so margins go on a scale from 0 to 1.
                as_given = candidate.recipe.probabilistic
                scores[chosen] = decision.scores if as_given else softmax(decision.scores)
        return Decision(predicted, scores, flags)

    def _choose(self, labels: Ints, n_classes: int) -> Ints:
        inner = self.best_of.inner_folds(self.fold.train)
        if not inner:
            return np.zeros(len(labels), dtype=np.intp)
        # The engine indexes labellings of all the cases; inner folds never touch the zeros.
        labellings = np.zeros((len(labels), len(self.best_of.design.labels)), dtype=labels.dtype)
        labellings[:, self.fold.train] = labels
        accuracies = [
            candidate.balanced_accuracies(inner, labellings, None)
            for candidate in self.best_of.candidates
        ]
        return np.asarray(np.round(accuracies, 9).argmax(axis=0))
