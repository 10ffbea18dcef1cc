"""The result of a study."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fewcase.analyses.brain import Brain
from fewcase.analyses.covariates import Covariates
from fewcase.analyses.eeg import EEG
from fewcase.analyses.run import Run
from fewcase.cases.cases import Rows
from fewcase.output import write_files
from fewcase.planning.pilot.outlook import Forecast
from fewcase.result import NOT_IN_JSON, Finding, Result
from fewcase.validation.associations import Association
from fewcase.validation.comparison import Comparison
from fewcase.validation.prediction_sets import PredictionSets
from fewcase.validation.summary import Evaluation
from fewcase.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class CaseCounts:
    rows: int
    subjects: int
    features: int
    classes: Mapping[str, int]
    """Rows in each class."""
    subjects_per_class: Mapping[str, int]

    @classmethod
    def of(cls, run: Run) -> "CaseCounts":
        rows, names = run.cases.rows, run.design.names
        who = pd.Series(rows.table.index if rows.subjects is None else rows.subjects)
        by_class = who.groupby(run.design.labels)
        return cls(
            len(who),
            who.nunique(),
            run.cases.features.values.shape[1],
            dict(zip(names, by_class.size().tolist(), strict=True)),
            dict(zip(names, by_class.nunique().tolist(), strict=True)),
        )


@dataclass(frozen=True, repr=False)
class Study(Result):
    """What `fewcase.study` found. A part that does not apply is None."""

    cases: CaseCounts
    evaluation: Evaluation
    """Of several models, that of choosing the best inside each fold."""
    comparison: Comparison | None
    forecast: Forecast
    prediction_sets: PredictionSets
    associated_features: Sequence[Association] | None
    regions: Sequence[Any]
    brain: Brain | None
    eeg: EEG | None
    covariates: Covariates | None
    findings: Sequence[Finding]
    seed: int
    rows: Rows = field(metadata=NOT_IN_JSON)

    def __str__(self) -> str:
        from fewcase.report.study import study_text

        return study_text(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ROC curves."""
        return self.evaluation.plot(ax)

    def to_frame(self) -> pd.DataFrame:
        """Each case's cross-validated prediction."""
        from fewcase.report.predictions import predictions_frame

        return predictions_frame(self)

    def save(self, folder: str | Path, command: str | None = None) -> None:
        """Write the report, which cites `command`, and the JSON, predictions and figures."""
        from fewcase.report.bundle import left_behind, study_files

        files, again = study_files(self, command), Path(folder, "study.json").exists()
        write_files(Path(folder), files, self.rows.inputs)
        if again and (left := left_behind(Path(folder), files)):
            logging.getLogger("fewcase").warning(
                "These files in %s are not from this study: %s.", folder, listed(left)
            )
