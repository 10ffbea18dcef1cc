"""A vote of the regions whose means differ most between the training classes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.anova import explained_variance
from fewcase.models.interface import Decision, Fold, PreparedFold, Step, prepare_alone
from fewcase.models.scaling import Scaling
from fewcase.models.voting import vote_shares


@dataclass(frozen=True)
class RegionVote(Decision):
    regions: Ints = field(kw_only=True)
    """The chosen regions, best first: shape (n_labellings, count)."""
    answers: Ints = field(kw_only=True)
    """What each of them predicts: shape (n_labellings, count, n_test)."""


@dataclass(frozen=True)
class TopRegions(Step):
    """Fits the model to each of the `count` best regions separately. Scores are shares of votes."""

    members: Sequence[Ints]
    """The columns of each region."""
    count: int

    @property
    def probabilistic(self) -> bool:
        return False

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        means = np.transpose([X[:, own].mean(axis=1, dtype=np.float64) for own in self.members])
        for fold in folds:
            train = means[fold.train]
            prepared = partial(self._prepare_region, X, fold, subjects)
            yield _RegionsFold(Scaling.of(train)(train), self.count, len(fold.test), prepared)

    def _prepare_region(
        self, X: Floats, fold: Fold, subjects: Ints | None, region: int
    ) -> PreparedFold:
        own = X.take(self.members[region], axis=1)[fold.rows]
        return prepare_alone(self.model, own, fold, subjects)


@dataclass(frozen=True)
class _RegionsFold:
    standardised_means: Floats
    count: int
    n_test: int
    prepared: Callable[[int], PreparedFold]
    """Called only for the regions that some labelling chooses, and not kept: they are large."""

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        explained = explained_variance(self.standardised_means, labels, n_classes)
        chosen = np.argsort(-explained.round(11), axis=1, kind="stable")[:, : self.count]
        answers = np.empty((*chosen.shape, self.n_test), dtype=np.int8)
        for region in np.unique(chosen):
            rows, places = np.nonzero(chosen == region)
            decision = self.prepared(region).decide(labels[rows], n_classes, scored=False)
            answers[rows, places] = decision.predicted
        shares = vote_shares(answers, n_classes)
        return RegionVote(
            shares.argmax(axis=2), shares if scored else None, regions=chosen, answers=answers
        )
