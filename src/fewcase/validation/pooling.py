"""The top regions' separate classifiers, with their counts added up, as in Górriz et al."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewcase.arrays import Floats
from fewcase.models.top_regions import RegionVote
from fewcase.result import Estimate
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import interval_on_folds, leaves_one_out
from fewcase.validation.regions import region_folds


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
    for fold, decision in zip(folds, decisions, strict=True):
        answers = decision.predicted  # of a fold that lacks a class, only the vote is known
        if isinstance(decision, RegionVote):
            count, answers = decision.regions.shape[1], decision.answers.reshape(-1, len(fold.test))
            chosen.append(np.bincount(decision.regions.ravel(), None, n_regions) / len(answers))
        weights = 1 / (len(answers) * times[fold.test])
        np.add.at(confusion, (design.labels[fold.test], answers), weights)
    value = float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))
    shares = count * np.mean(chosen, axis=0) if chosen else np.zeros(n_regions)
    estimate = interval_on_folds(value, design, folds)
    if leaves_one_out(design, cv, folds):
        steady, _ = pool_top_regions(engine, design, None, n_regions, rng)
        estimate = estimate.including(steady.balanced_accuracy)
    return Pooled(count, estimate, count * confusion), shares
