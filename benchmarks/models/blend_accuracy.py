"""`blend` against seven scikit-learn models on the real tables.

    python -m benchmarks.models.blend_accuracy [--jobs 2]

Each model trains on 10, 20 or 50 cases per class (or 70% of the smallest class, if that is fewer)
and is tested on the rest, in 8 draws. The 1:4 setting trains on 10 and 40 cases of the two largest
classes. Its Brier score counts the classes equally, as both models' probabilities do.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fewcase
from benchmarks.common import balanced_accuracy, draw, run, sized, tables
from fewcase.core.parallel import in_parallel

DRAWS, TREES, JOBS = sized(8, 1), sized(100, 2), sized(-1, 1)
MODELS = {
    "blend": fewcase.BlendClassifier(),
    "naive Bayes": GaussianNB(),
    "RBF SVM": make_pipeline(StandardScaler(), SVC()),
    "ridge CV": make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 3, 13))),
    "linear SVM": make_pipeline(StandardScaler(), SVC(kernel="linear")),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "random forest": RandomForestClassifier(TREES, random_state=0),
    "extra trees": ExtraTreesClassifier(TREES, random_state=0),
}
WEIGHTED = make_pipeline(
    StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000)
)


def score_table(table):
    name, X, y = table
    sizes = np.bincount(y)
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(DRAWS):
        for size in sized((10, 20, 50), [10]):
            train, test = draw(y, [min(size, int(0.7 * sizes.min()))] * len(sizes), rng)
            for model_name, model in MODELS.items():
                predicted = model.fit(X[train], y[train]).predict(X[test])
                rows.append(
                    (f"{size} per class", model_name, balanced_accuracy(y[test], predicted))
                )
        few = min(10, int(0.7 * sizes[1]), int(0.7 * sizes[0] / 4))
        train, test = draw(y, [4 * few, few], rng)
        for model_name, model in (("blend", MODELS["blend"]), ("logistic", WEIGHTED)):
            positive = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
            brier = np.mean(np.bincount(y[test], (positive - y[test]) ** 2) / np.bincount(y[test]))
            rows.append(("1:4", model_name, balanced_accuracy(y[test], positive > 0.5)))
            rows.append(("1:4 Brier", model_name, brier))
    return pd.DataFrame(rows, columns=["setting", "model", "score"]).assign(table=name)


def main(jobs=JOBS):
    scores = pd.concat(in_parallel(score_table, tables("curves", "wide"), jobs, threads=False))
    per_table = 100 * scores.pivot_table("score", ["setting", "table"], "model")[list(MODELS)]
    means = per_table.groupby("setting").mean()
    peers = per_table.drop(columns="blend")
    means["best in hindsight"] = peers.max(axis=1).groupby("setting").mean()
    means["blend - best single"] = means["blend"] - means[peers.columns].max(axis=1)
    print(means.round(2).T.to_string())
    print("Targets: +1.25 at 20 per class, +2.5 at 1:4, and a Brier score no higher.")


if __name__ == "__main__":
    run(main)
