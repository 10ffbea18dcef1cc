"""The features that go with the label."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from fewcase.analyses.associations import Association
from fewcase.core.citations import WESTFALL
from fewcase.core.wording import counted
from fewcase.report.figures import COLOURS, finish, short
from fewcase.report.formatting import p_text
from fewcase.report.section import Chart, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LISTED = 25
_DRAWN = 12


def sections(found: Sequence[Association]) -> list[Section]:
    title = "Which features go with the label?"
    methods = (
        "Features were tested one at a time on their ranks, with p-values corrected for all "
        "features by the permutation distribution of the largest statistic."
    )
    if not found:
        none = "None stands out once all are corrected for."
        return [Section(title, [none], methods=methods, citations=[WESTFALL])]
    rows = [
        (feature.name, feature.highest_in, f"{feature.explained:.0%}", p_text(feature.p_corrected))
        for feature in found[:_LISTED]
    ]
    summary = f"{counted(len(found), 'feature')}, with p ≤ 0.05 after correcting for all of them."
    header = ("Feature", "Highest in", "Explained", "Corrected p")
    caption = "Each feature on its own. The classifier may rely on others too."
    return [
        Section(
            title,
            [summary],
            [Table(header, rows, terminal_rows=5, left_out=len(found) - len(rows))],
            [Chart("features", caption, partial(_bars, found[:_DRAWN]))],
            methods=methods,
            citations=[WESTFALL],
        )
    ]


def _bars(found: Sequence[Association], ax: "Axes") -> None:
    ax.barh(range(len(found)), [100 * feature.explained for feature in found], color=COLOURS[0])
    ax.set_yticks(range(len(found)), [short(feature.name) for feature in found], size=9)
    ax.set_ylim(max(len(found), 5) - 0.4, -0.6)
    finish(ax, "Strongest features", "Rank variance explained by class (%)", "")
