"""Does a comparison of models keep its promises?

    python -m benchmarks.validation.comparison [intervals] [selection] [--replicates N]

intervals: do the 95% intervals hold for `csl`, and for its paired differences from other models?
The truth is the balanced accuracy of the model fitted on all 40 cases, on 300 new ones. Each cell
gives the coverage, and in brackets how often the truth was below the interval.

selection: on pure noise, does picking the best of several models inflate the score or the p-value?
"""

import numpy as np
from sklearn.model_selection import KFold

import fewcase
from benchmarks.common import balanced_accuracy, run, sized
from fewcase.core.design import make_design
from fewcase.models.catalogue import named_model
from fewcase.validation.comparison import paired_difference
from fewcase.validation.intervals import accuracy_interval

N, NEW = 40, sized(300, 10)
INTERVALS, SELECTIONS = sized(150, 1), sized(300, 2)
CANDIDATES = ["auto", "csl", "pls-svm", "ols-svm"]
MODELS = ("csl", "pls-svm", "auto")
CELLS = {
    "10 features": (10, 1.8, 0),
    "30 features, no signal": (30, 0.0, 0),
    "100 features, no signal": (100, 0.0, 0),
    "100 features": (100, 2.6, 0),
    "100 features, 5 noise factors": (100, 4.0, 5),
}


def replicate(features, distance, factors, rng):
    """(truth, interval) for each column of the table."""
    y = np.arange(N + NEW) % 2
    X = rng.normal(size=(len(y), features)) + y[:, None] * distance / features**0.5
    X += rng.normal(size=(len(y), factors)) @ rng.normal(0, 0.5, size=(factors, features))
    seed, design = int(rng.integers(2**31)), make_design(y[:N])
    models = {name: named_model(name) for name in MODELS} | {"auto": fewcase.AutoClassifier()}
    fitted = {name: model.fit(X[:N], y[:N]) for name, model in models.items()}
    truth = {name: balanced_accuracy(y[N:], fitted[name].predict(X[N:])) for name in MODELS}
    found = {name: fewcase.evaluate(X[:N], y[:N], name, None, None, 0, seed) for name in MODELS}
    # What counting cases would give under leave-one-out.
    left_out = balanced_accuracy(y[:N], fitted["csl"].explain().prediction)
    columns = {
        "csl": (truth["csl"], found["csl"].balanced_accuracy),
        "csl, leave-one-out": (truth["csl"], accuracy_interval(left_out, N, 0.5, 1 - 1 / N)),
        "pls-svm": (truth["pls-svm"], found["pls-svm"].balanced_accuracy),
    }
    for a, b in (("csl", "pls-svm"), ("auto", "pls-svm")):
        interval = paired_difference(found[a].predictions, found[b].predictions, design)
        columns[f"{a} - {b}"] = (truth[a] - truth[b], interval)
    return columns


def intervals(replicates=INTERVALS):
    rng = np.random.default_rng(0)
    for name, cell in list(CELLS.items())[: sized(None, 1)]:
        runs = [replicate(*cell, rng) for _ in range(replicates)]
        print(name)
        for column in runs[0]:
            pairs = (each[column] for each in runs)
            truth, value, low, high = np.transpose([(t, e.value, e.low, e.high) for t, e in pairs])
            print(
                f"  {column:20}{np.mean((low <= truth) & (truth <= high)):7.1%} "
                f"({np.mean(truth < low):5.1%})  width {100 * np.mean(high - low):4.1f}  truth "
                f"{100 * truth.mean():+5.1f}  error {100 * np.mean(value - truth):+5.1f} "
                f"with SD {100 * np.std(value - truth):4.1f}",
                flush=True,
            )


def picked_and_nested(rng):
    """The score and p-value of the model that looks best, then of nested selection."""
    X, y = rng.normal(size=(30, 20)), rng.permutation(np.arange(30) % 2)
    settings = {"cv": KFold(5), "permutations": 99, "rng": int(rng.integers(2**31))}
    comparison = fewcase.compare(X, y, CANDIDATES, **settings)
    picked = fewcase.evaluate(X, y, comparison.best, **settings)
    return [(r.balanced_accuracy.value, r.p_value <= 0.05) for r in (picked, comparison.selection)]


def selection(replicates=SELECTIONS):
    """On 30 cases with 20 features, five folds and 99 permutations."""
    rng = np.random.default_rng(0)
    runs = 100 * np.array([picked_and_nested(rng) for _ in range(replicates)])
    means, errors = runs.mean(axis=0), runs.std(axis=0, ddof=1) / replicates**0.5
    for name, mean, error in zip(("Picked afterwards", "Nested"), means, errors, strict=True):
        print(
            f"{name:18} balanced accuracy {mean[0]:.1f} ± {error[0]:.1f} (target: 50), "
            f"p ≤ 0.05 in {mean[1]:.1f}% ± {error[1]:.1f} (target: at most 5)"
        )


if __name__ == "__main__":
    run(intervals, selection)
