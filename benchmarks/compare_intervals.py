"""Do the 95% intervals hold for `csl`, and for its paired differences from other models?

    python benchmarks/compare_intervals.py [--replicates 150]

The truth is the balanced accuracy of the model fitted on all 40 cases, on 300 new ones. Each cell
gives the coverage, and in brackets how often the truth was below the interval.
"""

import argparse

import numpy as np
from common import balanced_accuracy
from threadpoolctl import threadpool_limits

import fewcase
from fewcase.core.design import make_design
from fewcase.models.catalogue import named_model
from fewcase.validation.comparison import paired_difference
from fewcase.validation.intervals import accuracy_interval

N, NEW = 40, 300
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
    models = {name: named_model(name) for name in MODELS} | {"auto": fewcase.BlendClassifier()}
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


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--replicates", type=int, default=150)
    replicates = parser.parse_args().replicates
    rng = np.random.default_rng(0)
    for name, cell in CELLS.items():
        runs = [replicate(*cell, rng) for _ in range(replicates)]
        print(name)
        for column in runs[0]:
            pairs = (run[column] for run in runs)
            truth, value, low, high = np.transpose([(t, e.value, e.low, e.high) for t, e in pairs])
            print(
                f"  {column:20}{np.mean((low <= truth) & (truth <= high)):7.1%} "
                f"({np.mean(truth < low):5.1%})  width {100 * np.mean(high - low):4.1f}  truth "
                f"{100 * truth.mean():+5.1f}  error {100 * np.mean(value - truth):+5.1f} "
                f"with SD {100 * np.std(value - truth):4.1f}",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
