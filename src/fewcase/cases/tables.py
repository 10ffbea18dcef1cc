"""From a table to its labelled rows, and from its other columns to features."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewcase.cases.cases import Cases, Rows, Words
from fewcase.cases.labels import choose_classes, likely_positive
from fewcase.cases.reading import read_table
from fewcase.cases.table_options import TableOptions, comma_separated
from fewcase.errors import InputError, listed
from fewcase.models.encoding import as_features, as_frame
from fewcase.result import Finding


def read_rows(source: Any, options: TableOptions) -> Rows:
    """Read a path or a frame. With a label column, keep the rows of the chosen classes."""
    roles = [options.label, options.subject, options.hold_out, options.block]
    named = [str(name) for name in roles if name is not None]
    inputs = [Path(source)] if isinstance(source, str | PathLike) else []
    table = read_table(inputs[0], named) if inputs else as_frame(source).rename(columns=str)
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    reserved = [*named, *comma_separated(options.ignore)]
    require_columns(table, reserved)
    if table.empty:
        raise InputError("The table has no rows. Give one row per case below the header.")

    labels, positive, findings = None, None, []
    if options.label is not None:
        given = _as_words(table[str(options.label)])
        if unlabelled := int(given.isna().sum()):
            findings.append(Finding("no-label", f"{unlabelled} rows with no label were left out."))
        chosen = choose_classes(given, options.classes).dropna()
        table, labels = table.loc[chosen.index], chosen.to_numpy(object)
        positive = likely_positive(chosen) if options.positive is None else str(options.positive)
    subjects, hold_out, blocks = (_grouping(table, name) for name in roles[1:])
    folder = inputs[0].parent if inputs else Path()
    return Rows(
        table, labels, subjects, hold_out, blocks, positive, reserved, folder, inputs, findings
    )


def table_cases(rows: Rows) -> Cases:
    """Every column that has no other role and that varies is a feature."""
    features = as_features(rows.table.drop(columns=list(rows.reserved)))
    values = features.values
    varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
    for j, words in features.levels.items():
        varies[j] &= len(words) < np.count_nonzero(~np.isnan(values[:, j]))
    if not varies.any():
        raise InputError(
            "There is no usable feature: every other column is empty, constant, or a different "
            "word in each row. Add columns of measurements."
        )
    if varies.all():
        return Cases(rows, features)
    names = np.array(features.names, dtype=object)
    message = f"Left out as empty, constant, or a name for each row: {listed(names[~varies])}."
    rows = replace(rows, findings=[*rows.findings, Finding("unusable-column", message)])
    return Cases(rows, as_features(rows.table[names[varies]]))


def require_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        if name not in table.columns:
            close = get_close_matches(name, table.columns, n=1)
            hint = f"Did you mean {close[0]!r}? " if close else ""
            raise InputError(
                f"There is no column {name!r}. {hint}The columns are {listed(table.columns)}."
            )


def _as_words(column: pd.Series) -> pd.Series:
    return column.convert_dtypes().astype(object).map(str, na_action="ignore")


def _grouping(table: pd.DataFrame, name: str | None) -> Words | None:
    if name is None:
        return None
    words = _as_words(table[str(name)])
    if words.isna().any():
        raise InputError(
            f"Column {name!r} is empty in row {words.isna().idxmax()}. Fill it in for every case."
        )
    return np.asarray(words, dtype=object)
