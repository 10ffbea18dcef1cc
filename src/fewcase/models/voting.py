"""Pooling the answers of several classifiers."""

import numpy as np

from fewcase.arrays import Floats, Ints


def vote_shares(answers: Ints, n_classes: int) -> Floats:
    """From shape (n_labellings, n_voters, n_test) to (n_labellings, n_test, n_classes).

    Earlier voters weigh a trifle more, so that they decide a tie.
    """
    n_voters = answers.shape[1]
    weights = 1 + 0.5 ** np.arange(n_voters) / (100 * n_voters)
    weights /= weights.sum()
    return np.stack([weights @ (answers == k) for k in range(n_classes)], axis=-1)
