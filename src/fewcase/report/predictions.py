"""Each case's cross-validated prediction, as a table."""

import pandas as pd

from fewcase.outcome import Study
from fewcase.validation.predictions import class_column, score_columns


def predictions_frame(study: Study) -> pd.DataFrame:
    rows, evaluation = study.rows, study.evaluation
    predictions, names = evaluation.predictions, list(evaluation.classes)
    return rows.predictions(
        {
            "subject": rows.subjects,
            "hold_out": rows.hold_out,
            "block": rows.blocks,
            "label": rows.labels,
            "prediction": class_column(predictions.predicted, names),
            "share_correct": predictions.correct,
            **score_columns(evaluation.scores_at_prevalence(), names, predictions.probabilistic),
            **study.prediction_sets.to_frame(),
        }
    )
