"""The look that all figures share, and turning them into files. Matplotlib loads on first use."""

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any

from fewcase.report.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#6b6b6b"


def axes_or_new(ax: "Axes | None") -> "Axes":
    """The axes that a result's `plot` draws on."""
    if ax is not None:
        return ax
    from matplotlib import pyplot as plt

    return plt.subplots(layout="constrained")[1]


def short(name: str, most: int = 28) -> str:
    """A user's word, cut to fit in a figure."""
    name = printable(name)
    return name if len(name) <= most else f"{name[: most - 1]}…"


def legend(ax: "Axes", **placing: Any) -> None:
    """A legend in which a `$` starts no formula."""
    for text in ax.legend(frameon=False, fontsize=9, **placing).get_texts():
        text.set_parse_math(False)


def entitle(ax: "Axes", title: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, parse_math=False)


def finish(ax: "Axes", title: str, xlabel: str, ylabel: str) -> "Axes":
    """Label the axes. Users' words stay text: a `$` starts no formula."""
    entitle(ax, title)
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def rendered(
    draw: Callable[["Axes"], object], file_type: str = "svg", size: tuple[float, float] = (5.2, 3.8)
) -> bytes:
    """Draw one figure off screen. The same result gives the same SVG, byte for byte."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    buffer = BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "fewcase", "text.parse_math": False}
    with mpl.rc_context(style), warnings.catch_warnings():
        # An SVG keeps text as text, so the reader's own fonts supply any script.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        metadata = {"Date": None, "Creator": None} if file_type == "svg" else None
        figure.savefig(buffer, format=file_type, dpi=150, metadata=metadata)
    return buffer.getvalue()
