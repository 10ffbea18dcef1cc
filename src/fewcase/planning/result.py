"""What `plan` returns: the cases to train on, and those to test on."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewcase.core.rendering import render
from fewcase.core.result import Result, Z
from fewcase.planning.planned_study import PlannedStudy
from fewcase.theory.proxy import ProxySize

if TYPE_CHECKING:
    from pandas import DataFrame
RANGE = (0.1, 0.9)
"""The quantiles between which single studies are said to land."""


@dataclass(frozen=True)
class SampleSize:
    """A number of cases in the design's class ratio."""

    per_class: int
    counts: tuple[int, ...]
    total: int

    @classmethod
    def of(cls, per_class: int, design: PlannedStudy) -> Self:
        counts = design.counts(per_class).tolist()
        return cls(per_class, tuple(counts), sum(counts))


@dataclass(frozen=True)
class ValidationSizes:
    """Independent test cases for a 95% Wilson interval of ± `precision` around `assumed`.

    Sensitivity is that for the smallest class, and specificity counts all other cases.
    """

    precision: float
    assumed: float
    accuracy: SampleSize
    sensitivity: SampleSize
    specificity: SampleSize


def measurement(design: PlannedStudy, assumed: float, precision: float) -> ValidationSizes:
    """The sizes if every class is recognised at the rate `assumed`."""
    trials, ratio = wilson_trials(assumed, precision), np.array(design.ratio)
    # A mean of rates varies as one rate from n_classes² / Σ 1/count cases would.
    shares = (np.sum(1 / ratio) / len(ratio) ** 2, 1, 1 / (ratio.sum() - 1))
    sizes = (SampleSize.of(math.ceil(trials * share), design) for share in shares)
    return ValidationSizes(precision, assumed, *sizes)


def wilson_trials(rate: float, half_width: float) -> float:
    """The number of trials at which a 95% Wilson interval has that half width."""
    slack = rate * (1 - rate) - 2 * half_width**2
    root = math.sqrt(slack**2 + half_width**2 * (1 - 4 * half_width**2))
    return float(Z**2 * (slack + root) / (2 * half_width**2))


@dataclass(frozen=True)
class Goal:
    """Either `within` of the best accuracy or a `target`; on average unless with an `assurance`."""

    within: float | None
    target: float | None
    assurance: float | None

    def allowed(self, best_accuracy: float) -> float:
        """The excess error that meets the goal."""
        if self.target is not None:
            return round(best_accuracy - self.target, 12)
        assert self.within is not None
        return self.within


@dataclass(frozen=True)
class Requirement:
    """The answer under one assumption. The size is None where the goal cannot be reached."""

    best_accuracy: float
    informative: int | None
    per_class: int | None
    total: int | None
    expected_accuracy: float | None


@dataclass(frozen=True)
class CurvePoint:
    """The accuracy to expect at one size, and the range that holds 80% of single studies."""

    per_class: int
    expected_accuracy: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """How many cases to collect. Accuracies are balanced; `per_class` counts the smallest class.

    Where the goal cannot be reached, `reachable` is False and what depends on a size is None.
    """

    per_class: int | None
    counts: tuple[int, ...] | None
    total: int | None
    reachable: bool
    size_given: bool
    """Whether the size was the question, not the answer."""
    best_accuracy: float
    expected_accuracy: float | None
    accuracy_range: tuple[float, float] | None
    """Where 80% of single studies of this size land."""
    probability: float | None
    """The chance that one study of this size meets the goal."""
    goal: Goal
    design: PlannedStudy
    distance: float
    """The Mahalanobis distance between neighbouring means."""
    proxy: ProxySize
    """Where the steep descent of the proxy curve ends. This is not a sufficient size."""
    measurement: ValidationSizes | None
    by_accuracy: tuple[Requirement, ...]
    """Filled if no best accuracy was given."""
    by_informative: tuple[Requirement, ...]
    """Filled if there are many features and none are selected."""
    curve: tuple[CurvePoint, ...]

    @property
    def size(self) -> SampleSize | None:
        """The training cases in the form that `measurement` gives the test cases."""
        return None if self.per_class is None else SampleSize.of(self.per_class, self.design)

    @property
    def paragraph(self) -> str:
        """The plan and its assumptions, in words for a grant or protocol."""
        return str(render("paragraph", self))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "paragraph": self.paragraph}

    def to_frame(self) -> "DataFrame":
        """The curve, one row for each size."""
        import pandas as pd

        return pd.DataFrame([asdict(point) for point in self.curve])
