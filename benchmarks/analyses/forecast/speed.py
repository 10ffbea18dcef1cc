"""The time of a forecast with `auto`, against the study's evaluation and scikit-learn.

python -m benchmarks.analyses.forecast.speed
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import draw, run, seconds, sized, tables
from fewcase.analyses.forecast.forecasting import forecast, run_forecast
from fewcase.core.design import make_design
from fewcase.validation.evaluation import run_evaluation, start_engine

PILOTS = {"retinopathy_debrecen": 25, "spambase": 25, "magic": 50, "colon_alon": 20}


def reference_seconds(model, X, y, subsets):
    """`learning_curve` at the same sizes, scaled to exactly as many subsets."""
    splits, sizes = sized(6, 1), np.array([0.15, 0.25, 0.4, 0.6, 0.8]) * len(y)
    cv = StratifiedShuffleSplit(splits, test_size=0.2, random_state=0)
    options = {"train_sizes": sizes.round().astype(int), "cv": cv, "scoring": "balanced_accuracy"}
    return seconds(lambda: learning_curve(model, X, y, **options), 2) * subsets / (5 * splits)


def compare(name, X, y):
    design, rng = make_design(y), np.random.default_rng(0)
    engine = start_engine("auto", X, design, rng, None)
    evaluation = run_evaluation(engine, design, None, 0, rng)
    subsets = [point.subsets for point in forecast(X, y).measured]
    study = seconds(lambda: run_evaluation(engine, design, None, sized(999, 9), rng), 2)
    untested = seconds(lambda: run_evaluation(engine, design, None, 0, rng))
    added = seconds(lambda: run_forecast(engine, design, rng, evaluation=evaluation), 5)
    alone = seconds(lambda: forecast(X, y), 5)
    print(
        f"{name}, {len(y)} × {X.shape[1]}: {1e3 * added:.0f} ms in a study, {1e3 * alone:.0f} alone"
    )
    print(f"  added / evaluation: {added / study:.2f} (target at most 1)", end="")
    print(f"; without permutations {added / untested:.2f}")
    for words, model, table in (
        (
            "scaler and logistic regression",
            make_pipeline(StandardScaler(), LogisticRegression()),
            X,
        ),
        (
            "logistic regression on scaled features",
            LogisticRegression(),
            StandardScaler().fit_transform(X),
        ),
    ):
        each = reference_seconds(model, table, y, 1)
        print(
            f"  {words} / forecast: {each * sum(subsets[:-1]) / added:.1f} in a study, "
            f"{each * sum(subsets) / alone:.1f} alone (target at least 10)"
        )


def main():
    for name, X, y in tables("curves", "wide"):
        if name in PILOTS:
            rows, _ = draw(y, [PILOTS[name]] * 2, np.random.default_rng(0))
            compare(name, X[rows], y[rows])


if __name__ == "__main__":
    run(main)
