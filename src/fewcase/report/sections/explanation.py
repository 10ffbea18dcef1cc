"""How case-based learning decided each case."""

import numpy as np
from matplotlib.axes import Axes

from fewcase.models.svm.explanation import Explanation
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend


def text(result: Explanation) -> str:
    return "\n".join(
        [
            f"Case-based learning on {len(result.tied)} cases",
            f"  Relevant (the hypotheses' models disagree)  {result.relevant.sum()}",
            f"  Tied (the baseline answers)                 {result.tied.sum()}",
            f"  Answered differently from the baseline      {result.changed.sum()}",
            "",
            result.to_frame().to_string(max_rows=10, float_format="{:.3f}".format),
        ]
    )


def plot(result: Explanation, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    for name, chosen, colour in (
        ("models agree", ~result.relevant, COLOURS[0]),
        ("relevant", result.relevant, COLOURS[1]),
    ):
        points, counts = np.unique(result.compared[chosen], axis=0, return_counts=True)
        areas = 400 * counts / max(len(chosen), 20)
        ax.scatter(points[:, 0], points[:, 1], s=areas + 6, color=colour, alpha=0.6, label=name)
    ax.axline((result.compared.min(),) * 2, slope=1, color=GREY, linewidth=1, label="tie")
    legend(ax)
    names = [f"if {name}" for name in result.classes]
    first, second = names if len(names) == 2 else ("of the winner", "of the runner-up")
    return finish(
        ax,
        "The smaller wins; larger dots hold more cases",
        f"Error statistic {first}",
        f"Error statistic {second}",
    )
