"""The learning curve inside a pilot, from nested, stratified subsets of whole subjects."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.decisions import Fold
from fewcase.core.design import Design, Grouping
from fewcase.theory.proxy import first_size, proxy_mse
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation
from fewcase.validation.folds import draw_folds
from fewcase.validation.summary import Evaluation

SHARES = (0.15, 0.25, 0.4, 0.6)
"""Of the pilot. Cross-validation itself measures the curve at about 0.8."""
_REPEATS = 3
_FEWEST = 2  # with one subject in a class, nothing shows how that class varies
_MOST_TESTED = 500


@dataclass(frozen=True)
class Measured:
    """The mean balanced accuracy of models that learned from part of the pilot."""

    per_class: float
    balanced_accuracy: float
    subsets: int


def _mean_size(design: Design, folds: list[Fold]) -> float:
    """How many of what the design counts the folds train on, in the pilot's smallest class."""
    sizes = design.per_class(design.counted)
    trained = np.zeros((len(folds), design.counted.count, design.n_classes), dtype=bool)
    for seen, fold in zip(trained, folds, strict=True):
        seen[design.counted.ids[fold.train], design.labels[fold.train]] = True
    return float(trained.sum(axis=1)[:, sizes == sizes.min()].mean())


def measure_pilot(
    engine: Engine, design: Design, rng: np.random.Generator, evaluation: Evaluation
) -> tuple[Evaluation, list[Measured]]:
    """An evaluation on the default folds, and the learning curve that ends in it.

    The given `evaluation` serves if it has such folds: they are what the rule was fitted to.
    """
    folds = draw_folds(design, None, np.random.default_rng(0))  # only their sizes matter
    if evaluation.folds != folds.description:
        with suppress(ValueError):  # the model may need the larger folds that it was given
            evaluation = run_evaluation(engine, design, None, 0, rng)
    size = max(_mean_size(design, folds.folds), 1.0)
    last = Measured(size, evaluation.balanced_accuracy.value, len(folds.folds))
    smaller = [point for point in measure_curve(engine, design, rng) if 0 < point.per_class < size]
    return evaluation, [*smaller, last]


def measure_curve(engine: Engine, design: Design, rng: np.random.Generator) -> list[Measured]:
    """The curve below the size of a fold. Sizes too small for the model are left out."""
    points = []
    for folds in draw_subsets(design, rng):
        # The model has run on whole folds, so whatever it objects to here is the lack of cases:
        # fewer than its neighbours, components or inner folds.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            accuracy = engine.balanced_accuracies(folds, design.labels[None], "Learning curve")[0]
            points.append(Measured(_mean_size(design, folds), float(accuracy), len(folds)))
    return points


def draw_subsets(design: Design, rng: np.random.Generator) -> list[list[Fold]]:
    """For each size, one subset of each fold's training cases, in the pilot's class proportions."""
    unit = _unit(design)
    holds = unit.rows_per_class(design.labels, design.n_classes) > 0
    smallest = int(holds.sum(axis=0).min())
    folds = draw_folds(design, None, rng, most_repeats=_REPEATS).folds
    places = [_places(unit, holds, fold, rng) for fold in folds]
    available = min(
        np.isfinite(place) @ holds[:, holds.sum(axis=0).argmin()].astype(int) for place in places
    )
    counts = sorted({max(_FEWEST, round(share * smallest)) for share in SHARES})
    # Where folds keep nothing larger than a unit whole, every unit that is not drawn can be tested.
    free = design.hold_out.within(unit) and all(level.within(unit) for level in design.related)
    return [
        [
            _subset(fold, (place * smallest < count)[unit.ids], free)
            for fold, place in zip(folds, places, strict=True)
        ]
        for count in counts
        if count < available
    ]


def _unit(design: Design) -> Grouping:
    """What subsets keep whole: subjects, unless they are too few to make a curve."""
    coarser = (level for level in design.related if design.counted.within(level))
    return next(
        (level for level in coarser if design.per_class(level).min() > 2 * _FEWEST), design.counted
    )


def _places(unit: Grouping, holds: Bools, fold: Fold, rng: np.random.Generator) -> Floats:
    """The share of the pilot at which each unit joins the subsets; infinite if it is held out."""
    trains = np.zeros(unit.count, dtype=bool)
    trains[unit.ids[fold.train]] = True
    order: Ints = rng.permutation(np.flatnonzero(trains))
    shares = (np.cumsum(holds[order], axis=0) - 0.5) / holds.sum(axis=0)
    places = np.full(unit.count, np.inf)
    places[order] = np.where(holds[order], shares, np.inf).min(axis=1)
    return places


def _subset(fold: Fold, drawn: Bools, free: bool) -> Fold:
    train = fold.train[drawn[fold.train]]
    everything_else = free and len(drawn) - len(train) <= _MOST_TESTED
    return Fold(train, np.flatnonzero(~drawn) if everything_else else fold.test)


def scaled_proxy(curve: Sequence[Measured], n_features: int, sizes: ArrayLike) -> Floats | None:
    """The accuracy at `sizes` if the error is a + b √proxy, with a, b ≥ 0 fitted to the curve.

    The proxy starts at n_features + 5 cases per class, and two measured points must lie there.
    """
    usable = [point for point in curve if point.per_class >= first_size(n_features)]
    if len(usable) < 2:
        return None
    from scipy.optimize import nnls

    shape = np.sqrt(proxy_mse([point.per_class for point in usable], n_features))
    errors = [1 - point.balanced_accuracy for point in usable]
    (floor, scale), _ = nnls(np.column_stack([np.ones(len(shape)), shape]), errors)
    return np.asarray(np.clip(1 - floor - scale * np.sqrt(proxy_mse(sizes, n_features)), 0, 1))
