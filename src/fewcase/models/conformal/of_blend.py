"""Full and split conformal prediction around the blend, whose guarantee is exact."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import Decision
from fewcase.core.progress import track
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.models.blend.fitted import FittedBlend
from fewcase.models.blend.kernels import blend_kernels, joined_order, table_order
from fewcase.models.blend.model import BlendModel, Factorised
from fewcase.models.conformal.p_values import EQUAL, Ranking, first_of_each, margins

FULL_LIMIT = 250
_BATCH_VALUES = 2**18


def full_p_values(
    X: Floats,
    labels: Ints,
    asked: Ints,
    n_classes: int,
    basis: Floats | None,
    order: Ints | None = None,
) -> tuple[Floats, Floats]:
    """Try each label for each `asked` row, with the other rows of `X` as its training cases.

    Every row is scored by the blend that leaves it out, so all are treated alike. The label of an
    asked row is overwritten before use. Returns p-values and margins, (n_asked, n_classes) each.
    """
    rows = np.arange(len(X))
    training = Factorised.of(blend_kernels(X, rows, len(X), order).values, X.shape[1], None, rows)
    cases, tried = np.repeat(asked, n_classes), np.tile(np.arange(n_classes), len(asked))
    found = np.empty((2, len(cases)))
    for batch in batches(len(cases), _BATCH_VALUES // (len(X) * n_classes)):
        is_case = rows == cases[batch, None]
        labellings = np.where(is_case, tried[batch, None], labels)
        scores = training.left_out_scores(training.blend(labellings, n_classes, calibrated=False))
        each = margins(scores if basis is None else scores - basis @ (basis.T @ scores))
        own = np.take_along_axis(each, labellings[..., None], axis=2)[..., 0]
        peers = labellings == tried[batch, None]
        no_better = peers & (own <= own[is_case][:, None] + EQUAL)
        found[:, batch] = no_better.sum(axis=1) / peers.sum(axis=1), own[is_case]
    return found[0].reshape(-1, n_classes), found[1].reshape(-1, n_classes)


class Conformal(Stored):
    def ranked(self, X: Floats) -> tuple[Floats, Floats]:
        """The p-values and the margins of new cases, each of shape (n_new, n_classes)."""
        raise NotImplementedError

    def decide(self, X: Floats) -> Decision:
        """The largest p-value wins, and among equals the largest margin."""
        p_values, own_margins = self.ranked(X)
        scores = p_values + 1e-9 * np.arctan(own_margins)
        scores -= scores.mean(axis=1, keepdims=True)
        return Decision(scores.argmax(axis=1)[None], scores[None])


@dataclass(frozen=True)
class Full(Conformal):
    """One random row of each subject, which each new case joins in turn."""

    cases: Floats
    labels: Ints
    holds_cases = True

    @classmethod
    def of(cls, X: Floats, labels: Ints, subjects: Ints, rng: np.random.Generator) -> Self:
        rows = np.sort(first_of_each(subjects, rng.permutation(len(X))))
        return cls(X[rows], labels[rows])

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def ranked(self, X: Floats) -> tuple[Floats, Floats]:
        labels, last = np.append(self.labels, 0), np.array([len(self.labels)])
        order, found = table_order(self.cases), np.empty((2, len(X), len(self.sizes)))
        for i, case in enumerate(track(X, "Prediction sets", len(X))):
            cases, joined = np.vstack([self.cases, case]), joined_order(order, self.cases, case)
            found[:, [i]] = full_p_values(cases, labels, last, len(self.sizes), None, joined)
        return found[0], found[1]


@dataclass(frozen=True)
class Split(Conformal):
    """A blend fitted to some subjects, and the margins of one row per class of the others."""

    model: FittedBlend
    ranking: Ranking

    @classmethod
    def of(
        cls,
        X: Floats,
        labels: Ints,
        subjects: Ints,
        fewest: int,
        rng: np.random.Generator,
        confounds: View | None = None,
    ) -> Self:
        shuffled = rng.permutation(len(X))
        # Subjects queue in one order for all classes, however many rows they have.
        _, first, numbers = np.unique(subjects, return_index=True, return_inverse=True)
        turn = rng.permutation(len(X))[first][numbers]
        queues = [
            first_of_each(turn, shuffled[labels[shuffled] == k]) for k in range(labels.max() + 1)
        ]
        reserved = [turn[queue[-1]] for queue in queues]
        ranked = []
        for queue in queues:
            free = queue[~np.isin(turn[queue], reserved)]
            ranked.append(free[: max(len(queue) // 3, fewest if len(free) >= fewest else 0)])
        rows = np.concatenate(ranked)
        train = ~np.isin(turn, turn[rows])
        model = BlendModel().learn(X[train], labels[train], subjects[train])
        own, others = (confounds and confounds.take(each) for each in (train, rows))
        trend = Ranking.of(model.left_out_logits, labels[train], None, own, rng)
        found = np.zeros((len(X), len(ranked)))
        if len(rows):
            found[rows] = trend.margins_of(model.logits(X[rows]), others)
        return cls(
            model, replace(trend, margins=[np.sort(found[r, k]) for k, r in enumerate(ranked)])
        )

    @property
    def sizes(self) -> Ints:
        return self.ranking.sizes

    def ranked(self, X: Floats) -> tuple[Floats, Floats]:
        logits = self.model.logits(X)
        return self.ranking.p_values(logits, None), margins(logits)
