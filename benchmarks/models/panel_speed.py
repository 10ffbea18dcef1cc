"""A whole panel study against scikit-learn's `permutation_test_score` on `SelectKBest`.

    python -m benchmarks.models.panel_speed

Processor time on one thread, with 999 permutations and 10 × 5 folds. The peer keeps five features
for standardised logistic regression; a slice of its permutations is timed and scaled to 999.
"""

from functools import partial

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.common import cpu_seconds, run, sized
from benchmarks.models.panel_accuracy import sparse_task

SLICE, PERMUTATIONS = sized(5, 1), sized(999, 9)


def peer(X, y):
    model = make_pipeline(SelectKBest(k=5), StandardScaler(), LogisticRegression())
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=sized(10, 1), random_state=0)
    permutation_test_score(model, X, y, cv=cv, n_permutations=SLICE, scoring="balanced_accuracy")


def main():
    for n, p in sized([(60, 30), (60, 2000), (100, 10_000)], [(20, 10)]):
        X, y = sparse_task(p, 3, 3, 0, n, np.random.default_rng(0))
        theirs = cpu_seconds(partial(peer, X, y), 2) * 1000 / (SLICE + 1)
        jobs = {
            "evaluate": partial(fewcase.evaluate, X, y, "panel"),
            "study": partial(fewcase.study, X, y, panel=5),
            "study with auto size": partial(fewcase.study, X, y, panel="auto"),
        }
        for name, job in jobs.items():
            ours = cpu_seconds(partial(job, permutations=PERMUTATIONS), 2)
            print(f"{n} × {p}, {name}: {ours:.2f} s, {theirs:.0f} s, {theirs / ours:.0f} times")


if __name__ == "__main__":
    run(main)
