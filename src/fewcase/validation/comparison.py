"""`compare`: several models on the same folds, and an honest score for picking the best."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.errors import InputError
from fewcase.models.binding import model_name
from fewcase.result import Estimate, Result, Z
from fewcase.seeds import Seed, generator
from fewcase.validation.design import Design, make_design
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation, start_engine
from fewcase.validation.intervals import DISCOUNT
from fewcase.validation.metrics import Prevalence
from fewcase.validation.nested import CHOSEN, choosing_engine
from fewcase.validation.permutation import check_permutations
from fewcase.validation.predictions import Predictions
from fewcase.validation.summary import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Models = str | Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    balanced_accuracy: Estimate
    """The first model's less the second's."""


@dataclass(frozen=True, repr=False)
class Comparison(Result):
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

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The paired differences with their intervals."""
        from fewcase.report.comparison import draw_differences

        return draw_differences(self, ax)

    def __str__(self) -> str:
        from fewcase.report.comparison import comparison_text

        return comparison_text(self)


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

    `models` lists names or classifiers, or maps names of your own to them. Everything else is as
    for `evaluate`, which draws the same folds from the same `rng`.
    """
    design = make_design(y, groups, hold_out, blocks, positive)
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
    """`compare`, for models that are already bound."""
    check_permutations(permutations)
    named = [replace(e, bound=replace(e.bound, name=name)) for name, e in engines.items()]

    def each_alone(cv: Any) -> list[Evaluation]:
        return [run_evaluation(e, design, cv, 0, deepcopy(rng), prevalence) for e in named]

    evaluations = each_alone(cv)
    differences = _differences(evaluations, design)
    if evaluations[0].leaves_one_out:  # as for one model, intervals include the default folds'
        steady = _differences(each_alone(None), design)
        differences = [_widened(*pair) for pair in zip(differences, steady, strict=True)]
    choosing = choosing_engine(named, design, rng)
    selection = run_evaluation(choosing, design, cv, permutations, rng, prevalence)
    flags = dict(selection.flags)
    return Comparison(
        evaluations={each.model: each for each in evaluations},
        differences=differences,
        best=max(evaluations, key=lambda each: round(each.balanced_accuracy.value, 9)).model,
        chosen={name: flags.pop(CHOSEN + name, 0.0) for name in engines},
        selection=replace(selection, flags=flags),
    )


def _differences(evaluations: Sequence[Evaluation], design: Design) -> list[Difference]:
    return [
        Difference(a.model, b.model, paired_difference(a.predictions, b.predictions, design))
        for a, b in combinations(evaluations, 2)
    ]


def _widened(difference: Difference, other: Difference) -> Difference:
    both = difference.balanced_accuracy.including(other.balanced_accuracy)
    return replace(difference, balanced_accuracy=both)


def named_models(models: Models) -> dict[str, Any]:
    """Each model under the name that results give it. A string is split at its commas."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    named: dict[str, Any] = {}
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    elif not hasattr(models, "fit"):
        for number, model in enumerate(models, start=1):
            name = model_name(model)
            if isinstance(model, str) and name in named:
                raise InputError(f"The model {name!r} is listed twice. List each model once.")
            named[f"{name} ({number})" if name in named else name] = model
    if len(named) < 2:
        raise InputError("A comparison needs a list of two or more models, such as auto,csl.")
    return named


def paired_difference(first: Predictions, second: Predictions, design: Design) -> Estimate:
    """Bonett and Price's interval for paired proportions, on the size that accuracies count."""
    tested = first.tested
    trials, rows = DISCOUNT * design.trials(tested), np.bincount(design.labels[tested])
    weights = 1 / (design.n_classes * rows[design.labels[tested]])
    gaps = (first.correct - second.correct)[tested]
    value = float(weights @ gaps)
    # One made-up case for each model alone keeps the interval open when they never disagree.
    centre = trials * value / (trials + 2)
    discordant = (trials * float(weights @ np.abs(gaps)) + 2) / (trials + 2)
    half = Z * ((discordant - centre**2) / (trials + 2)) ** 0.5
    return Estimate(value, max(centre - half, -1.0), min(centre + half, 1.0))
