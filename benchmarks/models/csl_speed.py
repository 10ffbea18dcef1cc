"""`evaluate` with 999 permutations of the SVM models, against an expert's route. One thread each.

    python -m benchmarks.models.csl_speed

The expert forms each Gram matrix once, takes PLS scores from it, and calls scikit-learn's SVC for
each fit. For `csl` under leave-one-out, N + 1 fits serve a labelling, plus a baseline for each tie.
The expert's Gram matrices and fits are timed on a slice and scaled. `evaluate` runs in full,
and also computes its intervals and, under leave-one-out, the AUC from left-out pairs.
"""

from functools import partial

import numpy as np
from sklearn.model_selection import (
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    permutation_test_score,
)
from sklearn.svm import SVC

import fewcase
from benchmarks.common import run, seconds, sized

N, FEATURES, LABELLINGS = sized((96, 20_000, 1000), (12, 40, 3))


def cases(factors, features=FEATURES):
    """Shared noise factors make the classes overlap. Without them `csl` ties."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(N) % 2)
    X = rng.normal(size=(N, features)) + 0.05 * y[:, None] * rng.normal(size=features)
    return X + rng.normal(size=(N, factors)) @ rng.normal(size=(factors, features)), y


def gram(X, train, standardize):
    Z = X - X[train].mean(axis=0)
    if standardize:
        Z /= Z[train].std(axis=0)
    return Z @ Z.T


def fit_and_predict(K, rows, labels, components):
    """Predict all of `rows`, of which the first `len(labels)` are for training."""
    n = len(labels)
    K = K[rows][:, rows[:n]]
    target, scores = labels - labels.mean(), []
    for _ in range(components):
        t = K @ target
        t -= t[:n].mean()
        for earlier in scores:
            t -= earlier * (earlier[:n] @ t[:n]) / n
        scores.append(t / t[:n].std())
        target = target - scores[-1][:n] * (scores[-1][:n] @ target) / n
    Z = np.transpose(scores)
    return SVC(kernel="linear", class_weight="balanced").fit(Z[:n], labels).predict(Z)


def statistic(K, rows, labels, components):
    predicted = fit_and_predict(K, rows, labels, components)
    sizes = np.maximum(np.bincount(predicted, minlength=2), 1)
    return (np.bincount(predicted, predicted != labels, minlength=2) / sizes).sum()


def expert_labelling(K, y, folds, case_based, components):
    """All the fits that one labelling takes."""
    if case_based and len(folds[0][1]) == 1:
        shared = statistic(K, np.arange(len(y)), y, components)
    for train, test in folds:
        tied = not case_based
        for case in test if case_based else ():
            rows = np.append(train, case)
            tried = [1 - y[case]] if len(test) == 1 else [0, 1]
            S = [statistic(K, rows, np.append(y[train], k), components) for k in tried]
            tied |= abs(S[0] - (shared if len(test) == 1 else S[1])) < 1e-12
        if tied:
            fit_and_predict(K, np.append(train, test), y[train], components)


def expert_seconds(X, y, model, cv):
    splitter = LeaveOneOut() if cv == "loo" else RepeatedStratifiedKFold(random_state=0)
    folds = list(splitter.split(X, y))
    case_based = isinstance(model, fewcase.CaseBasedClassifier)
    n_grams = 1
    if model.standardize:
        n_grams = len(folds) if not case_based else 1 if cv == "loo" else 10 * N
    K, timed = gram(X, slice(None), False), folds if cv == "loo" else folds[:5]
    shuffled = np.random.default_rng(1).permuted(np.tile(y, (3, 1)), axis=1)
    runs = [
        partial(expert_labelling, K, s, timed, case_based, model.n_components) for s in shuffled
    ]
    fits = np.mean([seconds(run, 2) for run in runs]) * len(folds) / len(timed)
    return n_grams * seconds(partial(gram, X, folds[0][0], model.standardize)) + LABELLINGS * fits


def show(name, ours, theirs, target):
    print(
        f"{name:58}{ours:8.2f} s{theirs:8.0f} s{theirs / ours:8.1f}×  (target {target}×)",
        flush=True,
    )


def our_seconds(X, y, model, cv):
    run = partial(fewcase.evaluate, X, y, model, cv=cv, permutations=LABELLINGS - 1)
    first = seconds(run, 1)
    return first if first > 1 else min(first, seconds(run, 2))


def main():
    X, y = cases(factors=5)
    kinds = {"pls-svm": fewcase.ProjectionSVM, "csl": fewcase.CaseBasedClassifier}
    print(f"{N} cases × {FEATURES:,} features{'':33}fewcase    expert")
    for setting, data, settings, cv, target in [
        ("leave-one-out", (X, y), {}, "loo", 150),
        ("leave-one-out, independent features", cases(factors=0), {}, "loo", 150),
        ("leave-one-out, standardised", (X, y), {"standardize": True}, "loo", 2),
        ("leave-one-out, 3 components", (X, y), {"n_components": 3}, "loo", 2),
        ("10 × 5 folds", (X, y), {}, None, 2),
    ]:
        for name, kind in kinds.items():
            model = kind(**{"standardize": False} | settings)
            model.fit(X[:9], y[:9]).predict(X[:1])  # compiles, or loads the compiled loops
            ours, theirs = our_seconds(*data, model, cv), expert_seconds(*data, model, cv)
            show(f"{name}, {setting}", ours, theirs, target)

    print("linear-svm against permutation_test_score on a precomputed kernel, 5 folds")
    cv, svm = StratifiedKFold(5), SVC(kernel="precomputed", class_weight="balanced")
    for features in (FEATURES, 30):
        X, y = cases(factors=5, features=features)
        K = gram(X, slice(None), True)
        peer = partial(permutation_test_score, svm, K, y, cv=cv, n_permutations=sized(49, 2))
        ours = seconds(partial(fewcase.evaluate, X, y, "linear-svm", cv=cv), 1)
        show(f"{features:,} features, standardised", ours, seconds(peer, 2) * LABELLINGS / 50, 2)


if __name__ == "__main__":
    run(main)
