"""On pure noise, does picking the best of several models inflate the score or the p-value?

    python benchmarks/compare_selection.py [--replicates 300]

30 cases with 20 features, five folds and 99 permutations.
"""

import argparse

import numpy as np
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import fewcase

MODELS = ["auto", "csl", "pls-svm", "ols-svm"]


def replicate(rng):
    """The score and p-value of the model that looks best, then of nested selection."""
    X, y = rng.normal(size=(30, 20)), rng.permutation(np.arange(30) % 2)
    settings = {"cv": KFold(5), "permutations": 99, "rng": int(rng.integers(2**31))}
    comparison = fewcase.compare(X, y, MODELS, **settings)
    picked = fewcase.evaluate(X, y, comparison.best, **settings)
    return [(r.balanced_accuracy.value, r.p_value <= 0.05) for r in (picked, comparison.selection)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--replicates", type=int, default=300)
    replicates = parser.parse_args().replicates
    rng = np.random.default_rng(0)
    runs = 100 * np.array([replicate(rng) for _ in range(replicates)])
    means, errors = runs.mean(axis=0), runs.std(axis=0, ddof=1) / replicates**0.5
    for name, mean, error in zip(("Picked afterwards", "Nested"), means, errors, strict=True):
        print(
            f"{name:18} balanced accuracy {mean[0]:.1f} ± {error[0]:.1f} (target: 50), "
            f"p ≤ 0.05 in {mean[1]:.1f}% ± {error[1]:.1f} (target: at most 5)"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
