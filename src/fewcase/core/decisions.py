"""Folds, and what a classifier decides about their held-out cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints

FEW_FEATURES = "few features"
"""The flag on the predictions of a model that put most of its weight on a few features."""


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

    @property
    def n_classes(self) -> int:
        assert self.scores is not None
        return int(self.scores.shape[-1])


class PreparedFold(Protocol):
    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        """Learn from each row of `labels`, shape (n_labellings, n_train), and predict.

        Every row holds each of the classes 0 to n_classes - 1 at least once, and n_classes >= 2.
        Without `scored` only `predicted` is needed, which may be much cheaper.
        """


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


def decide(
    prepared: PreparedFold, fold: Fold, labellings: Ints, n_classes: int, *, scored: bool
) -> Decision:
    """The fold's decision for any labellings of all the cases.

    A class with no training case is never predicted and scores 0. One that is alone scores 1.
    """
    labels = np.take(labellings, fold.train, axis=1)
    present = indicators(labels, n_classes).any(axis=2)
    if present.all():
        return prepared.decide(labels, n_classes, scored=scored)
    predicted = np.empty((len(labels), len(fold.test)), dtype=np.intp)
    scores = np.zeros((*predicted.shape, n_classes)) if scored else None
    patterns, pattern_of = np.unique(present, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        rows, classes = np.flatnonzero(pattern_of.ravel() == number), np.flatnonzero(pattern)
        part = _decide_among(prepared, labels[rows], pattern, len(fold.test), scored)
        predicted[rows] = classes[part.predicted]
        if scores is not None:
            scores[np.ix_(rows, np.arange(len(fold.test)), classes)] = part.scores
    return Decision(predicted, scores)


def _decide_among(
    prepared: PreparedFold, labels: Ints, present: Bools, n_test: int, scored: bool
) -> Decision:
    if present.sum() == 1:
        shape = (len(labels), n_test)
        return Decision(np.zeros(shape, dtype=np.intp), np.ones((*shape, 1)))
    renumbered = (np.cumsum(present) - 1).astype(labels.dtype)[labels]
    return prepared.decide(renumbered, int(present.sum()), scored=scored)


def vote_shares(answers: Ints, n_classes: int) -> Floats:
    """From shape (n_labellings, n_voters, n_test) to (n_labellings, n_test, n_classes).

    Earlier voters weigh a trifle more, so that they decide a tie.
    """
    n_voters = answers.shape[1]
    weights = 1 + 0.5 ** np.arange(n_voters) / (100 * n_voters)
    weights /= weights.sum()
    return np.stack([weights @ (answers == k) for k in range(n_classes)], axis=-1)


def softmax(logits: Floats, axis: int = -1) -> Floats:
    """Without the checks of SciPy's, which cost more than the work on a small fold."""
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis=axis, keepdims=True))


def logits_of(decision: Decision, probabilistic: bool) -> Floats:
    """Scores on a scale where they can be added: those that are probabilities become logarithms."""
    assert decision.scores is not None
    return np.log(np.maximum(decision.scores, 1e-300)) if probabilistic else decision.scores
