"""Redraw Figures 1 to 4 of Salazar, Vergara and Vidal (2023), and print our numbers for them.

    python examples/salazar.py --out docs/images

As in the paper: 200 runs, QDA or EM with plain estimates, N from M + 5 to 200 in each class or
subclass, the published formula, and the error at N = 201 in place of the Bayes error.
"""

import argparse
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.linalg import toeplitz

from fewcase import proxy_mse, simulate_curve
from fewcase.planning.simulation import GaussianClass
from fewcase.report.figures import COLOURS, finish
from fewcase.theory.proxy import proxy_reduction, proxy_size

DIMENSIONS = (10, 30, 50)
FOUR_LEVELS = (0.4, 0.3, 0.2, 0.1)


@dataclass(frozen=True)
class Case:
    """Two classes with subclass means ±level in every feature."""

    levels: tuple[float, ...]
    features: int = 30
    variance: float = 1.0
    correlation: float = 0.0

    @property
    def knee(self):
        return proxy_size(self.features, formula="published").per_class


@cache
def simulated(case, runs):
    covariance = case.variance * toeplitz(case.correlation ** np.arange(case.features))
    means = np.outer(case.levels, np.ones(case.features))
    sizes = np.append(np.linspace(case.features + 5, 200, 15)[:-1].round(), [case.knee, 201])
    return simulate_curve(
        [GaussianClass(means, covariance), GaussianClass(-means, covariance)],
        sizes * len(case.levels),
        "qda" if len(case.levels) == 1 else "mixture",
        runs=runs,
    )


def figure_1():
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for features, colour in zip(DIMENSIONS, COLOURS, strict=False):
        sizes = np.arange(features + 5, 201)
        for formula, style in (("published", "o-"), ("exact", "s:")):
            knee = proxy_size(features, formula=formula).per_class - sizes[0]
            look = {"color": colour, "markevery": [knee], "markerfacecolor": "none"}
            decibels = 5 * np.log10(proxy_mse(sizes, features, formula))
            left.plot(sizes, decibels, style, label=f"M = {features}, {formula}", **look)
            right.plot(sizes, proxy_reduction(sizes, features, formula), style, **look)
    left.legend(frameon=False, fontsize=8)
    finish(left, "(a) The proxy; markers at the 12 dB drop", "N", "Root MSE (dB)")
    finish(right, "(b) Its relative reduction", "N", "Share of the root MSE removed")
    return figure


def draw_panel(top, bottom, title, cases, runs):
    for (name, case), colour in zip(cases.items(), COLOURS, strict=False):
        curve = simulated(case, runs)
        sizes, overlay = curve.smallest_subclass, curve.overlay("published", curve.error[-1])
        at = int(np.searchsorted(sizes, case.knee))
        knee = {"color": colour, "markevery": [at], "markerfacecolor": "none"}
        top.plot(sizes, curve.error, "o-", label=name, **knee)
        top.axhline(curve.bayes_error, color=colour, lw=0.8, ls=":")
        bottom.plot(sizes, overlay.excess_decibels, color=colour)
        bottom.plot(sizes, overlay.proxy_decibels, "o--", lw=1, **knee)
    top.set_ylim(0, 0.55)
    top.legend(frameon=False, fontsize=8, loc="upper right", ncols=2, columnspacing=0.8)
    finish(top, title, "", "Error (dotted: Bayes)")
    finish(bottom, "", "N", "Relative excess, dB (dashed: proxy)")


def draw_panels(panels, runs):
    columns = min(4, len(panels))
    figure = Figure(figsize=(3.6 * columns, 5.6 * len(panels) / columns), layout="constrained")
    axes = figure.subplots(2 * len(panels) // columns, columns)
    for i, (title, cases) in enumerate(panels.items()):
        row, column = divmod(i, columns)
        draw_panel(*axes[2 * row : 2 * row + 2, column], title, cases, runs)
    return figure


def print_numbers(panels, runs):
    print(
        "| Case | Curve | N at 12 dB | Error there | At N = 201 | Bayes | Excess left, paper's way "
        "| Excess left | Correlation, paper's way | The same, linear | Correlation |\n"
        + "|---" * 11
        + "|"
    )
    for title, cases in panels.items():
        for name, case in cases.items():
            curve = simulated(case, runs)
            at = np.searchsorted(curve.smallest_subclass, case.knee)
            paper, true = curve.overlay("published", curve.error[-1]), curve.overlay("published")
            proxy = 10 ** (paper.proxy_decibels / 10)
            cells = [title, name, str(case.knee)]
            cells += [f"{e:.3f}" for e in (curve.error[at], curve.error[-1], curve.bayes_error)]
            cells += [f"{o.relative_excess[at] / o.relative_excess[0]:.0%}" for o in (paper, true)]
            linear = np.corrcoef(paper.relative_excess, proxy)[0, 1]
            cells += [f"{r:.2f}" for r in (paper.correlation, linear, true.correlation)]
            print("| " + " | ".join(cells) + " |", flush=True)


def experiments():
    """For each figure, its panels; for each panel, its curves."""
    families = {"Gaussian": [(0.2,), (0.4,)], "Mixture": [(0.2, 0.1), (0.2, 0.4)]}
    return {
        2: {
            f"{family}, {snr} SNR{', correlated' * bool(rho)}": {
                f"M = {m}": Case(levels, m, correlation=rho) for m in DIMENSIONS
            }
            for family, pair in families.items()
            for snr, levels in zip(("low", "high"), pair, strict=True)
            for rho in (0, 0.3)
        },
        3: {
            "(a) Increasing mean": {f"a = {a}": Case((a,)) for a in FOUR_LEVELS[::-1]},
            "(b) Decreasing variance": {f"C = {v}I": Case((0.4,), 30, v) for v in (4, 3, 2, 1)},
        },
        4: {
            "(a) Fewer components": {f"{j} per class": Case(FOUR_LEVELS[:j]) for j in (4, 3, 2, 1)},
            "(b) Decreasing variance": {
                f"C = {v}I": Case(FOUR_LEVELS, 30, v) for v in (2, 1, 0.6, 0.4)
            },
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="the folder for the figures")
    parser.add_argument("--runs", type=int, default=200, help="studies at each size")
    parser.add_argument("--figures", type=int, nargs="+", choices=range(1, 5), default=range(1, 5))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for number in options.figures:
        if number == 1:
            figure = figure_1()
        else:
            print(f"\nFigure {number}\n")
            print_numbers(experiments()[number], options.runs)
            figure = draw_panels(experiments()[number], options.runs)
        figure.savefig(options.out / f"salazar-figure-{number}.png", dpi=100)


if __name__ == "__main__":
    main()
