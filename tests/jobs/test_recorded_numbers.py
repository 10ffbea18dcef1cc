"""The same seed gives the numbers that it gave. Run this file to record them after a fix."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from jobs.saved_models import confounded, recordings, scans, table

import fewcase

RECORDED = Path(__file__).with_name("recorded_numbers.json")
STUDIES = {
    "table": (table, {"confounds": None}),
    "confounds": (table, {}),
    "balanced": (confounded, {}),
    "comparison": (table, {"model": "blend,lda,csl", "cv": "loo"}),
    "scans": (scans, {}),
    "recordings": (recordings, {"model": "blend"}),
}


def numbers(name, folder):
    if name == "plan":
        plan = fewcase.plan(8, 0.85)
        return [plan.per_class, plan.expected_accuracy, plan.probability]
    kind, more = STUDIES[name]
    source, options = kind(folder, 0)
    study = fewcase.study(source, "label", permutations=39, **{"model": "blend"} | options | more)
    estimates = [study.evaluation.balanced_accuracy, study.evaluation.auc, study.forecast.at(100)]
    estimates += [region.balanced_accuracy for region in study.regions]
    found = [number for estimate in estimates for number in vars(estimate).values()]
    if study.evaluation.model == "blend":
        found += study.prediction_sets.p_values[:3].ravel().tolist()
    return [*found, study.evaluation.p_value, *study.evaluation.predictions.scores[:3, 0]]


@pytest.mark.parametrize("name", [*STUDIES, "plan"])
def test_the_numbers_are_as_recorded(name, tmp_path):
    expected = json.loads(RECORDED.read_text())[name]
    np.testing.assert_allclose(numbers(name, tmp_path), expected, atol=1e-4)


if __name__ == "__main__":
    lines = []
    for name in [*STUDIES, "plan"]:
        with TemporaryDirectory() as folder:
            lines.append(f' "{name}": {np.round(numbers(name, Path(folder)), 6).tolist()}')
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
