"""`evaluate`: how well a model will do on new cases, and whether that could be chance."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.models.binding import bind
from fewcase.models.interface import Fold
from fewcase.parallel import workers
from fewcase.seeds import Seed, generator
from fewcase.validation.auc import pooled_auc
from fewcase.validation.design import Design, make_design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import draw_folds, leaves_one_out, pair_folds
from fewcase.validation.metrics import Prevalence, class_shares
from fewcase.validation.permutation import (
    Relabelling,
    check_permutations,
    draw_relabelling,
    permutation_test,
)
from fewcase.validation.summary import Evaluation, summarise

_LONG_SECONDS = 10
_log = logging.getLogger("fewcase")


def evaluate(
    X: Any,
    y: ArrayLike,
    model: Any = "auto",
    groups: ArrayLike | None = None,
    cv: Any = None,
    permutations: int = 999,
    rng: Seed = 0,
    *,
    hold_out: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    positive: object = None,
    prevalence: Prevalence = None,
    jobs: int | None = None,
) -> Evaluation:
    """Cross-validate a classifier, with intervals and a permutation test.

    Parameters
    ----------
    X : array or frame of shape (n_cases, n_features)
        Text columns and missing values are encoded and imputed inside each fold.
    y : array of shape (n_cases,)
    model : str or classifier
        A built-in model's name, or any scikit-learn classifier or pipeline.
    groups : array of shape (n_cases,), optional
        Each row's subject, for repeated measures.
    cv : None, int, "loo" or a scikit-learn splitter
        By default, repeated stratified folds of whole subjects.
    permutations : int
        0 skips the test.
    rng : int or numpy.random.Generator
    hold_out, blocks : arrays of shape (n_cases,), optional
        What folds keep whole, and what is permuted and counted as one. Both default to `groups`.
    positive : label, optional
        Of two classes; by default the last in sorted order.
    prevalence : float or mapping, optional
        For the predictive values: the positive class's share, or each class's.
    jobs : int, optional
        How many cores to use, -1 for all. The result does not depend on it.
    """
    design = make_design(y, groups, hold_out, blocks, positive)
    stream = generator(rng)
    engine = start_engine(model, X, design, stream, jobs)
    return run_evaluation(engine, design, cv, permutations, stream, prevalence)


def start_engine(
    model: Any, X: Any, design: Design, rng: np.random.Generator, jobs: int | None
) -> Engine:
    """Bind a user's model to the cases of a design."""
    design.check_cases(X)
    bound = bind(model, X, design.labels, design.classes, int(rng.integers(2**31)))
    return Engine(bound, design.n_classes, design.subjects, jobs)


def run_evaluation(
    engine: Engine,
    design: Design,
    cv: Any,
    permutations: int,
    rng: np.random.Generator,
    prevalence: Prevalence = None,
) -> Evaluation:
    """`evaluate`, for a model that is already bound. The folds depend on `rng`, not the model."""
    check_permutations(permutations)
    shares = class_shares(prevalence, design.names)
    fold_rng, pair_rng, test_rng = rng.spawn(3)
    folds = draw_folds(design, cv, fold_rng)
    relabelling = None
    if permutations:
        relabelling = draw_relabelling(
            design, cv, permutations, test_rng, batched=engine.bound.model.batched
        )
    if not engine.bound.model.batched:
        _announce_time(engine, design, folds.folds, relabelling)

    decisions = engine.decisions(folds.folds, design.labels, "Cross-validating")
    auc = pooled_auc(design, folds.folds, decisions)
    if auc is None and design.hold_out.count > 2:
        pairs = pair_folds(design, pair_rng)
        auc = pooled_auc(design, pairs, engine.decisions(pairs, design.labels, "Ranking pairs"))
    test = None if relabelling is None else permutation_test(engine, relabelling)
    evaluation = summarise(engine.bound, design, folds, decisions, auc, test, shares)
    if not leaves_one_out(design, cv, folds.folds):
        return evaluation
    return _widened(evaluation, run_evaluation(engine, design, None, 0, fold_rng))


def _widened(evaluation: Evaluation, steady: Evaluation) -> Evaluation:
    """Leave-one-out errors can rise and fall together, so that no count of cases describes their
    spread. The default folds' intervals hold, and these are made to include them."""
    classes = {
        name: replace(figures, recall=figures.recall.including(steady.classes[name].recall))
        for name, figures in evaluation.classes.items()
    }
    estimates = {
        name: estimate.including(getattr(steady, name))
        for name in ("balanced_accuracy", "auc", "sensitivity", "specificity")
        if (estimate := getattr(evaluation, name))
    }
    return replace(evaluation, classes=classes, leaves_one_out=True, **estimates)


def _announce_time(
    engine: Engine, design: Design, folds: Sequence[Fold], relabelling: Relabelling | None
) -> None:
    fits = len(folds) + (len(relabelling.folds) * len(relabelling.labellings) if relabelling else 0)
    serial = Engine(engine.bound, engine.n_classes, engine.subjects, jobs=1)
    start = perf_counter()
    serial.balanced_accuracies(folds[:1], design.labels[None], None)
    seconds = (perf_counter() - start) * fits / workers(engine.jobs)
    if seconds > _LONG_SECONDS:
        _log.warning(
            "%s needs up to %s fits: about %s. It stops sooner if the score is clearly chance; "
            "fewer permutations or more jobs also shorten it.",
            engine.bound.name,
            f"{fits:,}",
            f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes",
        )
