"""Each case's cross-validated prediction, as a table."""

import numpy as np
import pandas as pd

from fewcase.outcome import Study


def predictions_frame(study: Study) -> pd.DataFrame:
    rows, evaluation = study.rows, study.evaluation
    predictions, names = evaluation.predictions, list(evaluation.classes)
    columns = {
        **rows.identity(),
        "subject": rows.subjects,
        "hold_out": rows.hold_out,
        "block": rows.blocks,
        "label": rows.labels,
        "prediction": np.array([*names, None], dtype=object)[predictions.predicted],
        "share_correct": predictions.correct,
    }
    kind = "probability" if predictions.probabilistic else "score"
    scores = evaluation.scores_at_prevalence()
    columns |= {f"{kind}_{name}": scores[:, k] for k, name in enumerate(names)}
    frame = pd.DataFrame({name: values for name, values in columns.items() if values is not None})
    return frame.join(study.prediction_sets.to_frame())
