"""`evaluate`: how well a model will do on new cases, and whether that could be chance."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.decisions import Fold
from fewcase.core.design import Design, make_design
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions, Prevalence
from fewcase.core.parallel import workers
from fewcase.core.seeds import Seed, generator
from fewcase.core.views import Features, check_order
from fewcase.models.probabilities import class_shares
from fewcase.models.recipes import make_recipe
from fewcase.validation.engine import Engine
from fewcase.validation.folds import Folds, draw_folds, leaves_one_out, pair_folds, widened
from fewcase.validation.metrics import pooled_auc
from fewcase.validation.permutation import (
    Relabelling,
    affordable_repeats,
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
        Text columns and missing values are encoded and imputed inside each fold. Several views
        of the cases are given as a dictionary of arrays or frames.
    y : array of shape (n_cases,)
        Each case's class.
    model : str or classifier
        A built-in model's name, or any scikit-learn classifier or pipeline.
    groups : array of shape (n_cases,), optional
        Each row's subject, for repeated measures.
    cv : None, int, "loo" or a scikit-learn splitter
        By default, repeated stratified folds of whole subjects.
    permutations : int
        0 skips the test.
    rng : int or numpy.random.Generator
        The same seed gives the same result.
    hold_out, blocks : arrays of shape (n_cases,), optional
        What folds keep whole, and what is permuted and counted as one. Both default to `groups`.
    positive : label, optional
        Of two classes; by default the last in sorted order.
    prevalence : float or mapping, optional
        For the predictive values: the positive class's share, or each class's.
    jobs : int, optional
        How many cores to use, -1 for all. The result does not depend on it.

    Returns
    -------
    Evaluation
        With `.balanced_accuracy`, `.auc`, `.sensitivity`, `.specificity`, `.p_value`, `.verdict`,
        `.classes` and `.confusion_matrix`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_iris
    >>> fewcase.evaluate(*load_iris(return_X_y=True), permutations=99).p_value
    0.01
    """
    design = design_for(X, y, groups, hold_out, blocks, positive)
    stream = generator(rng)
    engine = start_engine(model, X, design, stream, jobs)
    return run_evaluation(engine, design, cv, permutations, stream, prevalence)


def design_for(
    X: Any, y: Any, groups: Any, hold_out: Any = None, blocks: Any = None, positive: object = None
) -> Design:
    """`make_design`, for values that must be in the order of the cases."""
    given = {"y": y, "groups": groups, "hold_out": hold_out, "blocks": blocks}
    views = X if isinstance(X, Mapping) else {"X": X}
    for (_, first), (name, second) in combinations([*views.items(), *given.items()], 2):
        check_order(first, second, name)
    return make_design(y, groups, hold_out, blocks, positive)


def start_engine(
    model: Any, X: Any, design: Design, rng: np.random.Generator, jobs: int | None
) -> Engine:
    """The engine for a user's `model` and `X`."""
    features = Features(X if isinstance(X, Mapping) else {"X": X}, None, design.subjects)
    seed = int(rng.integers(2**31))
    recipe, features = make_recipe(model, features, design.classes, seed, FitOptions())
    for view in features.views.values():
        if len(view) != len(design.labels):
            shape = getattr(view.values, "shape", (len(view),))
            raise InputError(f"There are {len(design.labels)} labels, but X has shape {shape}.")
    return Engine(recipe, features, design.n_classes, jobs)


def run_evaluation(
    engine: Engine,
    design: Design,
    cv: Any,
    permutations: int,
    rng: np.random.Generator,
    prevalence: Prevalence = None,
) -> Evaluation:
    """`evaluate`, for a recipe that is already made. The folds depend on `rng`, not the model."""
    check_permutations(permutations)
    shares = class_shares(prevalence, design.names)
    fold_rng, pair_rng, test_rng = rng.spawn(3)
    folds = draw_folds(design, cv, fold_rng)
    relabelling = None
    if permutations:
        cheap = engine.recipe.batched and not engine.recipe.model.nested
        relabelling = draw_relabelling(
            design,
            cv,
            permutations,
            test_rng,
            batched=cheap,
            most_repeats=affordable_repeats(engine),
        )
    if not engine.recipe.batched:
        _announce_time(engine, design, folds.folds, relabelling)

    decisions = engine.decisions(folds.folds, design.labels, "Cross-validating")
    auc = pooled_auc(design, folds.folds, decisions)
    if auc is None and design.hold_out.count > 2:
        pairs = pair_folds(design, pair_rng)
        auc = pooled_auc(design, pairs, engine.decisions(pairs, design.labels, "Ranking pairs"))
    test = None if relabelling is None else permutation_test(engine, relabelling)
    evaluation = summarise(engine.recipe.summary, design, folds, decisions, auc, test, shares)
    singly = leaves_one_out(design, cv, folds.folds)
    evaluation = replace(evaluation, leaves_one_out=singly)
    return widened(evaluation, singly, lambda: run_evaluation(engine, design, None, 0, fold_rng))


def evaluation_folds(design: Design, cv: Any, rng: np.random.Generator) -> Folds:
    """The folds that `run_evaluation` draws from a generator in the same state."""
    return draw_folds(design, cv, rng.spawn(1)[0])


def _announce_time(
    engine: Engine, design: Design, folds: Sequence[Fold], relabelling: Relabelling | None
) -> None:
    fits = len(folds) + (len(relabelling.folds) * len(relabelling.labellings) if relabelling else 0)
    serial = replace(engine, jobs=1)
    start = perf_counter()
    serial.balanced_accuracies(folds[:1], design.labels[None], None)
    seconds = (perf_counter() - start) * fits / workers(engine.jobs)
    if seconds > _LONG_SECONDS:
        _log.warning(
            "%s needs up to %s fits: about %s. It stops sooner if the score is clearly chance; "
            "fewer permutations or more jobs also shorten it.",
            engine.recipe.summary.name,
            f"{fits:,}",
            f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes",
        )
