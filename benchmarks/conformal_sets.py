"""Coverage and single answers at alpha = 0.1 with 20 cases per class, against split conformal.

    python benchmarks/conformal_sets.py [--draws 60] [--two-classes]

The peer is crepes' smoothed class-conditional split conformal on standardised logistic regression,
with 10 training and 10 calibration cases per class. A table takes part with its classes of 25 or
more cases, if it has two.
"""

import argparse

import numpy as np
from common import draw, tables
from crepes import WrapClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from fewcase import ConformalClassifier

ALPHA, PER_CLASS, TESTED = 0.1, 20, 5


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
    ours = ConformalClassifier(ALPHA).fit(X[train], y[train]).predict_set(X[test])
    figures = []
    for sets in (ours, peer_sets(X[train], y[train], X[test], rng)):
        single, covered = sets.sum(axis=1) == 1, sets[np.arange(len(test)), y[test]]
        coverage = np.bincount(y[test], covered) / TESTED
        figures.append([single.mean(), (single & covered).mean(), *coverage])
    return figures


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--draws", type=int, default=60)
    parser.add_argument("--two-classes", action="store_true", help="keep the two largest classes")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    singles, variances, coverages = [], [], []
    print(f"{'table':26}classes  single  (peer)  right when single  (peer)  lowest coverage")
    for name, X, y in tables("curves", "wide"):
        n_classes = (np.bincount(y) >= PER_CLASS + TESTED).sum()
        if n_classes < 2:
            continue
        n_classes = 2 if options.two_classes else n_classes
        draws = 100 * np.array([one_draw(X, y, n_classes, rng) for _ in range(options.draws)])
        ours, peer = draws.mean(axis=0)
        singles.append([ours[:2], peer[:2]])
        variances.append((draws[:, 0, 0] - draws[:, 1, 0]).var(ddof=1) / options.draws)
        coverages.extend(draws[:, 0, 2:].T)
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
    error = np.sqrt(np.var(coverages, axis=1, ddof=1).mean() / options.draws)
    print(
        f"Coverage of {len(means)} classes: {means.mean():.1f}% ± {error / len(means) ** 0.5:.1f} "
        f"(target: 90). Lowest {means.min():.1f}%, with a Monte Carlo error of {error:.1f} each; "
        f"{(means < 90 - 3 * error).sum()} are more than three errors under 90"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
