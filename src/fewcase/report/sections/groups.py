"""The score in each site, run or subject."""

from functools import partial
from typing import TYPE_CHECKING

from fewcase.analyses.groups import Groups, GroupScore
from fewcase.core.wording import counted, plural
from fewcase.report.figures import COLOURS, GREY, finish, legend, short
from fewcase.report.formatting import percent
from fewcase.report.section import Chart, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LISTED, _NAMED = 200, 40


def sections(groups: Groups) -> list[Section]:
    kind, values = groups[0].kind, [group.balanced_accuracy.value for group in groups]
    every = counted(len(groups), kind)
    paragraphs = [f"The {every} scored from {percent(min(values))} to {percent(max(values))}."]
    header = [kind.capitalize(), "Cases", "Balanced accuracy (95%)"]
    rows = [[g.name, f"{g.cases:,}", percent(g.balanced_accuracy)] for g in groups[:_LISTED]]
    if any(_lacks_a_class(group, groups) for group in groups):
        paragraphs.append(
            f"A {kind} that lacks a class is scored on the classes that it holds, so its score "
            "cannot be set against chance."
        )
        header.append("Holds only")
        for row, group in zip(rows, groups, strict=False):
            row.append(", ".join(group.classes) if _lacks_a_class(group, groups) else "")
    caption = f"Each interval is for further cases of that {kind}. The shade is the whole study's."
    height = min(max(1.6 + 0.18 * len(groups), 2.6), 7.0)
    return [
        Section(
            f"How did each {kind} do?",
            paragraphs,
            [Table(header, rows, left_out=len(groups) - len(rows))],
            [Chart("groups", caption, partial(plot, groups), (5.2, height))],
            methods=f"The held-out predictions were also scored within each of the {every}.",
        )
    ]


def plot(groups: Groups, ax: "Axes") -> "Axes":
    kind, overall, named = groups[0].kind, groups.overall, len(groups) <= _NAMED
    ax.axvspan(overall.low, overall.high, color=COLOURS[1], alpha=0.12, linewidth=0)
    ax.axvline(overall.value, color=COLOURS[1], linewidth=1, label=f"All {plural(kind)}")
    ax.axvline(1 / groups.n_classes, color=GREY, linewidth=1, linestyle=":", label="Chance")
    places = range(1, len(groups) + 1)
    values, lows, highs = zip(*(vars(g.balanced_accuracy).values() for g in groups), strict=True)
    ax.hlines(places, lows, highs, color=COLOURS[0], linewidth=1.5 if named else 0.5)
    faces = ["white" if _lacks_a_class(group, groups) else COLOURS[0] for group in groups]
    ax.scatter(values, places, 30 if named else 8, faces, edgecolors=COLOURS[0], zorder=3)
    if "white" in faces:
        ax.plot([], [], "o", color=COLOURS[0], markerfacecolor="white", label="Lacks a class")
    if named:
        ax.set_yticks(places, [short(group.name) for group in groups], parse_math=False)
    ax.set_ylim(len(groups) + 0.5, 0.5)
    legend(ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
    return finish(ax, "", "Balanced accuracy, with 95% intervals", kind.capitalize())


def _lacks_a_class(group: GroupScore, groups: Groups) -> bool:
    return len(group.classes) < groups.n_classes
