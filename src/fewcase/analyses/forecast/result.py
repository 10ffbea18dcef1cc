"""What `forecast` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Literal, cast

from fewcase.analyses.forecast.curves import ForecastBand
from fewcase.analyses.forecast.learning_curve import Measured
from fewcase.core.errors import InputError
from fewcase.core.rendering import render
from fewcase.core.result import NOT_IN_JSON, Estimate, Result
from fewcase.validation.summary import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

HORIZON = 100_000
"""The cases per class that stand for "any size"."""

Advice = Literal["collect", "little-gain", "cannot-tell"]
Answer = Literal["reached", "reachable", "out-of-reach", "cannot-tell"]


@dataclass(frozen=True)
class ForecastPoint:
    per_class: int
    balanced_accuracy: Estimate


@dataclass(frozen=True)
class Gain:
    """What `times` as many cases would add to the balanced accuracy at the pilot's size."""

    times: int
    per_class: int
    balanced_accuracy: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Target:
    """The cases needed for a balanced accuracy.

    A size is None where none is enough, and all are None if the pilot has not beaten chance.
    """

    balanced_accuracy: float
    answer: Answer
    probability: float
    """That any size gets there."""
    per_class: int | None
    """The size with an even chance of getting there."""
    low: int | None
    high: int | None
    """The 95% range of the size."""
    total: int | None
    """`per_class` in all classes together, in the pilot's proportions."""


@dataclass(frozen=True)
class Proxy:
    """The proxy curve of Salazar et al., scaled to the measured curve. For comparison only."""

    per_class: Sequence[int]
    balanced_accuracy: Sequence[float]


@dataclass(frozen=True, repr=False)
class Forecast(Result):
    """Sizes count the smallest class, and the others grow in proportion. Intervals are 95%.

    A forecast is of the mean balanced accuracy of models trained on new samples of a size.
    """

    model: str
    counted: str
    """What sizes count: case, subject, block or hold-out group."""
    per_class: int
    """The pilot's size."""
    classes: Mapping[str, int]
    total: int
    chance: float
    cross_validated: Estimate
    """The study's own estimate."""
    verdict: Verdict
    """The study's own, on whether it beats chance."""
    signal: bool
    """Whether the verdict is that it does."""
    advice: Advice
    measured: Sequence[Measured]
    """The last point is that of cross-validation."""
    curve: Sequence[ForecastPoint]
    gains: Sequence[Gain]
    target: Target | None
    proxy: Proxy | None
    """None if the pilot has too few cases per feature for the proxy to be defined."""
    band: ForecastBand = field(metadata=NOT_IN_JSON)

    @property
    def each_in_every_class(self) -> bool:
        """Whether every subject has rows of every class."""
        return self.total == self.per_class

    @property
    def sizes_are(self) -> str:
        """The words that follow a size."""
        if self.each_in_every_class:
            return "in all"
        return "per class" if len(set(self.classes.values())) == 1 else "in the smallest class"

    def at(self, n: float) -> Estimate:
        """The balanced accuracy to expect from `n` cases per class."""
        if not (isinstance(n, Real) and 1 <= n < inf):
            raise InputError(f"The cases per class must be a number from 1 up; got {n!r}.")
        return self.band.at(min(n, max(HORIZON, self.per_class)))

    def paragraph(self) -> str:
        """The forecast in sentences, for a grant or protocol."""
        return str(render("paragraph", self))

    def plot(self, ax: "Axes | None" = None, *, proxy: bool = False) -> "Axes":
        """Draw the measured curve and its continuation; `proxy` lays the proxy curve over them."""
        return cast("Axes", render("plot", self, ax, proxy=proxy))

    def to_frame(self) -> "DataFrame":
        """The forecast curve, one row for each size."""
        from pandas import DataFrame

        rows = [(p.per_class, *vars(p.balanced_accuracy).values()) for p in self.curve]
        return DataFrame(rows, columns=["per_class", "balanced_accuracy", "low", "high"])
