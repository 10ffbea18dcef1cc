"""Steps that depend on what the views are."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Ints
from fewcase.core.decisions import Decision, Fold, PreparedFold, logits_of, softmax
from fewcase.core.options import FitOptions
from fewcase.core.recipe import Fitted, Model, Recipe, Step
from fewcase.core.views import Features


@dataclass(frozen=True)
class CombineViews(Step):
    """Runs the rest on each view alone, so that a small view does not drown in a large one."""

    names: Sequence[str]

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        return cls(list(features.views))

    def applies_to(self, features: Features) -> bool:
        return len(features.views) > 1

    @property
    def sentence(self) -> str:
        return (
            f"Each view ({', '.join(self.names)}) was classified on its own, and their scores or "
            "log probabilities were averaged."
        )

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        each = [rest.prepare(features.only(name), folds) for name in self.names]
        return (_ViewsFold(own, rest.probabilistic) for own in zip(*each, strict=True))

    def fit(self, rest: Recipe, features: Features, labels: Ints) -> Fitted:
        each = {name: rest.fit(features.only(name), labels) for name in self.names}
        return CombinedViews(each, rest.probabilistic)


@dataclass(frozen=True)
class _ViewsFold:
    prepared: Sequence[PreparedFold]
    probabilistic: bool

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        each = [own.decide(labels, n_classes, scored=True) for own in self.prepared]
        return _averaged(each, self.probabilistic)


@dataclass(frozen=True)
class CombinedViews(Fitted):
    by_view: Mapping[str, Fitted]
    probabilistic: bool

    def decide(self, new: Features) -> Decision:
        each = [fitted.decide(new.only(name)) for name, fitted in self.by_view.items()]
        return _averaged(each, self.probabilistic)


def _averaged(decisions: Sequence[Decision], probabilistic: bool) -> Decision:
    mean = np.mean([logits_of(decision, probabilistic) for decision in decisions], axis=0)
    return Decision(mean.argmax(axis=2), softmax(mean) if probabilistic else mean)


@dataclass(frozen=True)
class SharedUnit(Step):
    """Voxels share one unit, and standardising them would only amplify the quiet ones."""

    neutral = True
    sentence = "Voxels share one unit, so they were centred but not standardised."

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        return cls() if getattr(model, "standardize", False) else None

    def applies_to(self, features: Features) -> bool:
        return any(view.kind == "voxels" for view in features.views.values())

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        return _unstandardised(rest).prepare(features, folds)

    def fit(self, rest: Recipe, features: Features, labels: Ints) -> Fitted:
        return _unstandardised(rest).fit(features, labels)


def _unstandardised(recipe: Recipe) -> Recipe:
    model: Any = copy(recipe.model)
    model.standardize = False
    return replace(recipe, model=model)
