"""Does scikit-learn, trained at the size that `plan` recommends, lose what was asked for?

python -m benchmarks.planning.accuracy [average] [selection] [assurance]
"""

from itertools import islice, product

import numpy as np

import fewcase
from benchmarks.common import run, sized
from tests.planning.brute_force import class_means, excess_errors

WITHIN, RUNS = 0.02, sized(2000, 5)
RATIOS = ("1:1", "1:4", "1:1:1:1")


def studies(model, features, accuracy, ratio, informative=None, assurance=None, fewer=0):
    plan = fewcase.plan(
        features, accuracy, model, WITHIN, ratio=ratio, informative=informative, assurance=assurance
    )
    means = class_means(accuracy, len(plan.counts), informative or features)
    rng = np.random.default_rng([features, plan.per_class])
    name = f"{model:11} M={features:<5} K={informative or '-':<3} {accuracy:.2f} {ratio:8}"
    counts = np.array(plan.counts) // plan.per_class * (plan.per_class - fewer)
    found = excess_errors(model, means, counts, features, rng, 8192 if assurance else 2048)
    return plan, f"{name} N={plan.per_class:<5}", found


def mean_excess(cells, limit, standard_error):
    worst = 0
    for cell in sized(cells, cells[:1]):
        plan, name, found = studies(*cell)
        # Small studies fail rarely but badly, which a few runs would miss.
        errors = list(islice(found, sized(max(30, 30_000 // plan.total), 3)))
        while np.std(errors) / np.sqrt(len(errors)) > sized(standard_error, 1):
            errors += islice(found, 20)
        mean, error = 100 * np.mean(errors), 100 * np.std(errors) / np.sqrt(len(errors))
        predicted = 100 * (plan.best_accuracy - plan.expected_accuracy)
        worst = max(worst, abs(mean - 100 * WITHIN))
        print(f"{name} predicted {predicted:.2f}  measured {mean:.2f} ± {error:.2f}", flush=True)
        if 100 * WITHIN - mean > limit:
            fewer = 100 * np.mean(list(islice(studies(*cell, fewer=1)[2], len(errors))))
            print(f"    with one case fewer, measured {fewer:.2f}")
    print(f"Furthest from {100 * WITHIN:g} points: {worst:.2f} (target {limit})\n")


def average():
    cells = [*product(("lda", "qda"), (2, 10, 50), (0.70, 0.85, 0.95), RATIOS)]
    cells += [("qda", features, 0.8, ratio) for features in (5, 13, 30) for ratio in RATIOS]
    cells += [("naive-bayes", features, 0.8, ratio) for features in (5, 80) for ratio in RATIOS]
    mean_excess(cells, 0.3, 0.0004)


def selection():
    cells = [("lda", 5000, a, "1:1", k) for a, k in product((0.70, 0.85, 0.95), (5, 20))]
    cells += [("lda", 5000, 0.9, "1:1", 1), ("lda", 5000, 0.9, "1:1", 50)]
    cells += [("lda", 5000, 0.85, ratio, 10) for ratio in RATIOS[1:]]
    cells += [(model, 5000, 0.85, "1:1", 10) for model in ("qda", "naive-bayes")]
    cells += [("qda", 5000, 0.85, ratio, 4) for ratio in RATIOS]
    cells += [("qda", 5000, 0.95, "1:1:1:1", 14)]
    mean_excess(cells, 1, 0.0015)


def assurance(runs=RUNS):
    cells = [
        ("lda", 2, 0.70, "1:1", None, 0.8),
        ("lda", 2, 0.95, "1:4", None, 0.9),
        ("lda", 10, 0.85, "1:1", None, 0.8),
        ("lda", 10, 0.70, "1:4", None, 0.95),
        ("lda", 50, 0.95, "1:1", None, 0.8),
        ("lda", 2, 0.85, "1:1:1:1", None, 0.8),
        ("lda", 10, 0.85, "1:1:1:1", None, 0.8),
        ("qda", 2, 0.85, "1:1", None, 0.8),
        ("qda", 10, 0.75, "1:1", None, 0.9),
        ("qda", 13, 0.85, "1:4", None, 0.8),
        ("qda", 5, 0.85, "1:1:1:1", None, 0.8),
        ("qda", 14, 0.90, "1:1:1:1", None, 0.8),
        ("qda", 50, 0.95, "1:1", None, 0.8),
        ("lda", 5000, 0.95, "1:1", 5, 0.8),
    ]
    worst = 0
    for cell in sized(cells, cells[:1]):
        plan, name, found = studies(*cell)
        name += f" asked {cell[-1]:.0%}  stated {plan.probability:.1%}"
        share = 100 * np.mean(np.fromiter(found, float, runs) <= WITHIN)
        worst = max(worst, abs(share - 100 * cell[-1]))
        error = np.sqrt(share * (100 - share) / runs)
        print(f"{name}  measured {share:.1f}% ± {error:.1f}", flush=True)
        if share - 100 * cell[-1] > 3:
            fewer = np.mean(np.fromiter(studies(*cell, fewer=1)[2], float, runs) <= WITHIN)
            print(f"    with one case fewer, measured {fewer:.1%}")
    print(f"Furthest from the stated assurance: {worst:.1f} points (target 3)\n")


if __name__ == "__main__":
    run(average, selection, assurance)
