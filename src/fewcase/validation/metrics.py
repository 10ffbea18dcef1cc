"""Figures for each class, from the confusion matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fewcase.arrays import Floats
from fewcase.errors import InputError
from fewcase.models.priors import checked_priors
from fewcase.result import Estimate
from fewcase.wording import listed

Prevalence = float | Mapping[Any, float] | None


@dataclass(frozen=True)
class ClassFigures:
    """One class against the rest. A ratio with nothing to divide by is NaN or infinite."""

    recall: Estimate
    prevalence: float
    """What the predictive values assume."""
    positive_predictive_value: float
    negative_predictive_value: float
    positive_likelihood_ratio: float
    negative_likelihood_ratio: float


def class_figures(
    confusion: Floats, recalls: Sequence[Estimate], prevalence: Floats
) -> list[ClassFigures]:
    joint = prevalence[:, None] * confusion / confusion.sum(axis=1, keepdims=True)
    figures = []
    for k, recall in enumerate(recalls):
        rest = np.arange(len(joint)) != k
        found, missed = joint[k, k], joint[k, rest].sum()
        false_alarms, cleared = joint[rest, k].sum(), joint[np.ix_(rest, rest)].sum()
        odds = prevalence[k] / (1 - prevalence[k])
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = (
                found / (found + false_alarms),
                cleared / (cleared + missed),
                found / false_alarms / odds,
                missed / cleared / odds,
            )
        figures.append(ClassFigures(recall, float(prevalence[k]), *map(float, ratios)))
    return figures


def class_shares(prevalence: Prevalence, names: Sequence[str]) -> Floats | None:
    """Each class's share, from the positive class's or from one share per class."""
    if prevalence is None:
        return None
    if isinstance(prevalence, Real) and len(names) == 2:
        share = float(prevalence)
        if not 0 < share < 1:
            raise InputError(f"The prevalence must lie between 0 and 1, such as 0.1; got {share}.")
        return np.array([1 - share, share])
    if not isinstance(prevalence, Mapping) or {str(name) for name in prevalence} != set(names):
        raise InputError(
            f"Give the prevalence of each of the classes {listed(names)}, as in A=0.7,B=0.2,C=0.1."
        )
    by_name = {str(name): share for name, share in prevalence.items()}
    return checked_priors([by_name[name] for name in names], len(names))
