"""Where case-based learning helps and where it hurts, against its own baseline.

    python -m benchmarks.models.csl_accuracy [--draws 100]

Both use one PLS component and their default settings. Each draw has fresh training and test cases.
"""

import numpy as np

from benchmarks.common import draw, run, sized, tables
from fewcase import CaseBasedClassifier

DRAWS = sized(100, 2)


def simulated(features, distance, factors=0):
    """Gaussian classes `distance` apart, plus noise factors that all features share."""

    def sample(rng):
        y = np.arange(96 + sized(24, 2)) % 2
        X = rng.normal(size=(len(y), features)) + y[:, None] * distance / features**0.5
        X += rng.normal(size=(len(y), factors)) @ rng.normal(0, 0.5, size=(factors, features))
        return X[:96], y[:96], X[96:], y[96:]

    return sample


def real(X, y):
    def sample(rng):
        train, rest = draw(y, [20, 20], rng)
        test = rest[draw(y[rest], [5, 5], rng)[0]]
        return X[train], y[train], X[test], y[test]

    return sample


def outcomes(sample, draws, rng):
    """For each draw, the baseline's accuracy, the gain over it, and the share of ties."""
    rows = []
    for _ in range(draws):
        X, y, new, truth = sample(rng)
        found = CaseBasedClassifier().fit(X, y).explain(new)
        baseline = (found.baseline == truth).mean()
        rows.append([baseline, (found.prediction == truth).mean() - baseline, found.tied.mean()])
    return 100 * np.array(rows)


def show(name, rows):
    baseline, gain, tied = rows.mean(axis=0)
    error = rows[:, 1].std(ddof=1) / len(rows) ** 0.5
    print(f"{name:44}{baseline:9.1f}{gain:+8.1f} ± {error:.1f}{tied:7.0f}%", flush=True)


def main(draws=DRAWS):
    rng = np.random.default_rng(0)
    print(f"{'96 simulated cases':44} baseline   gain of CSL    ties")
    for name, sample in {
        "10 independent features": simulated(10, 1.5),
        "200 independent features": simulated(200, 2.2),
        "2,000 independent features": simulated(2000, 3.0),
        "200 features, 5 shared noise factors": simulated(200, 3.5, factors=5),
        "2,000 features, 5 shared noise factors": simulated(2000, 10.0, factors=5),
    }.items():
        show(name, outcomes(sample, draws, rng))
    print("Real tables: the two largest classes, 20 cases of each")
    for folder, kind in (("curves", "tall"), ("wide", "wide")):
        usable = [real(X, y) for _, X, y in tables(folder) if np.bincount(y)[1] >= 25]
        each = np.array([outcomes(sample, draws, rng) for sample in usable])
        show(f"mean of {len(usable)} {kind} tables", each.mean(axis=0))


if __name__ == "__main__":
    run(main)
