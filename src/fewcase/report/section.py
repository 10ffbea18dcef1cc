"""The parts of a report, which the terminal and the page both show. All strings are plain text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fewcase.core.result import Finding


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[str]]
    caption: str = ""
    terminal_rows: int = 12
    """How many rows the terminal shows. The page shows all."""
    left_out: int = 0
    """How many more there are, which only the JSON has."""
    sentences: bool = False
    """Whether its cells are prose, which a page sets flush left and at full width."""


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only when a page is written."""

    name: str
    """The stem of its SVG file."""
    caption: str
    draw: Callable[["Axes"], object]
    size: tuple[float, float] = (5.2, 3.8)
    """In inches. One wider than 6 takes the page's full width."""


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Chart] = ()
    details: Sequence[str] = ()
    """Paragraphs that only the page shows."""
    methods: str = ""
    """Sentences for the methods paragraph, in the past tense."""
    citations: Sequence[str] = ()
    page_only: bool = False


def findings_section(findings: Sequence["Finding"]) -> Section:
    return Section("What to keep in mind", [f"{f.message} [{f.code}]" for f in findings])
