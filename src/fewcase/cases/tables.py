"""From a table's labelled rows to features that are fair to use."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.cases.cases import Cases, Rows
from fewcase.cases.new_rows import new_table_cases
from fewcase.cases.reading import require_names
from fewcase.cases.rows import read_rows
from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError, listed
from fewcase.models.encoding import Features, as_features
from fewcase.result import Finding

__all__ = ["new_table_cases", "read_rows", "require_columns", "table_cases"]


def table_cases(rows: Rows) -> Cases:
    out = {*rows.reserved, *rows.remarks["id-column"], *rows.remarks["date-column"]}
    return Cases(rows, as_features(rows.table.drop(columns=list(out))))


def require_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    require_names(table.columns, names)
