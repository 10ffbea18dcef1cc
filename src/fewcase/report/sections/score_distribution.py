"""The scores of two classes."""

from matplotlib.axes import Axes

from fewcase.models.svm.score_distribution import ScoreDistribution
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend


def text(result: ScoreDistribution) -> str:
    first, second = result.classes
    forward, backward = result.divergence
    return "\n".join(
        [
            f"Scores of {len(result.scores)} cases; a positive score predicts {second}",
            f"  Kullback-Leibler distance of {first} from {second}: {forward:.3f} nats",
            f"  Kullback-Leibler distance of {second} from {first}: {backward:.3f} nats",
        ]
    )


def plot(result: ScoreDistribution, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    grid, densities = result.densities()
    for name, density, colour in zip(result.classes, densities, COLOURS, strict=False):
        ax.fill_between(grid, density, color=colour, alpha=0.4, label=f"class {name}")
    ax.axvline(0, color=GREY, linewidth=1)
    legend(ax)
    return finish(ax, "Scores by class", "SVM score", "Density")
