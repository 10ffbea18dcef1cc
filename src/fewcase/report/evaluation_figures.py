"""The figures of an evaluation."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fewcase.arrays import Floats
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend, short
from fewcase.validation.curves import calibration_points, roc_points
from fewcase.validation.predictions import Predictions
from fewcase.validation.summary import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def roc(result: Evaluation, ax: "Axes | None" = None) -> "Axes":
    ax = axes_or_new(ax)
    _curve_per_class(result, ax, roc_points, marker="")
    return finish(ax, "ROC curve", "1 − specificity", "Sensitivity")


def calibration(result: Evaluation, ax: "Axes") -> "Axes":
    _curve_per_class(result, ax, calibration_points, marker="o")
    return finish(ax, "Calibration, for equally common classes", "Probability", "Observed share")


def confusion(result: Evaluation, ax: "Axes") -> "Axes":
    counts = result.confusion_matrix
    shares = counts / counts.sum(axis=1, keepdims=True)
    places, names = np.arange(len(counts)), [short(name) for name in result.classes]
    ax.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=1)
    ax.invert_yaxis()
    if len(counts) <= 10:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            text = f"{count:.1f}" if counts.max() < 100 else f"{count:.0f}"
            size = 11 if len(counts) < 6 else 7
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    slanted = sum(map(len, names)) > 36
    turn = {"rotation": 40, "ha": "right"} if slanted else {}
    ax.set_xticks(places, names, parse_math=False, **turn)  # type: ignore[arg-type]
    ax.set_yticks(places, names, parse_math=False)
    return finish(ax, "Confusion matrix", "Predicted", "True")


def permutations(result: Evaluation, ax: "Axes") -> "Axes":
    test = result.permutation
    assert test is not None
    ax.stairs(*np.histogram(test.null, bins=21), fill=True, color="#b5b5b5", label="shuffled")
    ax.axvline(test.statistic, 0, 0.85, color=COLOURS[1], linewidth=2, label="true labels")
    ax.margins(y=0.25)
    legend(ax, loc="upper left", ncols=2)
    return finish(ax, "Permutation test", "Balanced accuracy", "Permutations")


def _curve_per_class(
    result: Evaluation,
    ax: "Axes",
    points: Callable[[Predictions, int], tuple[Floats, Floats]],
    marker: str,
) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    shown = [(k, name) for k, name in enumerate(result.classes) if result.positive in (None, name)]
    for place, (k, name) in enumerate(shown):
        lap, colour = divmod(place, len(COLOURS))
        style = {"color": COLOURS[colour], "linestyle": "--" if lap else "-", "marker": marker}
        ax.plot(*points(result.predictions, k), label=f" {short(name)}", **style)  # type: ignore[arg-type]
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if len(shown) <= 2 * len(COLOURS):
        legend(ax, loc="lower right", ncols=1 + (len(shown) > 5))
