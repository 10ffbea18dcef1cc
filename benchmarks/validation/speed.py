"""`evaluate` with 999 permutations against scikit-learn's `permutation_test_score`.

    python -m benchmarks.validation.speed

One thread each. The peer is standardised logistic regression on 10 × 5 folds; a slice of its
permutations is timed and scaled to 999. The last line is the peak memory of a whole study.
"""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.common import run, seconds, sized

# Cases, features, the peer's slice of permutations, and the target ratio.
SIZES = [
    (60, 30, 9, 300),
    (100, 10_000, 3, 150),
    (2000, 50, 9, 10),
    (35, 400, 9, None),
    (500, 120, 5, None),
]


def cases(n, features):
    X = np.random.default_rng(n).normal(size=(n, features))
    y = np.arange(n) % 2
    X[:, :5] += 0.6 * y[:, None]
    return X, y


def peer(X, y, permutations):
    permutation_test_score(
        make_pipeline(StandardScaler(), LogisticRegression()),
        X,
        y,
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0),
        n_permutations=permutations,
        scoring="balanced_accuracy",
    )


def study_memory(n, features):
    X, y = cases(n, features)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "cases.csv")
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(table, index=False)
        command = [Path(sys.executable).with_name("fewcase"), "study", table, "--label", "label"]
        subprocess.run([*command, "--out", folder], check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20


def main():
    fewcase.evaluate(*cases(20, 2000), permutations=9)
    for n, features, part, target in sized(SIZES, [(20, 5, 1, None)]):
        X, y = cases(n, features)
        theirs = seconds(partial(peer, X, y, part), 2) * 1000 / (part + 1)
        ours = seconds(partial(fewcase.evaluate, X, y), 2)
        print(
            f"{n} × {features}: {ours:.2f} s against {theirs:.0f} s, {theirs / ours:.0f} times "
            f"faster (target {target}; {fewcase.evaluate(X, y, permutations=0).folds})"
        )
    rows = sized(6000, 20)
    print(f"Study of {rows} × 50: peak {study_memory(rows, 50):.2f} GB (target: under 2)")


if __name__ == "__main__":
    run(main)
