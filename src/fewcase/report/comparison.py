"""Text and a figure for a comparison of models."""

from functools import partial
from typing import TYPE_CHECKING

from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.report.numbers import p_text, percent
from fewcase.report.section import Chart, Section, Table
from fewcase.report.terminal import as_text
from fewcase.validation.comparison import Comparison, Difference

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def comparison_text(result: Comparison) -> str:
    return as_text([comparison_section(result)])


def comparison_section(result: Comparison) -> Section:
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
    return Section(
        "Which model is best?",
        [
            f"{result.best} scored highest, but the highest of several scores flatters. Choosing "
            "the best again inside each training fold gives a balanced accuracy of "
            f"{percent(selection.balanced_accuracy)}{test}. Report that."
        ],
        [
            Table(("Model", "Balanced accuracy", "Chosen"), models, f"By {selection.folds}:"),
            Table((), differences, "Paired differences, with 95% intervals:"),
        ],
        [Chart("differences", caption, partial(draw_differences, result))],
        methods=(
            f"The models {', '.join(result.evaluations)} were compared on the same folds. The best "
            "was chosen by an inner cross-validation within each training fold, for the true "
            "labels and for any permuted ones."
        ),
    )


def draw_differences(result: Comparison, ax: "Axes | None") -> "Axes":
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
