"""Text features and missing values, turned into numbers inside each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.features import Features
from fewcase.models.interface import Fold, Model, PreparedFold, Step, prepare_alone


def encode(values: Floats, text_columns: Sequence[int], n_train: int) -> Floats:
    """Complete numbers, by rules learned from the first `n_train` rows.

    A missing number becomes the median. A text column becomes one indicator for each word that
    occurs twice or more, and a missing word becomes each indicator's mean.
    """
    numbers = values.take(np.delete(np.arange(values.shape[1]), text_columns), axis=1)
    missing = np.isnan(numbers)
    gaps, medians = missing.any(axis=0), np.zeros(numbers.shape[1], numbers.dtype)
    medians[gaps] = _medians(numbers[:n_train].T[gaps])
    unknown = np.isnan(medians)
    np.copyto(numbers, medians, where=missing)
    numbers[:, unknown] = 0
    words = [_indicators(values[:, j], n_train) for j in text_columns]
    return np.hstack([numbers, *words]) if words else numbers


def encoded(features: Features, n_train: int) -> Floats:
    """As `encode`, but complete numbers are not copied."""
    if features.plain:
        return features.values
    return encode(features.values, sorted(features.levels), n_train)


def _medians(features: Floats) -> Floats:
    """Of each row, which is sorted in place. `np.nanmedian` takes ten times as long."""
    features.sort(axis=1)
    known, each = np.count_nonzero(features == features, axis=1), np.arange(len(features))
    return np.asarray((features[each, (known - 1) // 2] + features[each, known // 2]) / 2)


def _indicators(codes: Floats, n_train: int) -> Floats:
    known = codes[:n_train][~np.isnan(codes[:n_train])]
    words, first, counts = np.unique(known, return_index=True, return_counts=True)
    kept = [i for i in np.argsort(first) if counts[i] > 1]
    if not kept:
        return np.zeros((len(codes), 1))
    shares = counts[kept] / len(known)
    return np.where(np.isnan(codes)[:, None], shares, codes[:, None] == words[kept])


@dataclass(frozen=True)
class Encoding(Step):
    """Runs `encode` on each fold before the model sees it."""

    text_columns: Sequence[int]

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        for fold in folds:
            encoded = encode(X[fold.rows], self.text_columns, len(fold.train))
            yield prepare_alone(self.model, encoded, fold, subjects)


def with_encoding(model: Model, features: Features) -> Model:
    """The model, behind whatever encoding these features need."""
    return model if features.plain else Encoding(model, sorted(features.levels))
