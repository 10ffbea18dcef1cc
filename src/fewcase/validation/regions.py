"""Each region's accuracy, with a p-value that is corrected for looking at all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.interface import Fold
from fewcase.parallel import in_parallel
from fewcase.progress import track
from fewcase.result import Estimate
from fewcase.validation.confounding import Confounding
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS, draw_folds, interval_on_folds, leaves_one_out
from fewcase.validation.permutation import Relabelling, draw_relabelling, p_values

_MOST_FOLDS = 3 * FOLDS
"""Of repeated folds. More would move a region's accuracy by far less than its interval."""


@dataclass(frozen=True)
class RegionScore:
    balanced_accuracy: Estimate
    p_value: float | None
    p_corrected: float | None


def region_relabelling(
    design: Design, cv: Any, permutations: int, rng: np.random.Generator, *, batched: bool
) -> Relabelling:
    """One set of folds and labellings for all regions, as the maximum over them requires."""
    relabelling = draw_relabelling(design, cv, permutations, rng, batched=batched)
    if cv is None and design.per_class(design.hold_out).min() >= FOLDS:
        return replace(relabelling, folds=relabelling.folds[:_MOST_FOLDS])
    if leaves_one_out(design, cv, relabelling.folds):
        return replace(relabelling, steady=region_folds(design, None, rng))
    return relabelling


def score_regions(
    engine: Engine,
    members: Sequence[Ints],
    design: Design,
    relabelling: Relabelling,
    confounding: Confounding | None = None,
) -> list[RegionScore]:
    """Run the engine's model on each region's columns alone."""
    run = partial(_accuracies, relabelling, confounding)
    scores = in_parallel(
        run, _region_engines(engine, members), engine.jobs, threads=engine.bound.model.batched
    )
    on_shared, on_steady = zip(*track(scores, "Testing regions", len(members)), strict=True)
    accuracies = np.array(on_shared)
    observed, null = accuracies[:, 0], accuracies[:, 1:]
    corrected = p_values(observed, null.max(axis=0))
    return [
        RegionScore(
            _region_interval(float(value), steady, design, relabelling),
            float(p_values(value, own)) if len(own) else None,
            float(p) if len(own) else None,
        )
        for value, steady, own, p in zip(observed, on_steady, null, corrected, strict=True)
    ]


def region_folds(design: Design, cv: Any, rng: np.random.Generator) -> list[Fold]:
    return draw_folds(design, cv, rng, most_repeats=_MOST_FOLDS // FOLDS).folds


def _region_engines(engine: Engine, members: Sequence[Ints]) -> Iterator[Engine]:
    """One at a time, so that the data is never copied whole and a worker gets only its part."""
    for columns in members:
        bound = replace(engine.bound, X=engine.bound.X.take(columns, axis=1))
        yield replace(engine, bound=bound, jobs=1)


def _accuracies(
    relabelling: Relabelling, confounding: Confounding | None, engine: Engine
) -> tuple[Floats, float | None]:
    """Under each labelling, and under the true one on the steady folds if there are any."""
    if confounding is not None:
        engine = replace(engine, bound=confounding.removed_from(engine.bound)[0])
    accuracies = engine.balanced_accuracies(relabelling.folds, relabelling.labellings, None)
    if not relabelling.steady:
        return accuracies, None
    return accuracies, float(
        engine.balanced_accuracies(relabelling.steady, relabelling.labellings[:1], None)[0]
    )


def _region_interval(
    value: float, steady: float | None, design: Design, relabelling: Relabelling
) -> Estimate:
    """Under leave-one-out it includes the default folds' interval, as `evaluate`'s does."""
    estimate = interval_on_folds(value, design, relabelling.folds)
    if steady is None:
        return estimate
    return estimate.including(interval_on_folds(steady, design, relabelling.steady))
