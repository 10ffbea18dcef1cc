"""Text and a figure for a comparison of models."""

from matplotlib.axes import Axes

from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.validation.comparison import Comparison, Difference


def model_rows(result: Comparison) -> list[tuple[str, str]]:
    """Each model's balanced accuracy, as (name, value)."""
    return [
        (name, f"{each.balanced_accuracy}, chosen for {result.chosen[name]:.0%} of predictions")
        for name, each in result.evaluations.items()
    ]


def difference_rows(result: Comparison) -> list[tuple[str, str]]:
    """Each paired difference, as (name, value)."""
    return [(_name(d), f"{d.balanced_accuracy:+.3f}, {_verdict(d)}") for d in result.differences]


def selection_note(result: Comparison) -> str:
    """Which score to report, and why."""
    p_value = result.selection.p_value
    return (
        f"{result.best} scored highest, but the highest of several scores flatters. Choosing the "
        f"best again inside each training fold gives {result.selection.balanced_accuracy}"
        f"{'' if p_value is None else f', p = {p_value:.3g}'}. Report that."
    )


def comparison_text(result: Comparison) -> str:
    tables = {
        f"Balanced accuracy (95% interval), {result.selection.folds}": model_rows(result),
        "Paired differences": difference_rows(result),
    }
    width = max(len(name) for rows in tables.values() for name, _ in rows)
    lines = []
    for title, rows in tables.items():
        lines += [title, *(f"  {name:{width}}  {value}" for name, value in rows)]
    return "\n".join([*lines, selection_note(result)])


def plot_differences(result: Comparison, ax: Axes | None) -> Axes:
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
    return f"{difference.first} − {difference.second}"


def _verdict(difference: Difference) -> str:
    if difference.balanced_accuracy.low > 0:
        return f"{difference.first} is better"
    if difference.balanced_accuracy.high < 0:
        return f"{difference.second} is better"
    return "no clear difference"
