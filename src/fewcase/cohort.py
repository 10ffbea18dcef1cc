"""The result of scoring a fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from fewcase.analyses.application import Application
from fewcase.result import NOT_IN_JSON, Finding, Result
from fewcase.validation.metrics import Prevalence
from fewcase.validation.summary import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """A fitted model's score on labelled cases from elsewhere."""

    classes: Mapping[str, int]
    evaluation: Evaluation
    findings: Sequence[Finding]
    predictions: pd.DataFrame = field(metadata=NOT_IN_JSON)

    @classmethod
    def of(cls, applied: Application, alpha: float, prevalence: Prevalence) -> "Cohort":
        evaluation, frame = applied.score(prevalence), applied.to_frame(alpha, prevalence)
        counts = {name: int((frame["label"] == name).sum()) for name in evaluation.classes}
        return cls(counts, evaluation, applied.new.rows.findings, frame)

    def __str__(self) -> str:
        from fewcase.report.fitted import cohort_text

        return cohort_text(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ROC curves."""
        return self.evaluation.plot(ax)

    def to_frame(self) -> pd.DataFrame:
        """Each case's prediction."""
        return self.predictions
