"""Text and a figure for a comparison of models."""

from functools import partial
from typing import TYPE_CHECKING

from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.report.formatting import p_text, percent
from fewcase.report.section import Chart, Section, Table
from fewcase.validation.comparison import Comparison, Difference

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(result: Comparison) -> list[Section]:
    selection = result.selection
    test = "" if selection.p_value is None else f", p = {p_text(selection.p_value)}"
    models = [
        (name, percent(each.balanced_accuracy), f"{result.chosen[name]:.0%}")
        for name, each in result.evaluations.items()
    ]
    differences = [
        (_name(d), f"{d.balanced_accuracy:+.1%}", _verdict(d)) for d in result.differences
    ]
    caption = "A line that crosses 0 does not show which model is better."
    summary = (
        f"{result.best} scored highest, but the highest of several scores flatters. Choosing the "
        "best again inside each training fold gives a balanced accuracy of "
        f"{percent(selection.balanced_accuracy)}{test}. Report that."
    )
    tables = [
        Table(("Model", "Balanced accuracy", "Chosen"), models, f"By {selection.folds}:"),
        Table((), differences, "Paired differences, with 95% intervals:"),
    ]
    charts = [Chart("differences", caption, partial(plot, result))]
    methods = (
        f"The models {', '.join(result.evaluations)} were compared on the same folds, and the "
        "choice among them was made afresh for the true labels and for any permuted ones."
    )
    return [Section("Which model is best?", [summary], tables, charts, methods=methods)]


def plot(result: Comparison, ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    ax.axvline(0, color=GREY, linewidth=1)
    for place, difference in enumerate(result.differences):
        estimate = difference.balanced_accuracy
        ax.hlines(place, estimate.low, estimate.high, color=COLOURS[0])
        ax.plot(estimate.value, place, "o", color=COLOURS[0])
    names = [_name(difference) for difference in result.differences]
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    return finish(ax, "Paired differences, with 95% intervals", "Balanced accuracy", "")


def _name(difference: Difference) -> str:
    return f"{difference.first} - {difference.second}"


def _verdict(difference: Difference) -> str:
    if difference.balanced_accuracy.low > 0:
        return f"{difference.first} is better"
    if difference.balanced_accuracy.high < 0:
        return f"{difference.second} is better"
    return "no clear difference"
