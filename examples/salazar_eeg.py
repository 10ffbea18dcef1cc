"""Figure 5 of Salazar, Vergara and Vidal (2023), on the Bonn EEG recordings.

    python examples/salazar_eeg.py --out figures

The paper's two subjects are not public. Two pairs of the Bonn sets (Andrzejak et al. 2001, CC BY
4.0) stand in for them, with 100 segments per class as theirs had. The rest follows the paper: its
seven features, one Gaussian per class, 250 partitions at each size, the published formula, and the
error at N = 82 in place of the Bayes error.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fewcase import EEGFeatures, GaussianClassifier
from fewcase.report.figures import COLOURS, GREY, finish
from fewcase.theory.proxy import proxy_drop, proxy_size

BONN = Path(__file__).resolve().parents[2] / "shared" / "data" / "eeg" / "bonn.npz"
PAIRS = {"Eyes open or closed (Z, O)": "ZO", "Outside or inside the focus (N, F)": "NF"}
FEATURES = 7
SIZES = np.arange(FEATURES + 5, 83, 5)
MARKS = {drop: proxy_size(FEATURES, drop, "published").per_class for drop in (10, 12)}


def errors(classes, partitions, rng):
    """The mean error at each size, with that many of each class to train and the rest to test."""
    model = GaussianClassifier(covariance="class", shrinkage=0)
    wrong = np.empty((partitions, len(SIZES)))
    for row in wrong:
        shuffled = [rng.permutation(cases) for cases in classes]
        for k, n in enumerate(SIZES):
            model.fit(np.vstack([cases[:n] for cases in shuffled]), np.repeat([0, 1], n))
            rest = [cases[n:] for cases in shuffled]
            truth = np.repeat([0, 1], [len(cases) for cases in rest])
            row[k] = np.mean(model.predict(np.vstack(rest)) != truth)
    return wrong.mean(axis=0)


def draw(curves):
    figure = Figure(figsize=(6.4, 6.4), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    sizes, fine = SIZES[:-1], np.arange(SIZES[0], SIZES[-2] + 1)
    for (name, error), colour in zip(curves.items(), COLOURS, strict=False):
        top.plot(sizes, error[:-1], ".-", color=colour, label=name)
        excess = (error[:-1] - error[-1]) / error[-1]
        decibels = 10 * np.log10(np.where(excess > 0, excess, np.nan))
        bottom.plot(sizes, decibels, ".-", color=colour)
        proxy = decibels[0] - proxy_drop(fine, FEATURES, "published")
        marked = [int(n - fine[0]) for n in MARKS.values()]
        bottom.plot(fine, proxy, "o--", color=colour, lw=1, markevery=marked, mfc="none")
    for drop, n in MARKS.items():
        for ax in (top, bottom):
            ax.axvline(n, color=GREY, lw=0.6, ls=":")
        top.text(n, 0.02, f" {drop} dB, N = {n}", transform=top.get_xaxis_transform(), size=9)
    top.set_ylim(0, 1.25 * max(map(max, curves.values())))
    top.legend(fontsize=9, loc="upper right", edgecolor="none", framealpha=1)
    finish(top, "The Bonn recordings, with the paper's seven features", "", "Error")
    finish(bottom, "", "Training segments per class, N", "Relative excess, dB (dashed: proxy)")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="the folder for the figure")
    parser.add_argument("--data", type=Path, default=BONN, help="arrays X (µV), label and sfreq")
    parser.add_argument("--partitions", type=int, default=250)
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"There is no {options.data}. Give the Bonn segments with --data.")
    bonn, rng = np.load(options.data), np.random.default_rng(0)
    X = EEGFeatures(float(bonn["sfreq"]), preset="salazar").fit_transform(bonn["X"] * 1e-6)
    curves = {
        name: errors([X[bonn["label"] == one] for one in pair], options.partitions, rng)
        for name, pair in PAIRS.items()
    }
    shown = [SIZES[0], *MARKS.values(), SIZES[-1]]
    print("| Pair | " + " | ".join(f"N = {n}" for n in shown) + " | Excess gone at 10, 12 dB |")
    print("|---" * (len(shown) + 2) + "|")
    for name, error in curves.items():
        at = np.interp(shown, SIZES, error)
        gone = ", ".join(f"{(at[0] - e) / (at[0] - at[-1]):.0%}" for e in at[1:-1])
        print(f"| {name} | " + " | ".join(f"{e:.3f}" for e in at) + f" | {gone} |")
    options.out.mkdir(parents=True, exist_ok=True)
    draw(curves).savefig(options.out / "eeg-figure-5.png", dpi=100)


if __name__ == "__main__":
    main()
