"""The permutation test: could a score this high come from labels that mean nothing?"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Fold
from fewcase.core.design import Design, Grouping
from fewcase.core.errors import InputError
from fewcase.core.parallel import in_parallel
from fewcase.core.progress import track
from fewcase.core.result import NOT_IN_JSON
from fewcase.validation.engine import Engine
from fewcase.validation.folds import REPEATS, draw_folds
from fewcase.validation.shuffling import Shuffling

MOST_PERMUTATIONS = 100_000
_ENOUGH_EXCEEDANCES = 20  # Besag and Clifford's h
_SLOW_REPEATS = 2
_VALUES_FOR_STAND_IN = 2**21
_ROUND = 20
_TIE = 1e-9


@dataclass(frozen=True)
class PermutationTest:
    p_value: float
    permutations: int
    """How many were run: fewer than asked for if the test stopped early."""
    stopped_early: bool
    scheme: str
    statistic: float
    """The true labels' balanced accuracy on the test's own folds."""
    null: Floats = field(metadata=NOT_IN_JSON)
    n_folds: int = 0
    """Of the test's own."""
    stand_in: str | None = None
    """In words, the quicker classifier that took the model's place for all labellings, if any."""


@dataclass(frozen=True)
class Relabelling:
    """What a permutation test runs on."""

    folds: list[Fold]
    labellings: Ints
    """The true labelling, then the permuted ones."""
    scheme: str
    redraw: Callable[[int, Ints], list[Fold]]
    """Folds stratified on one labelling, given its number and its labels."""


def check_permutations(permutations: int) -> None:
    if not isinstance(permutations, Integral) or not 0 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(
            f"The number of permutations must be from 0 to {MOST_PERMUTATIONS:,}, "
            f"not {permutations}."
        )


def draw_relabelling(
    design: Design,
    cv: Any,
    permutations: int,
    rng: np.random.Generator,
    *,
    batched: bool,
    most_repeats: int = REPEATS,
) -> Relabelling:
    """Draw the labellings, and folds that suit the true one no better than any other."""
    if hasattr(cv, "test_fold"):
        # Predefined folds cannot be redrawn and may be stratified, so each keeps its own labels.
        fixed = Grouping("fold", np.unique(cv.test_fold, return_inverse=True)[1])
        design = replace(design, strata=fixed.split_by(design.strata) if design.strata else fixed)
    shuffling = Shuffling.of(design)
    decoy = shuffling.draw(1, rng)[0]
    repeats = most_repeats if batched else _SLOW_REPEATS
    folds = draw_folds(design, cv, rng, decoy, repeats).folds
    labellings = np.vstack([design.labels.astype(np.int8), shuffling.draw(permutations, rng)])
    redraw = partial(_folds_for, design, cv, repeats, int(rng.integers(2**31)))
    return Relabelling(folds, labellings, shuffling.description, redraw)


def affordable_repeats(engine: Engine) -> int:
    """Fewer for a stand-in on a large table, since it reads every value anew for each labelling."""
    if engine.stand_in is engine:
        return REPEATS
    values = engine.recipe.model.size_of(engine.features)
    return int(np.clip(_VALUES_FOR_STAND_IN // values, _SLOW_REPEATS, REPEATS))


def _folds_for(
    design: Design, cv: Any, repeats: int, seed: int, number: int, labels: Ints
) -> list[Fold]:
    return draw_folds(design, cv, np.random.default_rng([seed, number]), labels, repeats).folds


def permutation_test(engine: Engine, relabelling: Relabelling) -> PermutationTest:
    """A model that must be refitted for each labelling stops once the result is clearly chance."""
    if (quick := engine.stand_in) is not engine:
        test = permutation_test(quick, relabelling)
        return replace(test, stand_in=quick.recipe.model.description)
    if engine.recipe.batched:
        scores = engine.balanced_accuracies(relabelling.folds, relabelling.labellings, "Permuting")
        return _summarise(scores, relabelling, stopped_early=False)
    scores = np.empty(0)
    starts = range(0, len(relabelling.labellings), _ROUND)
    for start in track(starts, "Permuting", len(starts)):
        scores = np.append(scores, _one_round(engine, relabelling, start))
        exceeding = 1 + np.flatnonzero(scores[1:] >= scores[0] - _TIE)
        if len(exceeding) >= _ENOUGH_EXCEEDANCES:
            last = exceeding[_ENOUGH_EXCEEDANCES - 1]
            return _summarise(scores[: last + 1], relabelling, stopped_early=True)
    return _summarise(scores, relabelling, stopped_early=False)


def _one_round(engine: Engine, relabelling: Relabelling, start: int) -> Floats:
    labellings = relabelling.labellings[start : start + _ROUND]
    if not engine.recipe.model.foreign:
        return engine.balanced_accuracies(relabelling.folds, labellings, None)
    # It gains nothing from shared folds, and may fail on one that leaves it too few of a class.
    score = partial(_on_own_folds, replace(engine, jobs=1), relabelling.redraw)
    tasks = enumerate(labellings, start)
    return np.fromiter(in_parallel(score, tasks, engine.jobs, threads=False), dtype=float)


def _on_own_folds(
    engine: Engine, redraw: Callable[[int, Ints], list[Fold]], task: tuple[int, Ints]
) -> float:
    return float(engine.balanced_accuracies(redraw(*task), task[1][None], None)[0])


def p_values(observed: Floats, null: Floats) -> Floats:
    """The share of labellings, the true one included, that reach each observed value."""
    below = np.searchsorted(np.sort(null), observed - _TIE)
    return np.asarray((1 + len(null) - below) / (1 + len(null)))


def _summarise(scores: Floats, relabelling: Relabelling, *, stopped_early: bool) -> PermutationTest:
    null = scores[1:]
    p_value = _ENOUGH_EXCEEDANCES / len(null) if stopped_early else p_values(scores[0], null)
    return PermutationTest(
        float(p_value),
        len(null),
        stopped_early,
        relabelling.scheme,
        float(scores[0]),
        null,
        len(relabelling.folds),
    )
