"""A study's own numbers, as an expert who knew the method would script them with SciPy and
scikit-learn: `python by_hand.py JOB`, in the folder of the inputs.

Every permutation shares each fold's factorisations. The script gives the blend's accuracy and
p-value, its learning curve, and the corrected test of each feature or region. It runs no checks,
and gives no probabilities, intervals or prediction sets.
"""

import sys

import numpy as np
from peers import band_powers, masked_scans, read
from scipy.linalg import inv
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

RNG = np.random.default_rng(0)


def kernels(train, test):
    n, both = len(train), np.vstack([train, test])
    if np.isnan(both).any():
        both = np.where(np.isnan(both), np.nanmedian(train, axis=0), both)
    z = StandardScaler().fit(both[:n]).transform(both).clip(-3, 3)
    ranks = rankdata(both, axis=0) - (n + 1) / 2
    ranks[n:] -= rankdata(both[n:], axis=0) - 0.5
    ranks[:n] = rankdata(both[:n], axis=0) - (n + 1) / 2
    blocks = [squareform(pdist(ranks[:n], "cityblock")), cdist(ranks[n:], ranks[:n], "cityblock")]
    distances = euclidean_distances(z, z[:n], squared=True), np.vstack(blocks)
    for kernel in (
        z @ z[:n].T,
        ranks @ ranks[:n].T,
        *(np.exp(-d / d[:n].mean()) for d in distances),
    ):
        yield kernel / (kernel[:n].trace() / n - kernel[:n].mean())


def predictions(train, test, Y):
    """Of the blend, for each column of labels of ±1."""
    n, residuals, outputs = len(train), [], []
    for kernel in kernels(train, test):
        for penalty in (0.1, 1):
            inverse = inv(kernel[:n] + penalty * np.eye(n))
            intercept = inverse.sum(axis=0) / inverse.sum()
            inverse -= np.outer(inverse.sum(axis=0), intercept)
            duals = inverse @ Y
            residuals.append(duals / inverse.diagonal()[:, None])
            outputs.append(kernel[n:] @ duals + intercept @ Y)
    weights = softmax(-1.5 * n**0.5 * np.log([(r**2).sum(axis=0) for r in residuals]), axis=0)
    left_out = Y - sum(w * r for w, r in zip(weights, residuals, strict=True))
    centre = sum((left_out * (s == Y)).sum(axis=0) / (s == Y).sum(axis=0) for s in (-1, 1)) / 2
    return np.sign(sum(w * output for w, output in zip(weights, outputs, strict=True)) - centre)


def accuracies(X, Y, folds):
    said = np.vstack([predictions(X[train], X[test], Y[train]) for train, test in folds])
    truth = np.vstack([Y[test] for _, test in folds])
    return sum(((said == s) & (truth == s)).sum(0) / (truth == s).sum(0) for s in (-1, 1)) / 2


def study(X, labels, groups=None, regions=None):
    y, groups = (
        np.where(labels == labels[0], -1.0, 1.0),
        np.arange(len(X)) if groups is None else groups,
    )
    Y = np.column_stack([y, RNG.permuted(np.tile(y, (999, 1)), axis=1).T])
    splitters = (GroupKFold(shuffle=True, random_state=seed) for seed in range(10))
    folds = [fold for splitter in splitters for fold in splitter.split(X, y, groups)]
    scores = accuracies(X, Y, folds)
    curve = [
        accuracies(X, y[:, None], [(subset(train, y, share), test) for train, test in folds[:15]])
        for share in (0.15, 0.25, 0.4, 0.6)
    ]
    if regions is None:
        ranks = np.nan_to_num(
            StandardScaler().fit_transform(rankdata(X, axis=0, nan_policy="omit"))
        )
        each = np.abs(ranks.T @ Y)
    else:
        each = np.array([accuracies(X[:, regions == k], Y, folds[:15]) for k in np.unique(regions)])
    corrected = (each.max(axis=0) >= each[:, :1]).mean(axis=1)
    print(scores[0], np.mean(scores >= scores[0]), np.ravel(curve), (corrected <= 0.05).sum())


def subset(train, y, share):
    own = [RNG.permutation(train[y[train] == side]) for side in (-1, 1)]
    return np.concatenate([rows[: max(2, round(len(rows) * share / 0.8))] for rows in own])


def study_table():
    X, y = read("cases.csv")
    study(X.to_numpy(), y)


def study_scans():
    X, y, atlas = masked_scans()
    study(X, y, regions=atlas)


def study_eeg():
    table, y = read("cases.csv")
    study(band_powers(table), y, table["subject"])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
