"""The look that all figures share, and turning them into files."""

from collections.abc import Callable
from io import BytesIO

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#6b6b6b"


def axes_or_new(ax: Axes | None) -> Axes:
    """The axes that a result's `plot` draws on."""
    if ax is not None:
        return ax
    from matplotlib import pyplot as plt

    return plt.subplots(layout="constrained")[1]


def finish(ax: Axes, title: str, xlabel: str, ylabel: str) -> Axes:
    """Label the axes. Users' words stay text: a `$` starts no formula."""
    ax.set_title(title, loc="left", fontsize=11, parse_math=False)
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def rendered(
    draw: Callable[[Axes], object], file_type: str = "svg", size: tuple[float, float] = (5.2, 3.8)
) -> bytes:
    """Draw one figure off screen. The same result gives the same SVG, byte for byte."""
    buffer = BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "fewcase", "text.parse_math": False}
    with mpl.rc_context(style):
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        metadata = {"Date": None, "Creator": None} if file_type == "svg" else None
        figure.savefig(buffer, format=file_type, dpi=150, metadata=metadata)
    return buffer.getvalue()
