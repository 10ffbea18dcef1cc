"""A table of features as one array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fewcase.arrays import Floats
from fewcase.errors import InputError
from fewcase.wording import listed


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
    if hasattr(table, "toarray"):
        return pd.DataFrame(table.toarray())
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
