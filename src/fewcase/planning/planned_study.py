"""Checking the numbers that describe a planned study."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.wording import listed
from fewcase.planning.options import PlanOptions, Ratio
from fewcase.planning.sampling.training import MODELS, class_counts, fewest_cases

MOST_CLASSES = 20
MOST_FEATURES = {"lda": 10**7, "qda": 10**5, "naive-bayes": 10**5, "mixture": 50}
MOST_INFORMATIVE = {"lda": 10_000, "qda": 100, "naive-bayes": 10_000}
_MOST_COMPONENTS = 5
_STEEPEST_RATIO = 1000


def whole(value: Any, name: str, low: int, high: int) -> int:
    """`value` as an integer from `low` to `high`."""
    if not (isinstance(value, Real) and low <= float(value) <= high and float(value).is_integer()):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value}.")
    return int(float(value))


def fraction(value: Any, name: str, low: float, high: float, *, chance: bool = False) -> float:
    """`value` from `low` to `high`. If `low` is the level of `chance`, it is not allowed."""
    if isinstance(value, Real) and low <= float(value) <= high and not (chance and value == low):
        return float(value)
    span = (
        f"above chance ({low:.3g}) and at most {high:g}" if chance else f"from {low:g} to {high:g}"
    )
    percent = isinstance(value, Real) and float(value) >= 1 and low < float(value) / 100 <= high
    hint = f" For {value:g}%, write {value / 100:g}." if percent else ""
    raise InputError(f"{name} must be {span}; got {value}.{hint}")


@dataclass(frozen=True)
class PlannedStudy:
    """The classifier, its features and its classes."""

    model: str
    n_features: int
    ratio: tuple[float, ...]
    """Each class's cases for one case of the smallest."""
    informative: int | None
    """How many features carry signal and are selected; None if all are used."""
    n_components: int
    """Subclasses in each class."""

    @classmethod
    def checked(cls, options: PlanOptions) -> Self:
        model, informative, n_components = options.model, options.informative, options.n_components
        ratio = class_ratio(options.ratio, options.n_classes)
        check_model(model)
        n_features = whole(options.n_features, "The number of features", 1, MOST_FEATURES["lda"])
        if informative is not None:
            if model not in MOST_INFORMATIVE:
                raise InputError(f"Selection is planned only for {listed(MOST_INFORMATIVE)}.")
            most = min(n_features, MOST_INFORMATIVE[model])
            informative = whole(informative, "The number of informative features", 1, most)
        elif n_features > MOST_FEATURES[model]:
            raise InputError(
                f"{model} is planned for 1 to {MOST_FEATURES[model]:,} features; got "
                f"{n_features:,}. Plan for fewer, or for lda with --informative."
            )
        if model != "mixture" and n_components is not None:
            raise InputError("Only a mixture has components. Add --model mixture.")
        if n_components is None:
            n_components = 2 if model == "mixture" else 1
        n_components = whole(n_components, "The number of components", 1, _MOST_COMPONENTS)
        return cls(model, n_features, ratio, informative, n_components)

    @property
    def n_classes(self) -> int:
        return len(self.ratio)

    @property
    def n_used(self) -> int:
        """The features that the classifier is fitted on."""
        return self.informative or self.n_features

    @property
    def smallest(self) -> int:
        """The fewest cases per class that plain estimates can use."""
        return fewest_cases(self.model, self.n_used, np.array(self.ratio), self.n_components)

    @property
    def largest(self) -> int:
        """The most cases per class that are tried. EM must draw every one of them."""
        if self.model == "mixture":
            return max(self.smallest, int(4e6 / (self.n_features * sum(self.ratio))))
        return 10**12

    def counts(self, per_class: int) -> Ints:
        return class_counts(per_class, np.array(self.ratio))


def check_model(model: str) -> None:
    if model not in MODELS:
        raise InputError(
            f"The error of {model!r} cannot be worked out before there is data. "
            f"Choose from {listed(MODELS)}."
        )


def class_ratio(ratio: Ratio, n_classes: int | None) -> tuple[float, ...]:
    """Read "1:4", (1, 4), or 4 for every class after the first."""
    if n_classes is not None:
        n_classes = whole(n_classes, "The number of classes", 2, MOST_CLASSES)
    if ratio is None:
        return (1.0,) * (n_classes or 2)
    try:
        given = ratio.split(":") if isinstance(ratio, str) else ratio
        parts: Floats = np.array(given, float).ravel()
    except (TypeError, ValueError):
        parts = np.array([np.nan])
    if len(parts) == 1:
        parts = np.append(1.0, parts.repeat((n_classes or 2) - 1))
    valid = 2 <= len(parts) <= MOST_CLASSES and np.isfinite(parts).all() and parts.min() > 0
    if not valid or parts.max() > _STEEPEST_RATIO * parts.min():
        raise InputError(
            f"Write the class ratio as 2 to {MOST_CLASSES} positive numbers, such as 1:4, no "
            f"steeper than 1:{_STEEPEST_RATIO}; got {ratio!r}."
        )
    if n_classes not in (None, len(parts)):
        raise InputError(
            f"The ratio has {len(parts)} parts; give one for each of {n_classes} classes."
        )
    return tuple((parts / parts.min()).tolist())
