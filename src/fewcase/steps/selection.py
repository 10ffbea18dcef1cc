"""Choosing features or regions by the training labels, inside each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import (
    Decision,
    Fold,
    PreparedFold,
    indicators,
    stack_decisions,
    vote_shares,
)
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.recipe import Fitted, Model, Recipe, Step, Transformed
from fewcase.core.stored import Stored
from fewcase.core.views import Features, View
from fewcase.core.wording import counted
from fewcase.steps.scaling import Scaling

_LABELLINGS_AT_ONCE = 64


def explained_variance(standardised: Floats, labels: Ints, n_classes: int) -> Floats:
    """The share of each feature's variance that lies between classes: (n_labellings, n_features).

    It orders features as the F statistic does.
    """
    membership = indicators(labels, n_classes).astype(standardised.dtype)
    sizes = membership.sum(axis=2, keepdims=True)
    if n_classes == 2:
        # Centred columns make the two classes' sums mirror each other.
        membership = membership[:, :1] / np.sqrt(sizes[:, :1] * sizes[:, 1:])
    else:
        membership /= np.sqrt(sizes * len(standardised))
    sums = membership.reshape(-1, len(standardised)) @ standardised
    sums = sums.reshape(*membership.shape[:2], -1)
    return np.asarray(np.einsum("lkj,lkj->lj", sums, sums))


@dataclass(frozen=True)
class Select(Step):
    """Keeps the `count` features with the largest ANOVA F."""

    count: int
    batched = False

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or self.count < 1:
            raise InputError(f"The features to select must number 1 or more, not {self.count}.")

    def applies_to(self, features: Features) -> bool:
        return any(
            view.values.shape[1] + sum(len(words) - 1 for words in view.levels.values())
            > self.count
            for view in features.views.values()
        )

    @property
    def sentence(self) -> str:
        return f"Each training fold kept the {counted(self.count, 'feature')} of largest ANOVA F."

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        for fold in folds:
            own, n_train = features.take(fold.rows), len(fold.train)
            yield _SelectingFold(self, rest, own, _standardised(own.view.values[:n_train]))

    def fit(self, rest: Recipe, features: Features, labels: Ints) -> Fitted:
        standardised = _standardised(features.view.values)
        kept = next(self.choices(standardised, labels[None], int(labels.max()) + 1))
        return Transformed(kept, rest.fit(features.with_view(kept(features)), labels))

    def choices(
        self, standardised: Floats, labels: Ints, n_classes: int
    ) -> Iterator["KeptColumns"]:
        for batch in batches(len(labels), _LABELLINGS_AT_ONCE):
            for shares in explained_variance(standardised, labels[batch], n_classes):
                yield KeptColumns(np.sort(np.argpartition(-shares, self.count - 1)[: self.count]))


@dataclass(frozen=True)
class KeptColumns(Stored):
    """Some columns of the encoded features."""

    kept: Ints

    def __call__(self, features: Features) -> View:
        return View(features.view.values.take(self.kept, axis=1), kind=features.view.kind)


@dataclass(frozen=True)
class _SelectingFold:
    step: Select
    rest: Recipe
    features: Features
    standardised: Floats

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        decisions, choices = [], self.step.choices(self.standardised, labels, n_classes)
        for labelling, kept in zip(labels, choices, strict=True):
            own = self.features.with_view(kept(self.features))
            fold = self.rest.prepare_alone(own, len(labelling))
            decisions.append(fold.decide(labelling[None], n_classes, scored=scored))
        return stack_decisions(decisions)


def _standardised(train: Floats) -> Floats:
    return Scaling.of(train)(train)


@dataclass(frozen=True)
class RegionVote(Decision):
    regions: Ints = field(kw_only=True)
    """The chosen regions, best first: shape (n_labellings, count)."""
    answers: Ints = field(kw_only=True)
    """What each of them predicts: shape (n_labellings, count, n_test)."""


@dataclass(frozen=True)
class TopRegions(Step):
    """A vote of the `count` regions whose means differ most between the training classes."""

    members: Sequence[Ints]
    """The columns of each region."""
    count: int
    probabilistic = False

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        if options.top_regions is None:
            return None
        (scans,) = (view for view in features.views.values() if view.kind == "voxels")
        if options.top_regions > len(members := scans.extraction.atlas.members()):
            raise InputError(
                f"--top-regions is {options.top_regions}, but only {len(members)} regions of the "
                "atlas lie in the mask. Ask for fewer."
            )
        return cls(members, options.top_regions)

    def applies_to(self, features: Features) -> bool:
        return any(view.kind == "voxels" for view in features.views.values())

    @property
    def sentence(self) -> str:
        return (
            f"In each training fold the {self.count} regions whose means differed most between "
            "the classes (|t|, or F) were chosen, classified separately, and put to a vote."
        )

    def renamed(self, name: str) -> str:
        return f"{name}, as a vote of the top {self.count} regions"

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        means = self._means(features)
        for fold in folds:
            yield _RegionsFold(self, rest, features, fold, _standardised(means[fold.train]))

    def fit(self, rest: Recipe, features: Features, labels: Ints) -> Fitted:
        chosen = self.chosen(_standardised(self._means(features)), labels[None], labels.max() + 1)
        regions = [KeptColumns(self.members[region]) for region in chosen[0]]
        return FittedRegions(
            [Transformed(r, rest.fit(features.with_view(r(features)), labels)) for r in regions]
        )

    def chosen(self, standardised_means: Floats, labels: Ints, n_classes: int) -> Ints:
        explained = explained_variance(standardised_means, labels, n_classes)
        return np.argsort(-explained.round(11), axis=1, kind="stable")[:, : self.count]

    def _means(self, features: Features) -> Floats:
        X = features.view.values
        return np.transpose([X[:, own].mean(axis=1, dtype=np.float64) for own in self.members])


@dataclass(frozen=True)
class _RegionsFold:
    step: TopRegions
    rest: Recipe
    features: Features
    fold: Fold
    standardised_means: Floats

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        chosen = self.step.chosen(self.standardised_means, labels, n_classes)
        answers = np.empty((*chosen.shape, len(self.fold.test)), dtype=np.int8)
        # Only the regions that some labelling chooses are prepared, and none is kept.
        for region in np.unique(chosen):
            own = self.features.with_view(KeptColumns(self.step.members[region])(self.features))
            prepared = self.rest.prepare_alone(own.take(self.fold.rows), len(self.fold.train))
            rows, places = np.nonzero(chosen == region)
            answers[rows, places] = prepared.decide(labels[rows], n_classes, scored=False).predicted
        shares = vote_shares(answers, n_classes)
        return RegionVote(
            shares.argmax(axis=2), shares if scored else None, regions=chosen, answers=answers
        )


@dataclass(frozen=True)
class FittedRegions(Fitted):
    """Scores are shares of the votes."""

    by_region: Sequence[Fitted]

    def decide(self, new: Features) -> Decision:
        each = stack_decisions([fitted.decide(new) for fitted in self.by_region])
        shares = vote_shares(each.predicted[None], each.n_classes)
        return Decision(shares.argmax(axis=2), shares)
