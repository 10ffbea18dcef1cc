"""Tables II and III and Figures 6 to 11 of Górriz et al. (2017), on your own scans.

    python examples/gorriz_scans.py scans.csv --label diagnosis --images file --atlas aal.nii.gz
        [--mask FILE] [--classes NOR,AD=AD1+AD2+AD3] [--positive AD] [--describe age,sex]
        [--regions 20] [--out FOLDER]

The tables go to stdout. With --out the figures are saved there, and otherwise they are shown.
As in the paper, every case is left out in turn, and the classes are not weighted.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from fewcase import CaseBasedClassifier, ProjectionSVM
from fewcase.analyses.scans.maps import Maps, draw_maps
from fewcase.core.errors import InputError
from fewcase.core.options import StudyOptions, comma_separated
from fewcase.jobs.study import evaluated
from fewcase.models.svm.explanation import Explanation
from fewcase.report import brain_figures
from fewcase.report.figures import COLOURS, finish, short
from fewcase.report.sections.brain import WIDE

SETTINGS = {"standardize": False, "class_weight": None}
METHODS = {"PLS": "baseline", "C-PLS": "prediction"}


@dataclass
class Experiment:
    X: np.ndarray
    y: np.ndarray
    table: pd.DataFrame
    categories: pd.Series
    """The labels before any were merged."""
    maps: Maps
    whole: Explanation
    regions: dict[int, Explanation]
    in_fold: np.ndarray
    """For each case, the regions chosen without it."""
    on_all: np.ndarray
    """The regions chosen on all the cases, as the paper does."""


def run_experiment(options):
    named = ("label", "images", "atlas", "mask", "classes", "positive", "describe")
    given = {name: getattr(options, name) for name in named}
    model = ProjectionSVM(**SETTINGS)
    run = evaluated(options.table, StudyOptions(model=model, cv="loo", permutations=0, **given))
    scans = run.cases.view
    X, y, members = scans.values, run.design.labels, scans.extraction.atlas.members()
    if run.design.n_classes != 2 or run.design.counted.count != len(y):
        raise InputError("The paper has one scan per subject, and two classes: see --classes.")
    means = np.transpose([X[:, own].mean(axis=1, dtype=float) for own in members])

    def best(rows):
        t = ttest_ind(means[rows & (y == 0)], means[rows & (y == 1)]).statistic
        return np.argsort(-np.abs(t))[: options.regions]

    def left_out(columns):
        return CaseBasedClassifier(**SETTINGS).fit(X[:, columns], y).explain()

    in_fold, on_all = np.array([best(rows) for rows in ~np.eye(len(y), dtype=bool)]), best(y >= 0)
    regions = {region: left_out(members[region]) for region in np.union1d(in_fold, on_all)}
    maps, table = draw_maps(run), run.cases.rows.table
    categories = table[options.label].astype(str)
    return Experiment(
        X, y, table, categories, maps, left_out(slice(None)), regions, in_fold, on_all
    )


def table_2(found, columns):
    groups = found.table.groupby(found.categories)
    table = pd.DataFrame({"cases": groups.size()})
    for name in columns:
        if found.table[name].dtype.kind in "fi" and found.table[name].nunique() > 2:
            summary = groups[name].agg(["mean", "min", "max", "std"]).to_numpy()
            table[f"{name}: mean [range / SD]"] = [
                "{:.2f} [{:g}-{:g} / {:.2f}]".format(*s) for s in summary
            ]
        else:
            shares = 100 * pd.crosstab(found.categories, found.table[name], normalize="all")
            table = table.join(shares.round(2).add_prefix(f"{name} ").add_suffix(" (% of all)"))
    return table.rename_axis(None)


def measures(y, answers, spread):
    """`answers` has a column for each classifier. Their counts are pooled.

    `spread` adds the SD of their accuracies, which needs the same regions for every case.
    """
    tn, fp, fn, tp = np.bincount((2 * y[:, None] + answers).ravel(), minlength=4).astype(float)
    each = (answers == y[:, None]).mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
        figures = {
            "Sensitivity": sensitivity,
            "Specificity": specificity,
            "PPV (the paper's Sen)": tp / (tp + fp),
            "NPV (the paper's Spe)": tn / (tn + fn),
            "Positive likelihood ratio": sensitivity / (1 - specificity),
            "Negative likelihood ratio": (1 - sensitivity) / specificity,
        }
    return {
        "Accuracy": f"{each.mean():.4f}"
        + (f" ± {each.std(ddof=1):.4f}" if spread and len(each) > 1 else ""),
        **{name: f"{value:.4f}" for name, value in figures.items()},
        "[TN FP] [FN TP]": f"[{tn:.0f} {fp:.0f}] [{fn:.0f} {tp:.0f}]",
    }


def table_3(found):
    def by_region(chosen, field):
        return np.array(
            [[getattr(found.regions[r], field)[i] for r in own] for i, own in enumerate(chosen)]
        )

    on_all = [found.on_all] * len(found.y)
    parts = {
        "Regions chosen inside each fold": lambda field: by_region(found.in_fold, field),
        "Regions chosen on all cases, as in the paper": lambda field: by_region(on_all, field),
        "Whole brain": lambda field: getattr(found.whole, field)[:, None],
    }
    return {
        title: pd.DataFrame(
            {
                name: measures(found.y, answers(field), "paper" in title)
                for name, field in METHODS.items()
            }
        )
        for title, answers in parts.items()
    }


def figure_6(found):
    figure, ax = plt.subplots(figsize=WIDE, layout="constrained")
    examples = {}
    for name in sorted(set(found.categories)):
        scans = found.X[(found.categories == name).to_numpy()]
        examples[name] = scans[np.linalg.norm(scans - scans.mean(axis=0), axis=1).argmin()]
    brain_figures.examples(replace(found.maps, examples=examples), ax)
    return figure


def figure_7(found):
    figure, ax = plt.subplots(figsize=WIDE, layout="constrained")
    regions, times = np.unique(found.in_fold, return_counts=True)
    labels = found.maps.extraction.atlas.labels[regions]
    shares = brain_figures.by_voxel(
        found.maps, dict(zip(labels, 100 * times / len(found.y), strict=True))
    )
    title = f"The {len(found.on_all)} regions with the largest |t|"
    brain_figures.overlay(
        found.maps, shares, ax, title, "Folds that chose it (%)", "autumn", 0, 100
    )
    return figure


def figure_8(found):
    figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    counts = {}
    for name, field in METHODS.items():
        outcome = np.where(getattr(found.whole, field) == found.y, "hit", "miss")
        cells = pd.crosstab(found.categories.to_numpy(), outcome)
        counts[name] = cells.reindex(columns=["hit", "miss"], fill_value=0).stack()
    counts = pd.DataFrame(counts)
    counts.set_axis([" ".join(pair) for pair in counts.index]).plot.bar(ax=ax, rot=0, color=COLOURS)
    for bars in ax.containers:
        ax.bar_label(bars, size=8)
    finish(ax, "Hits and misses on the whole brain", "", "Cases")
    return figure


def figure_9(found):
    figure = plt.figure(figsize=(6.8, 4.8), layout="constrained")
    ax, points, whole = figure.add_subplot(projection="3d"), found.maps.components, found.whole
    for k, name in enumerate(found.maps.classes):
        ax.scatter(*points[found.y == k].T, s=12, color=COLOURS[k], label=short(name))
    right, before = whole.prediction == found.y, whole.baseline == found.y
    for name, cases, marker in [
        ("both wrong", ~right & ~before, "o"),
        ("only C-PLS right", right & ~before, "D"),
        ("only PLS right", ~right & before, "v"),
    ]:
        ring = {"s": 50, "marker": marker, "fc": "none", "ec": "black", "depthshade": False}
        ax.scatter(*points[cases].T, label=f"{name} ({cases.sum()})", **ring)
    ax.set(xlabel="Component 1", ylabel="Component 2", zlabel="Component 3")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def figure_10(found):
    figure, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
    for (name, field), colour, marker in zip(METHODS.items(), COLOURS, "ox", strict=False):
        hits = [100 * np.mean(getattr(found.regions[r], field) == found.y) for r in found.on_all]
        ax.plot(hits, marker=marker, color=colour, linewidth=1, label=name)
    names = [short(found.maps.extraction.atlas.names[region]) for region in found.on_all]
    ax.set_xticks(range(len(names)), names, rotation=50, ha="right", size=8)
    ax.legend(frameon=False)
    finish(ax, "Regions in order of |t| on all cases", "", "Leave-one-out accuracy (%)")
    return figure


def figure_11(found):
    """For a case about which the hypotheses disagree: a negative one, if there is any."""
    interest = np.array([found.regions[r].relevant * (2 - found.y) for r in found.on_all])
    rank, case = np.unravel_index(interest.argmax(), interest.shape)
    atlas, classes, y = found.maps.extraction.atlas, found.maps.classes, found.y
    X, others = found.X[:, atlas.members()[found.on_all[rank]]], np.arange(len(y)) != case
    model = CaseBasedClassifier(**SETTINGS).fit(X[others], y[others])
    figure, axes = plt.subplots(2, figsize=(8, 4.6), layout="constrained", sharex=True)
    for ax, (k, scores) in zip(axes, model.score_distributions(X[case]).items(), strict=True):
        f, labels = scores.scores, np.append(y[others], k)
        heights = labels + np.random.default_rng(0).uniform(-0.3, 0.3, len(y))
        wrong = (f > 0) != labels
        ax.scatter(f, heights, s=12, c=np.array(COLOURS)[labels])
        ax.scatter(f[wrong], heights[wrong], s=40, fc="none", ec="black", lw=0.6, label="error")
        ax.scatter(f[-1], heights[-1], s=90, marker="D", fc="none", ec="black", label="the case")
        for level, style in ((-1, ":"), (0, "-"), (1, ":")):
            ax.axvline(level, color="grey", linestyle=style, linewidth=1)
        ax.set_yticks([0, 1], classes)
        errors = f"{(wrong & (f <= 0)).sum()} errors below 0, {(wrong & (f > 0)).sum()} above"
        finish(ax, f"Assumed to be {classes[k]}: {errors}", "SVM score" if k else "", "")
    figure.suptitle(f"A case of {classes[y[case]]}, in {atlas.names[found.on_all[rank]]}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    for name in ("label", "images", "atlas", "mask", "classes", "positive", "describe"):
        needed = name in ("label", "images", "atlas")
        parser.add_argument(f"--{name}", required=needed, help="as for `fewcase study`")
    parser.add_argument("--regions", type=int, default=20, help="how many regions to choose")
    parser.add_argument("--out", type=Path, help="folder for the figures")
    options = parser.parse_args()
    if options.regions < 1:
        parser.error("--regions must be at least 1")
    try:
        found = run_experiment(options)
    except InputError as error:
        parser.exit(2, f"{error}\n")
    usual = [name for name in found.table.columns if name.lower() in ("sex", "gender", "age")]
    print(
        f"Table II\n{table_2(found, comma_separated(options.describe or ()) or usual).to_string()}"
    )
    print(f"\nTable III. The positive class is {found.maps.classes[1]}.")
    for title, table in table_3(found).items():
        print(f"\n{title}\n{table.to_string()}")
    drawings = (figure_6, figure_7, figure_8, figure_9, figure_10, figure_11)
    figures = {number: draw(found) for number, draw in enumerate(drawings, start=6)}
    if options.out is None:
        plt.show()
        return
    options.out.mkdir(parents=True, exist_ok=True)
    for number, figure in figures.items():
        figure.savefig(options.out / f"scans-figure-{number}.png", dpi=90)


if __name__ == "__main__":
    main()
