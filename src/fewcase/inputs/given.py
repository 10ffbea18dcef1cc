"""Cases, labels and groups that are given as values, as to scikit-learn, and not by name."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewcase.core.cases import Rows
from fewcase.core.errors import InputError
from fewcase.core.keywords import flag
from fewcase.core.options import FileOptions, RowOptions, TableOptions
from fewcase.core.views import as_frame, check_order, unmasked
from fewcase.inputs.paths import are_recordings, is_scan, paths_among
from fewcase.inputs.tables.words import as_words, name_key, tidy

ROLES = ("label", "subject", "hold_out", "block")
_SCALARS = (str, int, float)


def given_as_values(options: TableOptions) -> dict[str, Any]:
    return {role: values for role in ROLES if np.ndim(values := getattr(options, role))}


def as_columns(source: Any, options: TableOptions) -> tuple[Any, TableOptions]:
    """A frame that holds those values too, and options that name their columns."""
    names: dict[str, Any] = {}
    for role, values in given_as_values(options).items():
        if paths_among(source) or options.transpose:
            raise InputError(f"With a file, or with transpose, give {role} as a column's name.")
        column = np.asarray(
            unmasked(values), dtype=object if isinstance(values, list | tuple) else None
        )
        shape = np.shape(source)
        if len(shape) != 2 or column.shape not in (shape[:1], (shape[0], 1)):
            raise InputError(
                f"The cases have shape {shape} and {role} has shape {column.shape}. Give one row "
                "and one value for each case."
            )
        check_order(source, values, role)
        source, names[role] = _holding(as_frame(source), column.ravel(), role)
    return source, replace(options, **names)


def check_file_options(source: Any, options: RowOptions) -> None:
    """Refuse what says how a table's file was saved, where there is no such file."""
    if any(not (is_scan(path) or are_recordings(path)) for path in paths_among(source)):
        return
    for unused in options.given(FileOptions):
        if unused.name != "encoding" or not paths_among(options.labels):
            raise InputError(
                f"{flag(unused.name)} is for a table's file, and these cases are not given as one. "
                "Leave it out."
            )


def with_label_values(rows: Rows, source: Any, options: TableOptions) -> Rows:
    """Labels are read as words. This notes what each was, so that predictions can give it back."""
    assert rows.labels is not None
    given = options.label
    values: dict[Any, Any] = {}
    table = source if options.labels is None else options.labels
    if np.ndim(given) == 0 and hasattr(table, "columns") and not options.transpose:
        frame = as_frame(table)
        frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        given = frame.loc[:, [name_key(str(name)) == name_key(str(given)) for name in frame]]
    if np.ndim(given):
        found = pd.Series(np.ravel(np.asarray(given, dtype=object))).value_counts().index.tolist()
        own = [value.item() if isinstance(value, np.generic) else value for value in found[::-1]]
        values = dict(zip(as_words(map(str, own), ()), own, strict=True))
    else:  # a file's labels are what pandas would read
        for read in (int, float, {"true": True, "false": False}.__getitem__):
            with suppress(KeyError, ValueError):
                values = {name: read(name.lower()) for name in set(rows.labels)}
                break
        values = {n: v for n, v in values.items() if n.lower() in (str(v).lower(), f"{v:g}")}
    plain = {
        name: values[name] for name in set(rows.labels) if isinstance(values.get(name), _SCALARS)
    }
    return replace(rows, label_values=plain)


def array_width(source: Any, label: Any) -> int | None:
    """Of cases whose columns have no names, and are all features."""
    return np.shape(source)[1] if np.ndim(label) and is_array(source) else None


def check_width(source: Any, width: int | None) -> None:
    if width is not None and is_array(source) and np.shape(source)[1] != width:
        raise InputError(
            f"The model was fitted to an array of {width:,} columns, and this one has "
            f"{np.shape(source)[1]:,}. Give the same columns in the same order."
        )


def is_array(source: Any) -> bool:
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
