"""Text and a figure for prediction sets."""

from functools import partial
from typing import TYPE_CHECKING

from fewcase.analyses.prediction_sets import PredictionSets
from fewcase.core.citations import VOVK
from fewcase.core.wording import listed, plural
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend, short
from fewcase.report.formatting import percent
from fewcase.report.section import Chart, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(result: PredictionSets) -> list[Section]:
    bound, margins = ("at least", "leave-one-out") if result.exact else ("about", "cross-validated")
    paragraphs = [
        f"A prediction set lists the classes that fit a case. For a new {result.unit} like these "
        f"it holds the true class {bound} {100 * (1 - result.alpha):g}% of the time, in each "
        "class. That is not the chance that a single answer is right, and the coverage among a "
        "study's own cases can fall on either side of it."
    ]
    if result.too_small:
        paragraphs.append(
            f"Ruling a class out takes {result.needed} other {plural(result.unit)} of that class "
            f"to rank against, and there were fewer of {listed(result.too_small)}."
        )
    rows = [
        ("A single class", percent(result.single)),
        ("  of which right", percent(result.right_when_single)),
        ("Cannot tell: several classes fit", percent(result.several)),
        ("Cannot tell: no class fits", percent(result.empty)),
        *((f"Coverage of '{name}'", percent(held)) for name, held in result.coverage.items()),
    ]
    caption = f"Each case's set, made without the labels of its own {result.unit}."
    return [
        Section(
            "When can it tell?",
            paragraphs,
            [Table((), rows)],
            [Chart("prediction-sets", caption, partial(plot, result))],
            methods=(
                f"Class-conditional conformal prediction sets (α = {result.alpha:g}) were computed "
                f"from the {margins} margins of {result.model}, holding out whole "
                f"{plural(result.unit)}."
                + " Confounds were regressed out of these scores."
                * result.confounds_removed
            ),
            citations=[VOVK],
        )
    ]


def plot(result: PredictionSets, ax: "Axes | None") -> "Axes":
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
    ax.set_yticks(places, [short(name) for name in result.classes], parse_math=False)
    ax.invert_yaxis()
    legend(ax, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.18))
    return finish(ax, "What the prediction sets answered", "Cases", "True class")
