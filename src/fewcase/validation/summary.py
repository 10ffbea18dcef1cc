"""From the folds' decisions to an `Evaluation`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats
from fewcase.core.decisions import Decision, Fold
from fewcase.core.design import Design
from fewcase.core.errors import InputError
from fewcase.core.options import Prevalence
from fewcase.core.recipe import Summary
from fewcase.core.result import NOT_IN_JSON, Estimate, Result
from fewcase.models.probabilities import class_shares, with_priors
from fewcase.validation.folds import Folds, trained_share
from fewcase.validation.intervals import balanced_interval, ranking_interval
from fewcase.validation.metrics import (
    ClassFigures,
    RankedRows,
    class_figures,
    pooled_auc,
)
from fewcase.validation.permutation import PermutationTest
from fewcase.validation.predictions import Predictions

Verdict = Literal["beats-chance", "borderline", "may-be-chance"]

LEVEL = 0.05
FEWEST_PERMUTATIONS = 19
"""Fewer cannot give a p-value as low as `LEVEL`."""


def judge(accuracy: Estimate, chance: float, test: PermutationTest | None) -> Verdict:
    """Borderline if the interval and the test differ. Without a test, the interval decides."""
    votes = [accuracy.low > chance]
    if test and test.permutations >= FEWEST_PERMUTATIONS:
        votes.append(test.p_value <= LEVEL)
    if all(votes):
        return "beats-chance"
    return "borderline" if any(votes) else "may-be-chance"


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """Intervals are 95% intervals for the model fitted on all the cases."""

    model: str
    folds: str
    counted: str
    """The units whose variation sets the intervals' width, such as case, subject or site."""
    units: int
    """How many of them there are."""
    grouped: bool = field(metadata=NOT_IN_JSON)
    """Whether a unit can have several rows."""
    balanced_accuracy: Estimate
    auc: Estimate
    p_value: float | None
    positive: str | None
    """The positive class, if there are two. So too for the sensitivity and specificity."""
    sensitivity: Estimate | None
    specificity: Estimate | None
    accuracy: float
    classes: Mapping[str, ClassFigures]
    prevalence_given: bool
    """If not, predictive values assume the sample's own."""
    confusion_matrix: Floats
    """Rows are true classes and columns predicted ones, in the order of `classes`."""
    permutation: PermutationTest | None
    flags: Mapping[str, float]
    """How often the model raised each of its flags, such as a tie."""
    recipe: Summary
    """What ran, in words."""
    predictions: Predictions = field(metadata=NOT_IN_JSON)
    leaves_one_out: bool = field(default=False, metadata=NOT_IN_JSON)
    """If so, the intervals include those of the default folds."""
    verdict: Verdict = "may-be-chance"
    """Whether the score beats chance. It always follows from the interval and the test."""

    def __post_init__(self) -> None:
        verdict = judge(self.balanced_accuracy, 1 / len(self.classes), self.permutation)
        object.__setattr__(self, "verdict", verdict)

    def scores_at_prevalence(self) -> Floats:
        """Each case's scores. Probabilities assume the prevalence given, or else equal classes."""
        if not (self.prevalence_given and self.predictions.probabilistic):
            return self.predictions.scores
        shares = np.array([figures.prevalence for figures in self.classes.values()])
        return with_priors(self.predictions.scores, shares)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The figures that have an interval."""
        both = {"Balanced accuracy": self.balanced_accuracy, "AUC": self.auc}
        if self.sensitivity and self.specificity:
            return both | {"Sensitivity": self.sensitivity, "Specificity": self.specificity}
        return both | {f"Recall of {name}": c.recall for name, c in self.classes.items()}

    def to_frame(self) -> pd.DataFrame:
        """The figures that have an interval, one per row."""
        return pd.DataFrame(list(self.estimates.values()), index=list(self.estimates))


def summarise(
    recipe: Summary,
    design: Design,
    folds: Folds,
    decisions: Sequence[Decision],
    ranking: RankedRows | None,
    test: PermutationTest | None,
    shares: Floats | None,
) -> Evaluation:
    """Folds with no training rows stand for a model that was fitted elsewhere."""
    probabilistic = recipe.probabilistic
    predictions = Predictions.gather(design.labels, folds.folds, decisions, probabilistic)
    confusion = predictions.confusion()
    rows = confusion.sum(axis=1)
    if not rows.all():
        raise InputError(
            f"These folds never hold out a case of class {design.names[rows.argmin()]!r}. "
            "Use stratified folds, or leave cv out."
        )
    trained_on, correct = trained_share(design, folds.folds), predictions.correct
    values = np.minimum(confusion.diagonal() / rows, 1.0)
    recalls = [
        balanced_interval(value, design, np.where(design.labels == k, correct, np.nan), trained_on)
        for k, value in enumerate(values.tolist())
    ]
    figures = class_figures(confusion, recalls, rows / rows.sum() if shares is None else shares)
    two = design.n_classes == 2
    return Evaluation(
        model=recipe.name,
        folds=folds.description,
        counted=design.units.noun,
        units=len(np.unique(design.units.ids[predictions.tested])),
        grouped=not design.independent,
        balanced_accuracy=balanced_interval(float(values.mean()), design, correct, trained_on),
        auc=_auc(ranking, design, trained_on),
        p_value=test.p_value if test else None,
        positive=design.names[1] if two else None,
        sensitivity=recalls[1] if two else None,
        specificity=recalls[0] if two else None,
        accuracy=float(confusion.trace() / rows.sum()),
        classes=dict(zip(design.names, figures, strict=True)),
        prevalence_given=shares is not None,
        confusion_matrix=confusion,
        permutation=test,
        flags=_flag_rates(decisions),
        recipe=recipe,
        predictions=predictions,
    )


def _auc(ranking: RankedRows | None, design: Design, trained_on: float) -> Estimate:
    if ranking is None:
        return Estimate(np.nan, 0.0, 1.0)
    if not design.independent:  # folds that leave out two subjects train on notably fewer
        trained_on = trained_share(design, ranking.folds)
    # A fold may mix sites, but a model that is used at one site ranks only that site's cases.
    found = [
        ranking_interval(each.auc, design, each.placements, each.pairs, trained_on)
        for each in filter(None, [ranking, ranking.within_sites])
    ]
    return Estimate(ranking.auc, min(i.low for i in found), max(i.high for i in found))


def _flag_rates(decisions: Sequence[Decision]) -> dict[str, float]:
    names = sorted({name for decision in decisions for name in decision.flags})
    return {
        name: float(np.concatenate([d.flags[name][0] for d in decisions if name in d.flags]).mean())
        for name in names
    }


def score_cohort(
    recipe: Summary, decision: Decision, design: Design, prevalence: Prevalence
) -> Evaluation:
    """`design` describes the cohort, with its classes in the model's order."""
    rows = np.arange(len(design.labels))
    folds = Folds([Fold(rows[:0], rows)], "one test on an external cohort")
    auc = pooled_auc(design, folds.folds, [decision])
    shares = class_shares(prevalence, design.names)
    return summarise(recipe, design, folds, [decision], auc, None, shares)
