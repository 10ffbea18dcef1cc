"""Text and a figure for prediction sets."""

from matplotlib.axes import Axes

from fewcase.errors import listed
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.validation.prediction_sets import PredictionSets


def sets_rows(result: PredictionSets) -> list[tuple[str, str]]:
    """The headline figures, as (name, value)."""
    right = "none given" if result.single == 0 else f"{result.right_when_single:.0%}"
    return [
        ("A single class", f"{result.single:.0%} of cases"),
        ("Single answers that were right", right),
        ("Cannot tell: several classes fit", f"{result.several:.0%}"),
        ("Cannot tell: no class fits", f"{result.empty:.0%}"),
        *((f"Coverage of {name}", f"{held:.0%}") for name, held in result.coverage.items()),
    ]


def sets_note(result: PredictionSets) -> str:
    """What the guarantee does and does not say."""
    note = (
        f"For a new {result.unit} like these, the set holds the true class at least "
        f"{100 * (1 - result.alpha):g}% of the time, in each class. "
        "That is not the chance that a single answer is right."
    )
    if not result.too_small:
        return note
    return (
        f"{note} Ruling a class out takes {result.needed} other {result.unit}s of that class to "
        f"rank against, and there were fewer of {listed(result.too_small)}."
    )


def sets_text(result: PredictionSets) -> str:
    rows = sets_rows(result)
    width = max(len(name) for name, _ in rows)
    lines = [f"  {name:{width}}  {value}" for name, value in rows]
    return "\n".join(["Prediction sets", *lines, sets_note(result)])


def plot_sets(result: PredictionSets, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    places, left = range(len(result.classes)), [0.0] * len(result.classes)
    styles = {
        "right": ("one class, right", COLOURS[0]),
        "wrong": ("one class, wrong", COLOURS[1]),
        "several": ("several classes", "#c8c8c8"),
        "empty": ("no class", GREY),
    }
    for outcome, (label, colour) in styles.items():
        counts = [result.outcomes[name][outcome] for name in result.classes]
        ax.barh(places, counts, left=left, color=colour, label=label)
        left = [start + count for start, count in zip(left, counts, strict=True)]
    ax.set_yticks(places, [str(name) for name in result.classes], parse_math=False)
    ax.invert_yaxis()
    ax.legend(frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.18))
    return finish(ax, "What the prediction sets answered", "Cases", "True class")
