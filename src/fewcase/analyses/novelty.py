"""Flagging new cases that are unlike those a model learned from."""

import numpy as np

from fewcase.arrays import Floats, batches
from fewcase.cases.cases import Cases
from fewcase.models.scaling import Scaling

_FAR = 2.0  # times the distance within which 95% of the training cases lie
_NEVER_FAR = 5.0  # standard deviations
_VALUES_AT_ONCE = 2**16


def warnings_for(cases: Cases, n_train: int) -> list[str]:
    """For each case after the first `n_train`, why to distrust its prediction, or ""."""
    features = cases.features
    values, names = features.values, features.names
    place = getattr(cases.extraction, "place", names.__getitem__)
    notes = np.full(len(values) - n_train, "", dtype=object)
    numeric = np.delete(np.arange(len(names)), list(features.levels))
    distances, largest = np.zeros(len(values)), np.zeros(len(values))
    farthest = np.zeros(len(values), dtype=np.intp)
    for part in batches(len(numeric), _VALUES_AT_ONCE // len(values)):
        squares = _squared_z(values.take(numeric[part], axis=1), n_train)
        distances += squares.sum(axis=1)
        most = squares.max(axis=1)
        farthest = np.where(most > largest, numeric[part][squares.argmax(axis=1)], farthest)
        largest = np.maximum(most, largest)
    limit = max(_FAR**2 * np.quantile(distances[:n_train], 0.95), _NEVER_FAR**2)
    for i in np.flatnonzero(distances[n_train:] > limit):
        notes[i] = f"far from the training cases, most of all in {place(farthest[n_train + i])}"
    for j, words in features.levels.items():
        new_word = ~np.isin(values[n_train:, j], values[:n_train, j])
        for i in np.flatnonzero(new_word & ~np.isnan(values[n_train:, j])):
            notes[i] = f"the word {words[int(values[n_train + i, j])]!r} in {names[j]} is new"
    missing = np.isnan(values).mean(axis=1)
    notes[missing[n_train:] > missing[:n_train].max()] = "more gaps than any training case had"
    return list(notes)


def _squared_z(values: Floats, n: int) -> Floats:
    """Of each training case among the others, and of each new case among all of them."""
    known = ~np.isnan(values)
    means = np.nansum(values[:n], axis=0) / np.maximum(known[:n].sum(axis=0), 1)
    filled = np.where(known, values, means)
    squares = Scaling.of(filled[:n])(filled) ** 2
    variance_without = (n - squares[:n] * n / (n - 1)) / (n - 1)
    varies = variance_without > 1e-9
    squares[:n] *= (n / (n - 1)) ** 2 / np.where(varies, variance_without, np.inf)
    return squares
