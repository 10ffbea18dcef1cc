"""Asking a prepared fold about any labelling, even one that leaves it without some class."""

import numpy as np

from fewcase.arrays import Bools, Ints
from fewcase.models.interface import Decision, Fold, PreparedFold, indicators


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
