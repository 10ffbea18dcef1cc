"""Coverage and single answers of prediction sets at alpha = 0.1.

    python -m benchmarks.analyses.prediction_sets [full] [saved] [--draws N] [--two-classes]

full: `ConformalClassifier` with 20 cases per class. The peer is crepes' smoothed class-conditional
split conformal on standardised logistic regression, with 10 training and 10 calibration cases per
class. A table takes part with its classes of 25 or more cases, if it has two.

saved: the sets of `fit(...).predict(...)`, which rest on stored left-out scores and so have no
guarantee, beside `ConformalClassifier` on the same cases. A table takes part with its two largest
classes, if each has 5 cases to spare. Up to 20 new cases of each class are tested.
"""

from contextlib import suppress
from itertools import product

import numpy as np
from crepes import WrapClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.common import draw, run, sized, tables

ALPHA, PER_CLASS, TESTED = 0.1, 20, 5
DRAWS, SAVED_DRAWS = sized(60, 2), sized(10, 2)
SAVED_MODELS, SAVED_SIZES = ("auto", "lda", "pls-svm"), sized((12, 20, 50), [12])


def peer_sets(X, y, new, rng):
    fitted, ranked = draw(y, [PER_CLASS // 2] * (y.max() + 1), rng)
    peer = WrapClassifier(make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)))
    peer.fit(X[fitted], y[fitted])
    peer.calibrate(X[ranked], y[ranked], class_cond=True)
    return peer.predict_p(new, smoothing=True, seed=int(rng.integers(2**31))) > ALPHA


def one_draw(X, y, n_classes, rng):
    """For ours and the peer: single answers, right single answers, and each class's coverage."""
    train, rest = draw(y, [PER_CLASS] * n_classes, rng)
    test = rest[draw(y[rest], [TESTED] * n_classes, rng)[0]]
    ours = fewcase.ConformalClassifier(ALPHA).fit(X[train], y[train]).predict_set(X[test])
    figures = []
    for sets in (ours, peer_sets(X[train], y[train], X[test], rng)):
        single, covered = sets.sum(axis=1) == 1, sets[np.arange(len(test)), y[test]]
        coverage = np.bincount(y[test], covered) / TESTED
        figures.append([single.mean(), (single & covered).mean(), *coverage])
    return figures


def full(draws=DRAWS, two_classes=False):
    rng = np.random.default_rng(0)
    singles, variances, coverages = [], [], []
    print(f"{'table':26}classes  single  (peer)  right when single  (peer)  lowest coverage")
    for name, X, y in tables("curves", "wide"):
        n_classes = (np.bincount(y) >= PER_CLASS + TESTED).sum()
        if n_classes < 2:
            continue
        n_classes = 2 if two_classes else n_classes
        found = 100 * np.array([one_draw(X, y, n_classes, rng) for _ in range(draws)])
        ours, peer = found.mean(axis=0)
        singles.append([ours[:2], peer[:2]])
        variances.append((found[:, 0, 0] - found[:, 1, 0]).var(ddof=1) / draws)
        coverages.extend(found[:, 0, 2:].T)
        print(
            f"{name:26}{n_classes:7}{ours[0]:8.1f}{peer[0]:8.1f}{100 * ours[1] / ours[0]:19.1f}"
            f"{100 * peer[1] / peer[0]:8.1f}{ours[2:].min():17.1f}",
            flush=True,
        )
    (ours, ours_right), (peer, peer_right) = np.mean(singles, axis=0)
    print(
        f"\nSingle answers on {len(singles)} tables: {ours:.1f}% against {peer:.1f}%, a gain of "
        f"{ours - peer:.1f} ± {np.sum(variances) ** 0.5 / len(singles):.1f} points (target: 12)"
    )
    print(f"Right when single: {ours_right / ours:.1%} against {peer_right / peer:.1%}")
    means = np.mean(coverages, axis=1)
    error = np.sqrt(np.var(coverages, axis=1, ddof=1).mean() / draws)
    print(
        f"Coverage of {len(means)} classes: {means.mean():.1f}% ± {error / len(means) ** 0.5:.1f} "
        f"(target: 90). Lowest {means.min():.1f}%, with a Monte Carlo error of {error:.1f} each; "
        f"{(means < 90 - 3 * error).sum()} are more than three errors under 90"
    )


def sets_of(model, X, y, new):
    if model == "full conformal":
        return fewcase.ConformalClassifier(ALPHA).fit(X, y).predict_set(new)
    said = fewcase.fit(X, y, model=model).predict(new, alpha=ALPHA)
    return said[["p_value_0", "p_value_1"]].to_numpy() > ALPHA


def each_model(X, y, size, rng):
    """Shape (models, 2, classes): each class's coverage, then its share of single answers."""
    train, rest = draw(y, [size, size], rng)
    test = rest[draw(y[rest], [sized(20, 2)] * 2, rng)[0]]
    figures = np.full((len(SAVED_MODELS) + 1, 2, 2), np.nan)
    for own, model in zip(figures, ("full conformal", *SAVED_MODELS), strict=True):
        with suppress(fewcase.InputError):  # a table with a draw that `fit` refuses is left out
            sets = sets_of(model, X[train], y[train], X[test])
            hits = sets[np.arange(len(test)), y[test]], sets.sum(axis=1) == 1
            own[:] = [np.bincount(y[test], each) / np.bincount(y[test]) for each in hits]
    return 100 * figures


def saved(draws=SAVED_DRAWS):
    rng = np.random.default_rng(1)
    noise = [
        (rng.normal(size=(4000, features)), np.arange(4000) % 2)
        for features in sized((3, 5, 8, 10, 15, 20, 50, 200) * 2, [5])
    ]
    real = [(X, y) for _, X, y in tables("curves", "wide")]
    print("| Data | Per class | Model | Tables | Coverage of each class | Single answers |")
    print("|---" * 6 + "|")
    for (name, sources), size in product({"Tables": real, "Noise": noise}.items(), SAVED_SIZES):
        usable = [(X, y) for X, y in sources if np.bincount(y)[1] >= size + TESTED]
        found = np.array([[each_model(X, y, size, rng) for _ in range(draws)] for X, y in usable])
        for model, own in zip(
            ("full conformal", *SAVED_MODELS), np.moveaxis(found, 2, 0), strict=True
        ):
            own = own[np.isfinite(own).all(axis=(1, 2, 3))]
            coverage, single = own.mean(axis=(0, 1))
            errors = np.sqrt(own[:, :, 0].var(axis=1, ddof=1).sum(axis=0) / draws) / len(own)
            covered = ", ".join(f"{c:.1f} ± {e:.1f}" for c, e in zip(coverage, errors, strict=True))
            print(
                f"| {name} | {size} | {model} | {len(own)} | {covered} "
                f"| {single[0]:.0f}, {single[1]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    run(full, saved)
