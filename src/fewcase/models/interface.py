"""The two steps in which every model is written.

With few cases nearly all the work does not depend on the labels. So a model first *prepares* each
fold from the features alone, and the prepared fold then *decides* for a whole batch of labellings.
A prepared fold is only ever shown the labels of its training cases, so it cannot leak the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self, runtime_checkable

import numpy as np

from fewcase.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Fold:
    """Row numbers of the cases to learn from and of those to predict."""

    train: Ints
    test: Ints

    @classmethod
    def first(cls, n_train: int, n_cases: int) -> Self:
        """Trains on the first cases, and holds out any others."""
        return cls(np.arange(n_train), np.arange(n_train, n_cases))

    @property
    def rows(self) -> Ints:
        """The training rows, then the held-out ones."""
        return np.concatenate([self.train, self.test])


@dataclass(frozen=True)
class Decision:
    """What a fold says about its held-out cases under each labelling."""

    predicted: Ints
    """Class numbers, shape (n_labellings, n_test)."""
    scores: Floats | None = None
    """Shape (n_labellings, n_test, n_classes); higher is likelier. None unless asked for."""
    flags: Mapping[str, Bools] = field(default_factory=dict)
    """Anything else worth counting, such as ties, each shaped like `predicted`."""


class PreparedFold(Protocol):
    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        """Learn from each row of `labels`, shape (n_labellings, n_train), and predict.

        Every row holds each of the classes 0 to n_classes - 1 at least once, and n_classes >= 2.
        Without `scored` only `predicted` is needed, which may be much cheaper.
        """


@runtime_checkable
class Model(Protocol):
    @property
    def batched(self) -> bool:
        """Whether many labellings cost little more than one. If not, permuting may stop early."""

    @property
    def probabilistic(self) -> bool:
        """Whether the scores are probabilities."""

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        """Yield each fold in turn, prepared without labels.

        `X` has shape (n_cases, n_features) and may be float32. `subjects` numbers the rows that
        an inner loop must keep together; None means that rows are independent. Folds may share
        work, such as one Gram matrix, but a fold's decisions must be those of fitting on its
        training rows alone, whichever other folds and held-out cases there are.
        """


@dataclass(frozen=True)
class Step:
    """Base of a step that changes the features inside each fold and hands them to a model."""

    model: Model

    @property
    def batched(self) -> bool:
        return self.model.batched

    @property
    def probabilistic(self) -> bool:
        return self.model.probabilistic


def is_foreign(model: Model) -> bool:
    """Whether another library's estimator is at work behind any steps."""
    return is_foreign(model.model) if isinstance(model, Step) else hasattr(model, "foreign")


def prepare_alone(model: Model, X: Floats, fold: Fold, subjects: Ints | None) -> PreparedFold:
    """Prepare one fold from features of its own: `X` has one row for each of `fold.rows`."""
    own = Fold.first(len(fold.train), len(X))
    return next(model.prepare(X, [own], None if subjects is None else subjects[fold.rows]))


def indicators(labels: Ints, n_classes: int) -> Bools:
    """Class membership, shape (n_labellings, n_classes, n_cases)."""
    return np.equal(labels[:, None, :], np.arange(n_classes, dtype=labels.dtype)[:, None])


def stack_decisions(decisions: Sequence[Decision]) -> Decision:
    """Join the decisions of consecutive labellings."""
    scores = [decision.scores for decision in decisions if decision.scores is not None]
    return Decision(
        np.concatenate([decision.predicted for decision in decisions]),
        np.concatenate(scores) if scores else None,
        {name: np.concatenate([d.flags[name] for d in decisions]) for name in decisions[0].flags},
    )
