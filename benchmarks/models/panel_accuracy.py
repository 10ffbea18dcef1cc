"""A panel of five against the lasso's first five and the top five by t.

    python -m benchmarks.models.panel_accuracy [families] [recovery] [--per-class 20]

Two classes (a table's two largest), tested on up to 500 other cases. Both peers end in logistic
regression on their five standardised features. Tall tables have 10 features or more; probes add 300
resampled copies of their columns. The tables on which the panel's constants were set are left out.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, lars_path
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.common import balanced_accuracy, draw, run, sized, tables

TUNED_ON = ("cardiotocography", "eeg_eye_state", "qsar_biodegradation", "satimage", "thyroid")
SPARSE = [
    (50, 1, 2.5),
    (200, 3, 2.6),
    (2000, 3, 3.4),
    (2000, 10, 3.8),
    (2000, 100, 5),
    (10000, 5, 4.4),
]
DRAWS, STUDIES = sized(30, 1), sized(200, 2)


def sparse_task(p, k, distance, factors, n, rng):
    """Of p Gaussian features the first k carry the distance; all may share noise factors."""
    y = np.arange(n) % 2
    X = rng.standard_normal((n, p), dtype=np.float32).astype(float)
    X += rng.normal(size=(n, factors)) @ rng.normal(0, 0.4, (factors, p))
    X[:, :k] += y[:, None] * distance / k**0.5
    return X, y


def tasks(real, sparse, rng):
    """Yield (family, X, y)."""
    for X, y in real:
        X, y = X[y < 2], y[y < 2]
        if X.shape[1] > 100:
            yield "wide", X, y
        elif X.shape[1] >= 10:
            yield "tall", X, y
            probes = [rng.permutation(X[:, j % X.shape[1]]) for j in range(300)]
            yield "probes", np.column_stack([X, *probes]), y
    for shape in sparse:
        for factors in (0, 5):
            yield "sparse", *sparse_task(*shape, factors, sized(1000, 60), rng)


def splits(y, per_class, draws, rng):
    for _ in range(draws):
        train, test = draw(y, [min(per_class, int(0.7 * np.bincount(y).min()))] * 2, rng)
        yield train, test[:500]


def peers(X, y, new):
    """Each peer's predictions."""
    scaler = StandardScaler().fit(X)
    Z = scaler.transform(X)
    with warnings.catch_warnings(action="ignore"):
        by_t = np.argsort(-np.nan_to_num(f_classif(Z, y)[0]))[:5]
        path = lars_path(Z, y - y.mean(), method="lasso", max_iter=15)[2] != 0
    first = np.flatnonzero(path[:, np.minimum(path.sum(axis=0), 5).argmax()])
    for name, kept in (("top five by t", by_t), ("lasso's first five", first)):
        held_out = (new[:, kept] - scaler.mean_[kept]) / scaler.scale_[kept]
        yield name, LogisticRegression().fit(Z[:, kept], y).predict(held_out)


def families(per_class=20, draws=DRAWS):
    rng, rows = np.random.default_rng(2024), []
    real = ((X, y) for name, X, y in tables("curves", "wide") if name not in TUNED_ON)
    for task, (family, X, y) in enumerate(tasks(real, sized(SPARSE, SPARSE[:1]), rng)):
        for train, test in splits(y, per_class, draws, rng):
            new = X[test]
            said = dict(peers(X[train], y[train], new))
            for size in (5, "auto"):
                panel = fewcase.PanelClassifier(size).fit(X[train], y[train])
                said[f"panel {size}"] = panel.predict(new)
            scores = {name: 100 * balanced_accuracy(y[test], own) for name, own in said.items()}
            rows.append(
                {"family": family, "task": task, **scores, "auto size": len(panel.selected_)}
            )
    by_task = pd.DataFrame(rows).groupby(["family", "task"]).mean().groupby("family")
    print(by_task.mean().assign(tasks=by_task.size()).round(1).to_string())


def recovery(studies=STUDIES):
    """Three markers, each shifted by 2 SD, among 2,000, with 30 cases per class."""
    rng = np.random.default_rng(2025)
    for factors in (0, 5):
        cases = [sparse_task(2000, 3, 12**0.5, factors, 60, rng) for _ in range(studies)]
        for size in (3, 5, "auto"):
            chosen = [fewcase.PanelClassifier(size).fit(X, y).selected_ for X, y in cases]
            found, mean = (
                np.mean([(own < 3).sum() / 3 for own in chosen]),
                np.mean([*map(len, chosen)]),
            )
            print(f"{factors} shared factors, size {size}: {found:.1%} found, in {mean:.1f} chosen")


if __name__ == "__main__":
    run(families, recovery)
