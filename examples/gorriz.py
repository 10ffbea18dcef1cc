"""Redraw Figures 2 to 5 and 12 and Table I of Górriz et al. (2017).

    python examples/gorriz.py [--seeds 100] [--out FOLDER]

The table goes to stdout. With --out the figures are saved there, and otherwise they are shown.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import multivariate_normal
from sklearn.linear_model import LinearRegression

from fewcase import CaseBasedClassifier, ProjectionSVM
from fewcase.report.figures import COLOURS, GREY, finish
from fewcase.theory.cover import ambiguous_probability, separable_probability

CLASSES = [
    multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]]),
    multivariate_normal([1, 1], [[1, -0.1], [-0.1, 1]]),
]
SETTINGS = {"projection": "ols", "standardize": False, "class_weight": None}
PUBLISHED = {"CSL": ([200, 50, 74, 176], 75.2), "Baseline": ([202, 48, 100, 150], 70.4)}


def sample(n, seed):
    """The Gaussians of section IV-A, and how leave-one-out decides each case."""
    rng = np.random.default_rng(seed)
    X = np.vstack([gaussian.rvs(n // 2, rng) for gaussian in CLASSES])
    y = np.repeat([0, 1], n // 2)
    return X, y, CaseBasedClassifier(**SETTINGS).fit(X, y).explain()


def without(case, X, y):
    return CaseBasedClassifier(**SETTINGS).fit(np.delete(X, case, axis=0), np.delete(y, case))


def assuming(k, case, y):
    return np.where(np.arange(len(y)) == case, k, y)


def scatter_classes(ax, X, y):
    for k in (0, 1):
        ax.scatter(*X[y == k].T, s=10, color=COLOURS[k], alpha=0.5, label=f"class {k}")


def ring(ax, points, label, colour="black", marker="o"):
    ax.scatter(*points.T, s=70, marker=marker, facecolor="none", edgecolor=colour, label=label)


def figure_2(X, y, case):
    figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    x = np.array([-4.0, 5.0])
    fits = [LinearRegression().fit(X, 2 * assuming(k, case, y) - 1) for k in (0, 1)]
    lines = [-(fit.intercept_ + fit.coef_[0] * x) / fit.coef_[1] for fit in fits]
    for ax, reach, title in zip(
        axes, (3.5, 0.3), ("Least-squares boundaries", "Zoom"), strict=True
    ):
        scatter_classes(ax, X, y)
        for k in (0, 1):
            ax.plot(x, lines[k], color=COLOURS[k], linewidth=1, label=f"if class {k}")
        ax.fill_between(x, *lines, color=COLOURS[5], alpha=0.3, label="they disagree")
        ring(ax, X[[case]], "the new case")
        ax.set(xlim=X[case, 0] + [-reach, reach], ylim=X[case, 1] + np.array([-reach, reach]))
        finish(ax, title, "Feature 1", "Feature 2")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def figure_3(X, y, case):
    figure, axes = plt.subplots(2, 2, figsize=(10, 6), layout="constrained")
    for k in (0, 1):
        labels = assuming(k, case, y)
        f = ProjectionSVM(**SETTINGS).fit(X, labels).decision_function(X)
        points = np.column_stack([f, np.arange(len(y))])
        support, wrong = (2 * labels - 1) * f <= 1 + 1e-8, (f > 0) != labels
        title = f"If class {k}: {support.sum()} support vectors, {wrong.sum()} errors"
        for ax, heading in zip(axes[:, k], (title, "Zoom"), strict=True):
            scatter_classes(ax, points, labels)
            ax.scatter(*points[support].T, s=30, fc="none", ec=GREY, lw=0.5, label="support vector")
            ring(ax, points[[case]], "the new case", marker="D")
            for level, style in ((-1, ":"), (0, "-"), (1, ":")):
                ax.axvline(level, color=GREY, linestyle=style, linewidth=1)
            finish(ax, heading, "SVM score of the least-squares feature", "Case")
        axes[1, k].set_xlim(-0.3, 0.3)
    figure.legend(
        *axes[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False
    )
    return figure


def figure_4(*samples):
    figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for ax, (X, y, found) in zip(axes, samples, strict=True):
        better, worse = (found.changed & (p == y) for p in (found.prediction, found.baseline))
        scatter_classes(ax, X, y)
        ring(ax, X[found.relevant], "relevant")
        ring(ax, X[better], "only CSL is right", COLOURS[2], "^")
        ring(ax, X[worse], "only the baseline is right", COLOURS[3], "v")
        title = f"{len(y)} cases: {found.relevant.sum()} relevant, {better.sum()} gained, "
        finish(ax, f"{title}{worse.sum()} lost", "Feature 1", "Feature 2")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def figure_5(X, y):
    figure, axes = plt.subplots(2, 2, figsize=(9, 6), layout="constrained", sharex=True)
    for row, real in zip(axes, (1, 0), strict=True):
        case = typical_case(X, y, real)
        for k, scores in without(case, X, y).score_distributions(X[case]).items():
            title = f"Class {real} assumed to be {k}: KL {np.mean(scores.divergence):.4f}"
            scores.plot(row[k]).set_title(title, loc="left", fontsize=11)
    return figure


def figure_12():
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for d, colour in zip((2, 5, 25, 20_000), COLOURS, strict=False):
        n = np.unique(np.linspace(1, 5 * d, 400).round())
        axes[0].plot(n / d, separable_probability(n, d), color=colour, label=f"d = {d:,}")
        axes[1].plot(n / d, ambiguous_probability(n, d), color=colour)
    axes[0].legend(frameon=False)
    finish(axes[0], "Random labels are separable", "Cases per feature, N / d", "Probability")
    finish(axes[1], "A new case is ambiguous", "Cases per feature, N / d", "Probability")
    return figure


def typical_case(X, y, real):
    distance = np.linalg.norm(X - CLASSES[real].mean, axis=1)
    return np.where(y == real, distance, np.inf).argmin()


def distances(X, y):
    """Mean KL distance between the classes' scores, by real and assumed class of a new case."""
    cases = [np.flatnonzero(y == real)[:5] for real in (0, 1)]
    found = [[without(i, X, y).score_distributions(X[i]) for i in group] for group in cases]
    return [[np.mean([d[k].divergence for d in group]) for k in (0, 1)] for group in found]


def print_table_1(samples):
    print(f"Table I: leave-one-out on 500 cases, mean of {len(samples)} seeds")
    print(f"{'':20}{'TP':>7}{'FN':>7}{'FP':>7}{'TN':>7}  Accuracy (SD)")
    accuracy = {}
    for name, field in (("CSL", "prediction"), ("Baseline", "baseline")):
        cells = np.array([np.bincount(3 - 2 * y - getattr(f, field)) for _, y, f in samples])
        accuracy[name] = 100 * (cells[:, 0] + cells[:, 3]) / 500
        counts = "".join(f"{count:7.1f}" for count in cells.mean(axis=0))
        print(f"{name:20}{counts}  {accuracy[name].mean():.2f} ({accuracy[name].std(ddof=1):.2f})")
        counts = "".join(f"{count:7}" for count in PUBLISHED[name][0])
        print(f"{'  as published':20}{counts}  {PUBLISHED[name][1]}")
    gain = accuracy["CSL"] - accuracy["Baseline"]
    print(
        f"Gain: {gain.mean():+.2f} ± {gain.std(ddof=1) / len(gain) ** 0.5:.2f} points, "
        f"at most {gain.max():+.1f} in any seed (published: +4.8)"
    )
    print(f"Relevant cases: {np.mean([found.relevant for _, _, found in samples]):.2%}")
    for real, row in enumerate(np.mean([distances(X, y) for X, y, _ in samples], axis=0)):
        print(f"KL distance, real class {real}: assumed 0 {row[0]:.4f}, assumed 1 {row[1]:.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100, help="samples to average Table I over")
    parser.add_argument("--out", type=Path, help="folder for the figures")
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("--seeds must be at least 2")
    samples = [sample(500, seed) for seed in range(options.seeds)]
    print_table_1(samples)
    X, y, found = sample(200, 0)
    case = np.argmax(found.relevant & (y == 0))
    figures = {
        2: figure_2(X, y, case),
        3: figure_3(X, y, case),
        4: figure_4((X, y, found), samples[0]),
        5: figure_5(*samples[0][:2]),
        12: figure_12(),
    }
    if options.out is None:
        plt.show()
        return
    options.out.mkdir(parents=True, exist_ok=True)
    for number, figure in figures.items():
        figure.savefig(options.out / f"gorriz-figure-{number}.png", dpi=90)


if __name__ == "__main__":
    main()
