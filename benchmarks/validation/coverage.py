"""Do the intervals cover the truth with subjects, matched pairs and held-out sites?

    python -m benchmarks.validation.coverage [--model lda] [--replicates 500] [--most-rows 600]

The truth is how the model fitted on all of a replicate's cases does on 6,000 cases of new units.
For sites, the true AUC is the mean of those within each new site. The width is compared with the t
interval over the units' own accuracies. The intervals' constants were set on other draws.
"""

import numpy as np
import pandas as pd
from scipy import stats

import fewcase
from benchmarks.common import run, sized
from benchmarks.validation.populations import SIGNALS, cells
from fewcase.core.design import make_design
from fewcase.models.catalogue import named_model
from fewcase.validation.comparison import paired_difference

FIGURES = ["balanced_accuracy", "auc", "sensitivity", "specificity"]


def true_figures(model, X, y, given, new_X, new_y):
    if model == "auto":
        fitted = fewcase.AutoClassifier().fit(X, y, given.get("groups"))
    else:
        fitted = named_model(model).fit(X, y)
    scores = fitted.predict_proba(new_X)[:, 1]
    if "hold_out" in given:  # each new site has two cases of each class, in turn
        gaps = scores.reshape(-1, 4)[:, 1::2, None] - scores.reshape(-1, 4)[:, None, ::2]
        auc = np.mean((1 + np.sign(gaps)) / 2)
    else:
        ranks = stats.rankdata(scores)
        auc = 0.5 + (ranks[new_y == 1].mean() - ranks[new_y == 0].mean()) / len(ranks)
    found, cleared = np.mean(scores[new_y == 1] > 0.5), np.mean(scores[new_y == 0] <= 0.5)
    return dict(zip(FIGURES, [(found + cleared) / 2, auc, found, cleared], strict=True))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def one_model(model, population, signal, X, y, given, new):
    tested = population.family == "pairs" and signal == "none"
    result = fewcase.evaluate(X, y, model, permutations=39 * tested, **given)
    truth = true_figures(model, X, y, given, *new)
    if signal == "none":
        truth |= {"balanced_accuracy": 0.5, "auc": 0.5}
    unit = next(iter(given.values()), np.arange(len(y)))
    own = np.bincount(unit, result.predictions.correct) / np.bincount(unit)
    return {
        **{name: covers(getattr(result, name), truth[name]) for name in FIGURES},
        "width": result.balanced_accuracy.high - result.balanced_accuracy.low,
        "t width": 2 * stats.t.ppf(0.975, len(own) - 1) * own.std(ddof=1) / np.sqrt(len(own)),
        "AUC's bias": result.auc.value - truth["auc"],
        "p ≤ 0.05": float(result.p_value <= 0.05) if tested else np.nan,
    }


def two_models(model, population, signal, X, y, given, new):
    names = (model, "qda")
    said = [fewcase.evaluate(X, y, name, permutations=0, **given).predictions for name in names]
    first, second = (true_figures(name, X, y, given, *new)["balanced_accuracy"] for name in names)
    return {"difference": covers(paired_difference(*said, make_design(y, **given)), first - second)}


def measured(replicate, model, replicates, most_rows):
    """The mean of each cell's replicates, in %."""
    means = {}
    for number, population, signal in cells(most_rows):
        rng = np.random.default_rng([number, 2027])
        new = population.new_cases(SIGNALS[signal], rng)
        draws = (population.draw(SIGNALS[signal], rng) for _ in range(sized(replicates, 2)))
        found = pd.DataFrame(replicate(model, population, signal, *draw, new) for draw in draws)
        means[population.family, population.units, str(population), signal] = 100 * found.mean()
    return pd.DataFrame(means).T


def figures(model="lda", replicates=500, most_rows=600):
    table = measured(one_model, model, replicates, most_rows)
    table["over t"] = 100 * table["width"] / table.pop("t width")
    print(table.droplevel(1).round(1).to_string(na_rep=""))
    ranges = table.groupby(level=0, sort=False)[FIGURES].agg(["min", "mean"])
    print(f"\nCoverage over each family's cells (target 93):\n{ranges.round(1).to_string()}")
    if 20 in table.index.levels[1]:
        widest = table.xs(20, level=1)["over t"].groupby(level=0).agg(["min", "max"])
        print(f"\nWidth with 20 units, in % of the t interval's (150):\n{widest.round()}")


def differences(model="lda", replicates=200, most_rows=600):
    table = measured(two_models, model, replicates, most_rows)
    print(table.groupby(level=0, sort=False).agg(["min", "mean"]).round(1).to_string())


if __name__ == "__main__":
    run(figures, differences)
