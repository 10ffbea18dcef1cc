"""Cases, labels and groups that are given as values, as to scikit-learn, and not by name."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewcase.cases.paths import paths_among
from fewcase.cases.table_options import TableOptions
from fewcase.cases.words import tidy
from fewcase.errors import InputError
from fewcase.models.features import as_frame

ROLES = ("label", "subject", "hold_out", "block")


def given_as_values(options: TableOptions) -> dict[str, Any]:
    return {role: values for role in ROLES if np.ndim(values := getattr(options, role))}


def as_columns(source: Any, options: TableOptions) -> tuple[Any, TableOptions]:
    """A frame that holds those values too, and options that name their columns."""
    names: dict[str, Any] = {}
    for role, values in given_as_values(options).items():
        if paths_among(source) or options.transpose:
            raise InputError(f"With a file, or with transpose, give {role} as a column's name.")
        column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        shape = np.shape(source)
        if len(shape) != 2 or column.shape not in (shape[:1], (shape[0], 1)):
            raise InputError(
                f"The cases have shape {shape} and {role} has shape {column.shape}. Give one row "
                "and one value for each case."
            )
        check_order(source, values, role)
        source, names[role] = _holding(as_frame(source), column.ravel(), role)
    return source, replace(options, **names)


def check_order(source: Any, values: Any, role: str) -> None:
    """Values go by position, unless the indexes say that this would mix the cases up."""
    indexed = all(isinstance(each, pd.Series | pd.DataFrame) for each in (source, values))
    if indexed and not source.index.equals(values.index) and set(source.index) == set(values.index):
        raise InputError(
            f"The cases and {role} have the same index in different orders. Put them in one order."
        )


def array_width(source: Any, label: Any) -> int | None:
    """Of cases whose columns have no names, and are all features."""
    return np.shape(source)[1] if np.ndim(label) and _is_array(source) else None


def check_width(source: Any, width: int | None) -> None:
    if width is not None and _is_array(source) and np.shape(source)[1] != width:
        raise InputError(
            f"The model was fitted to an array of {width:,} columns, and this one has "
            f"{np.shape(source)[1]:,}. Give the same columns in the same order."
        )


def _is_array(source: Any) -> bool:
    return not hasattr(source, "columns") and len(getattr(source, "shape", ())) == 2


def _holding(frame: pd.DataFrame, values: NDArray[Any], role: str) -> tuple[pd.DataFrame, str]:
    """A column or index that has these values already takes the role, lest it be a feature."""
    levels = {name: frame.index.get_level_values(name) for name in frame.index.names if name}
    wanted = pd.Series(values, dtype=object)
    alike = frame.iloc[:, frame.iloc[:1].astype(object).isin(wanted[:1].tolist()).any().to_numpy()]
    for name, column in [*levels.items(), *alike.items()]:
        if wanted.equals(pd.Series(column.to_numpy(), dtype=object)):
            return frame, tidy(str(name))
    name = role if role not in {*frame.columns, *levels} else f"{role} given"
    return frame.assign(**{name: values}), name
