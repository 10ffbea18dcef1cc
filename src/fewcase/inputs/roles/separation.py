"""A feature that separates the classes alone may be a fine marker, or may have defined them."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from fewcase.core.arrays import Ints
from fewcase.core.result import Finding
from fewcase.core.views import View
from fewcase.core.wording import listed

_NEARLY = 0.95
_FEWEST_FOR_NEARLY = 20


def separating_features(features: View, labels: Ints) -> Iterator[Finding]:
    """Numbers whose ranges do not overlap between classes, and categories that nearly name them."""
    values, classes = features.values, range(labels.max() + 1)
    lows = np.array([np.fmin.reduce(values[labels == k]) for k in classes])
    highs = np.array([np.fmax.reduce(values[labels == k]) for k in classes])
    apart = np.asarray((np.sort(lows, axis=0)[1:] > np.sort(highs, axis=0)[:-1]).all(axis=0))
    low, high = np.fmin.reduce(lows), np.fmax.reduce(highs)
    if len(labels) >= _FEWEST_FOR_NEARLY and len(classes) == 2:
        two_valued = ((values == low) | (values == high) | np.isnan(values)).all(axis=0)
        shares = [np.mean(values[labels == k] == high, axis=0) for k in classes]
        apart |= two_valued & (np.abs(shares[0] - shares[1]) >= 2 * _NEARLY - 1)
    for j, words in features.levels.items():
        known = ~np.isnan(values[:, j])
        counts = np.zeros((len(words), len(classes)))
        np.add.at(counts, (values[known, j].astype(int), labels[known]), 1)
        right = (counts / np.bincount(labels)).max(axis=1).sum() / len(classes)
        apart[j] = right >= _NEARLY and len(words) <= len(labels) / 3
    if names := list(compress(features.names, apart)):
        yield Finding(
            "separating-feature",
            f"{listed(names)} {'each ' * (len(names) > 1)}alone can tell the classes apart. If a "
            "feature was used to assign the labels, or was recorded after them, leave it out with "
            "--ignore.",
        )
