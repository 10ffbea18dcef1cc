"""Running a recipe over folds, for one labelling or many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that `one_thread` limits that too)

from fewcase.core.arrays import Bools, Floats, Ints, batches
from fewcase.core.decisions import Decision, Fold, PreparedFold, decide
from fewcase.core.errors import InputError
from fewcase.core.parallel import in_parallel, one_thread, workers
from fewcase.core.progress import track
from fewcase.core.recipe import Recipe
from fewcase.core.views import Features

R = TypeVar("R")
_LABELS_AT_ONCE = 2**20
_TASKS_PER_JOB = 4


@dataclass(frozen=True)
class Engine:
    """A recipe with its cases, ready to be run on any folds."""

    recipe: Recipe
    features: Features
    n_classes: int
    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("The number of jobs cannot be 0. Give 1 or more, or -1 for all cores.")

    @property
    def stand_in(self) -> "Engine":
        """The engine for many labellings at once: itself, unless its model has a stand-in."""
        model = self.recipe.model.stand_in
        if model is self.recipe.model:
            return self
        return replace(self, recipe=replace(self.recipe, model=model))

    def decisions(self, folds: Sequence[Fold], labels: Ints, activity: str) -> list[Decision]:
        """Each fold's scored decision under one labelling."""
        visit = partial(_scored_decision, labels, self.n_classes)
        return list(self.visit_folds(visit, folds, activity))

    def balanced_accuracies(
        self, folds: Sequence[Fold], labellings: Ints, activity: str | None
    ) -> Floats:
        """For each labelling, the mean recall with counts pooled over the folds."""
        return self.accuracies_and_hits(folds, labellings, activity)[0]

    def accuracies_and_hits(
        self, folds: Sequence[Fold], labellings: Ints, activity: str | None
    ) -> tuple[Floats, Floats]:
        """Also the share of times that each row was right under the first labelling, or NaN."""
        visit = partial(_hits_and_trials, labellings, self.n_classes)
        counts = np.zeros((2, len(labellings), self.n_classes), dtype=np.intp)
        right, times = np.zeros((2, labellings.shape[1]))
        results = self.visit_folds(visit, folds, activity)
        for (tally, first), fold in zip(results, folds, strict=True):
            counts += tally
            right[fold.test] += first
            times[fold.test] += 1
        hits, trials = counts
        accuracies = (hits / np.maximum(trials, 1)).sum(axis=1) / (trials > 0).sum(axis=1)
        return accuracies, right / np.where(times, times, np.nan)

    def visit_folds(
        self, visit: Callable[[PreparedFold, Fold], R], folds: Sequence[Fold], activity: str | None
    ) -> Iterator[R]:
        """Yield `visit(prepared, fold)` for each fold in order. `activity` names a progress bar."""
        if workers(self.jobs) == 1:
            results = self._visit(visit, folds)
        else:
            size = -(-len(folds) // (_TASKS_PER_JOB * workers(self.jobs)))
            tasks = (folds[part] for part in batches(len(folds), size))
            run = partial(self._visit_all, visit)
            threads = self.recipe.batched
            results = chain.from_iterable(in_parallel(run, tasks, self.jobs, threads=threads))
        with one_thread():
            yield from track(results, activity, len(folds)) if activity else results

    def _visit(
        self, visit: Callable[[PreparedFold, Fold], R], folds: Sequence[Fold]
    ) -> Iterator[R]:
        return map(visit, self.recipe.prepare(self.features, folds), folds)

    def _visit_all(
        self, visit: Callable[[PreparedFold, Fold], R], folds: Sequence[Fold]
    ) -> list[R]:
        return list(self._visit(visit, folds))


def _scored_decision(labels: Ints, n_classes: int, prepared: PreparedFold, fold: Fold) -> Decision:
    return decide(prepared, fold, labels[None].astype(np.int8), n_classes, scored=True)


def _hits_and_trials(
    labellings: Ints, n_classes: int, prepared: PreparedFold, fold: Fold
) -> tuple[Ints, Bools]:
    """Right answers and held-out cases, shape (2, n_labellings, n_classes); and which cases were
    right under the first labelling."""
    counts, firsts = [], []
    size = _LABELS_AT_ONCE // (labellings.shape[1] * (n_classes - 1))
    for part in batches(len(labellings), size):
        batch = labellings[part]
        truth = batch[:, fold.test]
        right = decide(prepared, fold, batch, n_classes, scored=False).predicted == truth
        cells = (truth + n_classes * np.arange(len(batch))[:, None]).ravel()
        tally = np.bincount(2 * cells + right.ravel(), minlength=2 * len(batch) * n_classes)
        misses, hits = tally.reshape(len(batch), n_classes, 2).transpose(2, 0, 1)
        counts.append([hits, hits + misses])
        firsts.append(right[0].copy())
    return np.concatenate(counts, axis=1), firsts[0]
