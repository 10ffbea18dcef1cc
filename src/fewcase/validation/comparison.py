"""`compare`: several models on the same folds, and an honest score for picking the best."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.core.design import Design
from fewcase.core.errors import InputError
from fewcase.core.options import Prevalence
from fewcase.core.result import Estimate, Result, Z
from fewcase.core.seeds import Seed, generator
from fewcase.models.catalogue import named_models
from fewcase.validation.best_of import CHOSEN, choosing_engine
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import design_for, run_evaluation, start_engine
from fewcase.validation.folds import widened
from fewcase.validation.intervals import DISCOUNT, effective_trials
from fewcase.validation.permutation import check_permutations
from fewcase.validation.predictions import Predictions
from fewcase.validation.summary import Evaluation

if TYPE_CHECKING:
    pass

Models = str | Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    balanced_accuracy: Estimate
    """The first model's less the second's."""


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Several models on the same folds."""

    evaluations: Mapping[str, Evaluation]
    """Each model alone. They have no p-values, since the smallest of several would flatter."""
    differences: Sequence[Difference]
    best: str
    """The model with the highest balanced accuracy; the first among equals."""
    selection: Evaluation
    """Choosing the best again inside each training fold: the score and p-value to report."""
    chosen: Mapping[str, float]
    """The share of the selection's predictions that each model made."""

    def to_frame(self) -> pd.DataFrame:
        """The balanced accuracy of each model, of the selection, and of each difference."""
        rows = {name: each.balanced_accuracy for name, each in self.evaluations.items()}
        rows[self.selection.model] = self.selection.balanced_accuracy
        rows |= {f"{d.first} - {d.second}": d.balanced_accuracy for d in self.differences}
        return pd.DataFrame(list(rows.values()), index=list(rows))


def compare(
    X: Any,
    y: ArrayLike,
    models: Models = ("auto", "csl", "pls-svm"),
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
) -> Comparison:
    """Cross-validate several models on the same folds, and the act of picking the best of them.

    Parameters
    ----------
    X, y, groups, cv, permutations, rng, hold_out, blocks, positive, prevalence, jobs
        As for `evaluate`, which draws the same folds from the same `rng`.
    models : list or dict
        Names or classifiers; or a dictionary from names of your own to them.

    Returns
    -------
    Comparison
        With `.evaluations`, `.differences`, `.best` and `.selection`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_iris
    >>> fewcase.compare(*load_iris(return_X_y=True), ["lda", "naive-bayes"], permutations=0).best
    'lda'
    """
    design = design_for(X, y, groups, hold_out, blocks, positive)
    stream = generator(rng)
    engines = {
        name: start_engine(model, X, design, deepcopy(stream), jobs)
        for name, model in named_models(models).items()
    }
    return run_comparison(engines, design, cv, permutations, stream, prevalence)


def run_comparison(
    engines: Mapping[str, Engine],
    design: Design,
    cv: Any,
    permutations: int,
    rng: np.random.Generator,
    prevalence: Prevalence = None,
) -> Comparison:
    """`compare`, for recipes that are already made."""
    check_permutations(permutations)
    if len(engines) < 2:
        raise InputError("A comparison needs a list of two or more models, such as auto,csl.")
    named = [replace(e, recipe=replace(e.recipe, name=name)) for name, e in engines.items()]

    def each_alone(cv: Any) -> list[Evaluation]:
        each = (run_evaluation(e, design, cv, 0, deepcopy(rng), prevalence) for e in named)
        return [replace(one, model=name) for name, one in zip(engines, each, strict=True)]

    evaluations = each_alone(cv)
    differences = widened(
        _differences(evaluations, design),
        evaluations[0].leaves_one_out,
        lambda: _differences(each_alone(None), design),
    )
    choosing = choosing_engine(named, design, rng)
    selection = run_evaluation(choosing, design, cv, permutations, rng, prevalence)
    flags = dict(selection.flags)
    parts = [*(each.recipe for each in evaluations), selection.recipe]
    recipe = replace(
        selection.recipe,
        methods=list(dict.fromkeys(sentence for part in parts for sentence in part.methods)),
        citations=[work for part in parts for work in part.citations],
    )
    return Comparison(
        evaluations={each.model: each for each in evaluations},
        differences=differences,
        best=max(evaluations, key=lambda each: round(each.balanced_accuracy.value, 9)).model,
        chosen={name: flags.pop(CHOSEN + name, 0.0) for name in engines},
        selection=replace(selection, flags=flags, recipe=recipe),
    )


def _differences(evaluations: Sequence[Evaluation], design: Design) -> list[Difference]:
    return [
        Difference(a.model, b.model, paired_difference(a.predictions, b.predictions, design))
        for a, b in combinations(evaluations, 2)
    ]


def paired_difference(first: Predictions, second: Predictions, design: Design) -> Estimate:
    """Bonett and Price's interval for paired proportions, on the effective number of trials."""
    tested, gaps = first.tested, first.correct - second.correct
    size, rows = DISCOUNT * effective_trials(design, gaps), np.bincount(design.labels[tested])
    weights = 1 / (design.n_classes * rows[design.labels[tested]])
    gaps = gaps[tested]
    value = float(weights @ gaps)
    # One made-up case for each model alone keeps the interval open when they never disagree.
    centre = size * value / (size + 2)
    discordant = (size * float(weights @ np.abs(gaps)) + 2) / (size + 2)
    half = Z * ((discordant - centre**2) / (size + 2)) ** 0.5
    return Estimate(value, max(centre - half, -1.0), min(centre + half, 1.0))
