"""Each region's accuracy, with a p-value that is corrected for looking at all of them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Fold
from fewcase.core.design import Design
from fewcase.core.parallel import in_parallel
from fewcase.core.progress import track
from fewcase.core.result import Estimate
from fewcase.steps.selection import KeptColumns, RegionVote
from fewcase.validation.confounds import Decoys
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS, draw_folds, leaves_one_out, trained_share, widened
from fewcase.validation.intervals import balanced_interval
from fewcase.validation.permutation import draw_relabelling, p_values

_MANY_FITS = 20_000
_MOST_FOLDS = 3 * FOLDS
"""Of repeated folds. More would move a region's accuracy by far less than its interval."""


@dataclass(frozen=True)
class RegionScore:
    balanced_accuracy: Estimate
    p_value: float | None
    p_corrected: float | None


def score_regions(
    engine: Engine,
    members: Sequence[Ints],
    design: Design,
    cv: Any,
    permutations: int,
    rng: np.random.Generator,
    decoys: Decoys | None = None,
) -> tuple[list[RegionScore], int]:
    """Run the engine's recipe on each region's columns alone. Also gives the number of folds.

    All regions share one set of folds and labellings, as the maximum over them requires.
    """
    batched = engine.recipe.batched
    relabelling = draw_relabelling(design, cv, permutations, rng, batched=batched)
    folds, labellings = relabelling.folds, relabelling.labellings
    if cv is None and design.per_class(design.hold_out).min() >= FOLDS:
        folds = folds[:_MOST_FOLDS]
    if not batched and (fits := len(members) * len(folds) * len(labellings)) > _MANY_FITS:
        logging.getLogger("fewcase").warning(
            "Testing the regions with %s needs %s fits. Fewer permutations shorten it.",
            engine.recipe.name,
            f"{fits:,}",
        )

    def scores_on(folds: Sequence[Fold], labellings: Ints) -> list[RegionScore]:
        score = partial(_accuracies, folds, labellings, decoys)
        each = in_parallel(score, _region_engines(engine, members), engine.jobs, threads=batched)
        found, hits = zip(*track(each, "Testing regions", len(members)), strict=True)
        observed, null = np.array(found)[:, 0], np.array(found)[:, 1:]
        corrected, trained_on = p_values(observed, null.max(0)), trained_share(design, folds)
        return [
            RegionScore(
                balanced_interval(float(value), design, correct, trained_on),
                float(p_values(value, own)) if len(own) else None,
                float(p) if len(own) else None,
            )
            for value, correct, own, p in zip(observed, hits, null, corrected, strict=True)
        ]

    scores = widened(
        scores_on(folds, labellings),
        leaves_one_out(design, cv, folds),
        lambda: scores_on(region_folds(design, None, rng), labellings[:1]),
    )
    return scores, len(folds)


def region_folds(design: Design, cv: Any, rng: np.random.Generator) -> list[Fold]:
    return draw_folds(design, cv, rng, most_repeats=_MOST_FOLDS // FOLDS).folds


def _region_engines(engine: Engine, members: Sequence[Ints]) -> Iterator[Engine]:
    """One at a time, so that the data is never copied whole and a worker gets only its part."""
    for columns in members:
        own = engine.features.with_view(KeptColumns(columns)(engine.features))
        yield replace(engine, features=own, jobs=1)


def _accuracies(
    folds: Sequence[Fold], labellings: Ints, decoys: Decoys | None, engine: Engine
) -> tuple[Floats, Floats]:
    engine = engine if decoys is None else decoys.checked(engine)[0]
    return engine.accuracies_and_hits(folds, labellings, None)


@dataclass(frozen=True)
class Pooled:
    count: int
    balanced_accuracy: Estimate
    confusion_matrix: Floats
    """Over all the regions, averaged over the repeats. Rows are true classes."""


def pool_top_regions(
    engine: Engine, design: Design, cv: Any, n_regions: int, rng: np.random.Generator
) -> tuple[Pooled, Floats]:
    """For an engine that runs `TopRegions`. Also gives how often each region was chosen."""
    folds = region_folds(design, cv, rng)
    decisions = engine.decisions(folds, design.labels, "Pooling the top regions")
    times = np.bincount(np.concatenate([fold.test for fold in folds]), minlength=len(design.labels))
    confusion, chosen, count = np.zeros((design.n_classes,) * 2), [], 1
    correct = np.where(times, 0.0, np.nan)
    for fold, decision in zip(folds, decisions, strict=True):
        answers = decision.predicted  # of a fold that lacks a class, only the vote is known
        if isinstance(decision, RegionVote):
            count, answers = decision.regions.shape[1], decision.answers.reshape(-1, len(fold.test))
            chosen.append(np.bincount(decision.regions.ravel(), None, n_regions) / len(answers))
        weights = 1 / (len(answers) * times[fold.test])
        np.add.at(confusion, (design.labels[fold.test], answers), weights)
        correct[fold.test] += weights * (answers == design.labels[fold.test]).sum(axis=0)
    value = float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))
    shares = count * np.mean(chosen, axis=0) if chosen else np.zeros(n_regions)
    accuracy = balanced_interval(value, design, correct, trained_share(design, folds))
    pooled = widened(
        Pooled(count, accuracy, count * confusion),
        leaves_one_out(design, cv, folds),
        lambda: pool_top_regions(engine, design, None, n_regions, rng)[0],
    )
    return pooled, shares
