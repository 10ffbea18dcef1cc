"""Text features and missing values, turned into numbers inside each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fewcase.arrays import Floats, Ints
from fewcase.errors import InputError, listed
from fewcase.models.interface import Fold, Model, PreparedFold, Step, prepare_alone


@dataclass(frozen=True)
class Features:
    """A table of features as one array, in which NaN is a missing value."""

    values: Floats
    names: Sequence[str]
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For each text column, the words that its values number."""

    @property
    def plain(self) -> bool:
        """Whether a model can take the values as they are."""
        return not self.levels and not np.isnan(self.values.sum())

    def encoded(self, n_train: int) -> Floats:
        """Complete numbers, by rules learned from the first `n_train` rows."""
        return self.values if self.plain else encode(self.values, sorted(self.levels), n_train)


def as_features(X: Any) -> Features:
    """From an array, or a pandas or Polars frame. Nothing here is learned from the cases."""
    if isinstance(X, Features):
        return X
    if hasattr(X, "toarray"):
        X = X.toarray()
    if not hasattr(X, "columns") and np.ndim(X) != 2:
        raise InputError(
            f"X must have one row per case and one column per feature; its shape is {np.shape(X)}."
        )
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
        values = np.ascontiguousarray(X, dtype=X.dtype if X.dtype == np.float32 else np.float64)
        features = Features(values, [f"x{j}" for j in range(X.shape[1])])
    else:
        features = _from_frame(as_frame(X).infer_objects())
    if not features.names:
        raise InputError("There is no usable feature. Give at least one column besides the label.")
    infinite = np.flatnonzero(np.isinf(features.values).any(axis=0)).tolist()
    if infinite:
        raise InputError(
            f"Infinite values in {listed(features.names[j] for j in infinite)}. "
            "Replace them, or leave those cells empty."
        )
    return features


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame from any other frame, keeping its column names."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "get_columns"):
        return pd.DataFrame({column.name: column.to_numpy() for column in table.get_columns()})
    return pd.DataFrame(table)


def _from_frame(frame: pd.DataFrame) -> Features:
    numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], dtype=bool)
    values = np.empty(frame.shape)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    levels = {}
    for j in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, j]
        if column.dtype.kind in "mM":
            values[:, j] = (column - column.min()).dt.total_seconds()
            continue
        codes, words = pd.factorize(column)
        values[:, j] = np.where(codes < 0, np.nan, codes)
        levels[j] = [str(word) for word in words]
    return Features(values, [str(name) for name in frame.columns], levels)


def encode(values: Floats, text_columns: Sequence[int], n_train: int) -> Floats:
    """Complete numbers, by rules learned from the first `n_train` rows.

    A missing number becomes the median. A text column becomes one indicator for each word that
    occurs twice or more, and a missing word becomes each indicator's mean.
    """
    numbers = np.delete(values, text_columns, axis=1)
    missing = np.isnan(numbers)
    unknown = missing[:n_train].all(axis=0)
    numbers[:, unknown] = 0
    gaps = np.flatnonzero(missing.any(axis=0) & ~unknown)
    if len(gaps):
        medians = np.nanmedian(numbers[:n_train, gaps], axis=0)
        numbers[:, gaps] = np.where(missing[:, gaps], medians, numbers[:, gaps])
    return np.hstack([numbers, *(_indicators(values[:, j], n_train) for j in text_columns)])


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
