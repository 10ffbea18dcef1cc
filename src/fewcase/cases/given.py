"""Labels and groups that are given as values, as to scikit-learn, and not as a column's name."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewcase.cases.paths import paths_among
from fewcase.cases.table_options import TableOptions
from fewcase.errors import InputError
from fewcase.models.features import as_frame

ROLES = ("label", "subject", "hold_out", "block")


def given_as_values(options: TableOptions) -> dict[str, Any]:
    return {role: values for role in ROLES if np.ndim(values := getattr(options, role))}


def as_columns(source: Any, options: TableOptions) -> tuple[Any, TableOptions]:
    """A frame that holds those values too, and options that name their columns."""
    if isinstance(source, pd.Series):  # one row of a frame
        source = source.to_frame().T
    names: dict[str, Any] = {}
    for role, values in given_as_values(options).items():
        if paths_among(source) or options.transpose:
            raise InputError(f"With a file, or with transpose, give {role} as a column's name.")
        frame, column = _matched(source, values, role)
        name = getattr(values, "name", None)
        if name not in frame or not column.equals(pd.Series(frame[name].to_numpy())):
            name = role if role not in frame else f"{role} given"
            frame = frame.assign(**{name: column.to_numpy()})
        source, names[role] = frame, str(name)
    return source, replace(options, **names)


def _matched(source: Any, values: Any, role: str) -> tuple[pd.DataFrame, pd.Series]:
    """By position, unless the indexes say that this would mix the cases up."""
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if np.ndim(source) != 2 or column.shape not in ((len(source),), (len(source), 1)):
        raise InputError(
            f"The cases have shape {np.shape(source)} and {role} has shape {column.shape}. Give "
            "one row and one value for each case."
        )
    indexed = all(isinstance(each, pd.Series | pd.DataFrame) for each in (source, values))
    if indexed and not source.index.equals(values.index) and set(source.index) == set(values.index):
        raise InputError(
            f"The cases and {role} have the same index in different orders. Put them in one order."
        )
    return as_frame(source), pd.Series(column.ravel())
