"""The test cases needed to measure a classifier, as opposed to training it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.core.result import Z
from fewcase.planning.planned_study import PlannedStudy


@dataclass(frozen=True)
class Size:
    """A number of cases in the design's class ratio."""

    per_class: int
    counts: tuple[int, ...]
    total: int

    @classmethod
    def of(cls, per_class: int, design: PlannedStudy) -> Self:
        counts = design.counts(per_class).tolist()
        return cls(per_class, tuple(counts), sum(counts))


@dataclass(frozen=True)
class Measurement:
    """Independent test cases for a 95% Wilson interval of ± `precision` around `assumed`.

    Sensitivity is that for the smallest class, and specificity counts all other cases.
    """

    precision: float
    assumed: float
    accuracy: Size
    sensitivity: Size
    specificity: Size


def measurement(design: PlannedStudy, assumed: float, precision: float) -> Measurement:
    """The sizes if every class is recognised at the rate `assumed`."""
    trials, ratio = wilson_trials(assumed, precision), np.array(design.ratio)
    # A mean of rates varies as one rate from n_classes² / Σ 1/count cases would.
    shares = (np.sum(1 / ratio) / len(ratio) ** 2, 1, 1 / (ratio.sum() - 1))
    sizes = (Size.of(math.ceil(trials * share), design) for share in shares)
    return Measurement(precision, assumed, *sizes)


def wilson_trials(rate: float, half_width: float) -> float:
    """The number of trials at which a 95% Wilson interval has that half width."""
    slack = rate * (1 - rate) - 2 * half_width**2
    root = math.sqrt(slack**2 + half_width**2 * (1 - 4 * half_width**2))
    return float(Z**2 * (slack + root) / (2 * half_width**2))
