"""`auto` on noise and on planted markers: p-values, intervals, sets and probabilities.

    python -m benchmarks.models.auto_honesty [--replicates 100]

The truth is the balanced accuracy, on 300 new cases per class, of the model fitted on all cases.
Sets (at 0.1) and probabilities are those that a saved model would give the new cases.
"""

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import balanced_accuracy, run, seeded, sized
from benchmarks.models.families import with_markers
from fewcase.models.conformal.p_values import Ranking

REPLICATES, _NEW = sized(100, 1), 600
CELLS = {
    "noise, 20 × 30": (20, 30, 1, 0, 0, 1),
    "noise, 40 × 500, shared factors": (40, 500, 1, 0, 0.4, 1),
    "noise, 20 × 200, 3 rows each": (20, 200, 1, 0, 0, 3),
    "3 markers of 2 SD, 60 × 2,000": (60, 2000, 3, 2 * 3**0.5, 0, 1),
    "3 markers of 1.2 SD, 40 × 500": (40, 500, 3, 1.2 * 3**0.5, 0, 1),
    "100 weak markers, 40 × 200": (40, 200, 100, 2.4, 0, 1),
}
"""Subjects, features, markers, distance, loading of shared noise, and rows per subject."""


def replicate(n, n_features, n_markers, distance, loading, rows_each, rng):
    y = np.arange(n + _NEW) % 2
    subjects = np.r_[np.arange(n).repeat(rows_each), np.arange(n, len(y))]
    X, y = with_markers(y, n_features, n_markers, distance, loading, rng)[subjects], y[subjects]
    if rows_each > 1:
        X += 0.5 * rng.standard_normal(X.shape)
    (X, new), (y, truth), groups = np.split(X, [-_NEW]), np.split(y, [-_NEW]), subjects[:-_NEW]
    result = fewcase.evaluate(X, y, "auto", groups, permutations=99, rng=rng)
    state = fewcase.AutoClassifier().fit(X, y, groups).state_
    decision, interval = state.decide(new), result.balanced_accuracy
    accuracy = balanced_accuracy(truth, decision.predicted[0])
    ranking = Ranking.of(state.left_out_logits, y, groups, None, rng)
    return {
        "score": interval.value,
        "truth": accuracy,
        "p <= 0.05": result.p_value <= 0.05,
        "covered": interval.low <= (accuracy if distance else 0.5) <= interval.high,
        "confidence": decision.scores[0].max(axis=1).mean(),
        "sets": np.mean(ranking.p_values(state.logits(new), None)[np.arange(_NEW), truth] > 0.1),
        "few features": result.flags["few features"],
    }


def main(replicates=REPLICATES):
    for name, cell in sized(list(CELLS.items()), list(CELLS.items())[:1]):
        rng = seeded(name)
        means = 100 * pd.DataFrame([replicate(*cell, rng) for _ in range(replicates)]).mean()
        print(f"{name}: {means.round(1).to_dict()}", flush=True)


if __name__ == "__main__":
    run(main)
