"""From the folds' decisions to an `Evaluation`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fewcase.arrays import Floats
from fewcase.errors import InputError
from fewcase.models.binding import Bound
from fewcase.models.interface import Decision
from fewcase.models.priors import with_priors
from fewcase.result import NOT_IN_JSON, Estimate, Result
from fewcase.validation.design import Design
from fewcase.validation.folds import Folds, trained_share
from fewcase.validation.intervals import accuracy_interval, auc_interval, effective_size
from fewcase.validation.metrics import ClassFigures, class_figures
from fewcase.validation.permutation import PermutationTest
from fewcase.validation.predictions import Predictions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """Intervals are 95% intervals for the model fitted on all the cases."""

    model: str
    folds: str
    counted: str
    """What the intervals count as one observation: case, subject, block or hold-out group."""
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
    predictions: Predictions = field(metadata=NOT_IN_JSON)
    leaves_one_out: bool = field(default=False, metadata=NOT_IN_JSON)
    """If so, the intervals include those of the default folds."""

    def scores_at_prevalence(self) -> Floats:
        """Each case's scores. Probabilities assume the prevalence given, or else equal classes."""
        if not (self.prevalence_given and self.predictions.probabilistic):
            return self.predictions.scores
        shares = np.array([figures.prevalence for figures in self.classes.values()])
        return with_priors(self.predictions.scores, shares)

    def __str__(self) -> str:
        from fewcase.report.evaluation import evaluation_text

        return evaluation_text(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ROC curves."""
        from fewcase.report.evaluation_figures import roc

        return roc(self, ax)

    def to_frame(self) -> "pd.DataFrame":
        """The figures that have an interval, one per row."""
        from fewcase.report.evaluation import estimates_frame

        return estimates_frame(self)


def summarise(
    bound: Bound,
    design: Design,
    folds: Folds,
    decisions: Sequence[Decision],
    auc: float | None,
    test: PermutationTest | None,
    shares: Floats | None,
) -> Evaluation:
    """Folds with no training rows stand for a model that was fitted elsewhere."""
    probabilistic = bound.model.probabilistic
    predictions = Predictions.gather(design.labels, folds.folds, decisions, probabilistic)
    confusion = predictions.confusion()
    rows = confusion.sum(axis=1)
    if not rows.all():
        raise InputError(
            f"These folds never hold out a case of class {design.names[rows.argmin()]!r}. "
            "Use stratified folds, or leave cv out."
        )
    weights = design.counted.rows_per_class(design.labels, design.n_classes, predictions.tested)
    sizes = np.array([effective_size(column) for column in weights.T])
    chance = 1 / design.n_classes
    trained_on = trained_share(design, folds.folds)
    values = np.minimum(confusion.diagonal() / rows, 1.0)
    recalls = [
        accuracy_interval(float(value), size, chance, trained_on)
        for value, size in zip(values, sizes, strict=True)
    ]
    figures = class_figures(confusion, recalls, rows / rows.sum() if shares is None else shares)
    two = design.n_classes == 2
    return Evaluation(
        model=bound.name,
        folds=folds.description,
        counted=design.counted.noun,
        balanced_accuracy=design.interval(float(values.mean()), predictions.tested, trained_on),
        auc=Estimate(np.nan, 0.0, 1.0) if auc is None else auc_interval(auc, sizes, trained_on),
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
        predictions=predictions,
    )


def _flag_rates(decisions: Sequence[Decision]) -> dict[str, float]:
    names = sorted({name for decision in decisions for name in decision.flags})
    return {
        name: float(np.concatenate([d.flags[name][0] for d in decisions if name in d.flags]).mean())
        for name in names
    }
