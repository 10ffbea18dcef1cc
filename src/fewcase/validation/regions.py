"""Each region's accuracy, with a p-value that is corrected for looking at all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewcase.arrays import Bools, Floats, Ints
from fewcase.models.interface import Fold
from fewcase.models.top_regions import RegionVote
from fewcase.parallel import in_parallel
from fewcase.progress import track
from fewcase.result import Estimate
from fewcase.validation.confounding import Confounding
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS, draw_folds, leaves_one_out
from fewcase.validation.intervals import accuracy_interval, effective_size
from fewcase.validation.permutation import Trial, draw_trial, p_values

_MOST_FOLDS = 3 * FOLDS
"""Of repeated folds. More would move a region's accuracy by far less than its interval."""


@dataclass(frozen=True)
class RegionScore:
    balanced_accuracy: Estimate
    p_value: float | None
    p_corrected: float | None


@dataclass(frozen=True)
class Pooled:
    """The top regions' separate classifiers, with their counts added up, as in Górriz et al."""

    count: int
    balanced_accuracy: Estimate
    confusion_matrix: Floats
    """Over all the regions, averaged over the repeats. Rows are true classes."""


def region_trial(
    design: Design, cv: Any, permutations: int, rng: np.random.Generator, *, batched: bool
) -> Trial:
    """One set of folds and labellings for all regions, as the maximum over them requires."""
    trial = draw_trial(design, cv, permutations, rng, batched=batched)
    if cv is None and design.per_class(design.hold_out).min() >= FOLDS:
        return replace(trial, folds=trial.folds[:_MOST_FOLDS])
    if leaves_one_out(design, cv, trial.folds):
        return replace(trial, steady=_repeated_folds(design, None, rng))
    return trial


def score_regions(
    engine: Engine,
    members: Sequence[Ints],
    design: Design,
    trial: Trial,
    confounding: Confounding | None = None,
) -> list[RegionScore]:
    """Run the engine's model on each region's columns alone."""
    run = partial(_accuracies, trial, confounding)
    scores = in_parallel(
        run, _region_engines(engine, members), engine.jobs, threads=engine.bound.model.batched
    )
    on_trial, on_steady = zip(*track(scores, "Testing regions", len(members)), strict=True)
    accuracies = np.array(on_trial)
    observed, null = accuracies[:, 0], accuracies[:, 1:]
    corrected = p_values(observed, null.max(axis=0))
    return [
        RegionScore(
            _region_interval(float(value), steady, design, trial),
            float(p_values(value, own)) if len(own) else None,
            float(p) if len(own) else None,
        )
        for value, steady, own, p in zip(observed, on_steady, null, corrected, strict=True)
    ]


def pool_top_regions(
    engine: Engine, design: Design, cv: Any, n_regions: int, rng: np.random.Generator
) -> tuple[Pooled, Floats]:
    """For an engine that runs `TopRegions`. Also gives how often each region was chosen."""
    folds = _repeated_folds(design, cv, rng)
    decisions = engine.decisions(folds, design.labels, "Pooling the top regions")
    times = np.bincount(np.concatenate([fold.test for fold in folds]), minlength=len(design.labels))
    confusion, chosen, count = np.zeros((design.n_classes,) * 2), [], 1
    for fold, decision in zip(folds, decisions, strict=True):
        answers = decision.predicted  # of a fold that lacks a class, only the vote is known
        if isinstance(decision, RegionVote):
            count, answers = decision.regions.shape[1], decision.answers.reshape(-1, len(fold.test))
            chosen.append(np.bincount(decision.regions.ravel(), None, n_regions) / len(answers))
        weights = 1 / (len(answers) * times[fold.test])
        np.add.at(confusion, (design.labels[fold.test], answers), weights)
    value = float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))
    shares = count * np.mean(chosen, axis=0) if chosen else np.zeros(n_regions)
    estimate = _with_interval(value, design, folds)
    if leaves_one_out(design, cv, folds):
        steady, _ = pool_top_regions(engine, design, None, n_regions, rng)
        estimate = estimate.including(steady.balanced_accuracy)
    return Pooled(count, estimate, count * confusion), shares


def _repeated_folds(design: Design, cv: Any, rng: np.random.Generator) -> list[Fold]:
    return draw_folds(design, cv, rng, most_repeats=_MOST_FOLDS // FOLDS).folds


def _region_engines(engine: Engine, members: Sequence[Ints]) -> Iterator[Engine]:
    """One at a time, so that the data is never copied whole and a worker gets only its part."""
    for columns in members:
        bound = replace(engine.bound, X=engine.bound.X.take(columns, axis=1))
        yield replace(engine, bound=bound, jobs=1)


def _accuracies(
    trial: Trial, confounding: Confounding | None, engine: Engine
) -> tuple[Floats, float | None]:
    """Under each labelling, and under the true one on the steady folds if there are any."""
    if confounding is not None:
        engine = replace(engine, bound=confounding.removed_from(engine.bound)[0])
    accuracies = engine.balanced_accuracies(trial.folds, trial.labellings, None)
    if not trial.steady:
        return accuracies, None
    return accuracies, float(
        engine.balanced_accuracies(trial.steady, trial.labellings[:1], None)[0]
    )


def _region_interval(value: float, steady: float | None, design: Design, trial: Trial) -> Estimate:
    """Under leave-one-out it includes the default folds' interval, as `evaluate`'s does."""
    estimate = _with_interval(value, design, trial.folds)
    if steady is None:
        return estimate
    return estimate.including(_with_interval(steady, design, trial.steady))


def _with_interval(value: float, design: Design, folds: Sequence[Fold]) -> Estimate:
    tested = np.isin(np.arange(len(design.labels)), np.concatenate([f.test for f in folds]))
    trained_on = float(np.mean([len(fold.train) for fold in folds])) / len(design.labels)
    return interval_among(value, design, tested, trained_on)


def interval_among(value: float, design: Design, cases: Bools, trained_on: float = 1.0) -> Estimate:
    """For a balanced accuracy that was measured on these cases."""
    rows = design.counted.rows_per_class(design.labels, design.n_classes, cases)
    size = effective_size((rows / rows.sum(axis=0)).sum(axis=1))
    return accuracy_interval(value, size, 1 / design.n_classes, trained_on)
