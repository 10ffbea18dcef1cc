"""What cross-validation said about each case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.decisions import Decision, Fold


@dataclass(frozen=True)
class Predictions:
    """Averages over the times that each case was held out; NaN for one that never was."""

    labels: Ints
    predicted: Ints
    """One class number per case, or -1."""
    votes: Floats
    """The share of times that each class was predicted, shape (n_cases, n_classes)."""
    scores: Floats
    probabilistic: bool
    """Whether the scores are probabilities."""

    @classmethod
    def gather(
        cls, labels: Ints, folds: Sequence[Fold], decisions: Sequence[Decision], probabilistic: bool
    ) -> "Predictions":
        rows = np.concatenate([fold.test for fold in folds])
        predicted = np.concatenate([decision.predicted[0] for decision in decisions])
        scores = np.concatenate([d.scores[0] for d in decisions if d.scores is not None])
        totals = np.zeros((len(labels), 2, scores.shape[1]))
        np.add.at(totals, rows, np.stack([np.eye(scores.shape[1])[predicted], scores], axis=1))
        times = np.bincount(rows, minlength=len(labels))
        votes, means = (totals / np.where(times, times, np.nan)[:, None, None]).swapaxes(0, 1)
        # The mean probability decides where the model itself goes by it; otherwise the votes do.
        by_score = probabilistic and (scores.argmax(axis=1) == predicted).all()
        leading = by_score | (votes == votes.max(axis=1, keepdims=True))
        best = np.where(leading, means, -np.inf).argmax(axis=1)
        return cls(labels, np.where(times, best, -1), votes, means, probabilistic)

    @property
    def tested(self) -> Bools:
        return np.asarray(self.predicted >= 0)

    @property
    def correct(self) -> Floats:
        """The share of times that each case was classified rightly."""
        return np.asarray(self.votes[np.arange(len(self.labels)), self.labels])

    def confusion(self) -> Floats:
        """Cases by true class (rows) and predicted class (columns), averaged over the repeats."""
        members = np.eye(self.votes.shape[1])[self.labels[self.tested]]
        return np.asarray(members.T @ self.votes[self.tested])


def roc_points(predictions: Predictions, k: int) -> tuple[Floats, Floats]:
    """False and true positive rates of class k against the rest, at every threshold."""
    scores = predictions.scores[predictions.tested, k]
    own = predictions.labels[predictions.tested] == k
    _, level = np.unique(-scores, return_inverse=True)
    false, true = (np.append(0, np.bincount(level, side).cumsum()) for side in (~own, own))
    return false / false[-1], true / true[-1]


def calibration_points(predictions: Predictions, k: int) -> tuple[Floats, Floats]:
    """Mean probability and observed share of class k by quantile, counting classes equally."""
    labels = predictions.labels[predictions.tested]
    probabilities = predictions.scores[predictions.tested, k]
    weights = 1 / np.bincount(labels)[labels]
    n_bins = int(np.clip(len(labels) // 20, 4, 10))
    cuts = np.arange(1, n_bins) / n_bins
    edges = np.quantile(probabilities, cuts, weights=weights, method="inverted_cdf")
    bins = np.searchsorted(edges, probabilities)
    mass = np.bincount(bins, weights)
    said, seen = (np.bincount(bins, weights * x)[mass > 0] for x in (probabilities, labels == k))
    return said / mass[mass > 0], seen / mass[mass > 0]
