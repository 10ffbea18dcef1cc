"""Columns such as age and sex, checked to be numbers or a few words."""

from collections.abc import Sequence

import pandas as pd

from fewcase.cases.header import require_columns
from fewcase.errors import InputError
from fewcase.models.features import Features, as_features


def covariate_columns(
    table: pd.DataFrame, names: Sequence[str], n_known: int, option: str
) -> Features:
    """The first `n_known` rows decide what each column is. Any others are new cases."""
    require_columns(table.columns, names)
    columns = {name: _checked(table[name], n_known, option) for name in names}
    return as_features(pd.DataFrame(columns))


def _checked(column: pd.Series, n_known: int, option: str) -> pd.Series:
    subject, known = f"Column {column.name!r} of {option}", column.iloc[:n_known].dropna()
    if known.empty:
        raise InputError(f"{subject} is empty. Fill it in, or leave it out.")
    if column.dtype.kind in "mM":
        return (column - known.min()).dt.total_seconds() / 86_400
    if column.dtype.kind in "fiu":
        return column
    words = column.astype(object).map(lambda cell: str(cell).strip() or None, na_action="ignore")
    numbers = pd.to_numeric(words, errors="coerce")
    are_numbers = numbers.iloc[:n_known].dropna()
    if len(are_numbers) == len(known) or (
        len(are_numbers) > 0.8 * len(known) and are_numbers.nunique() > 10
    ):
        if len(odd := words[numbers.isna() & words.notna()]):
            raise InputError(
                f"{subject} holds numbers, but {odd.iloc[0]!r} is not one. Replace it by a "
                "number, or leave the cell empty."
            )
        return numbers
    if known.nunique() > max(len(known) / 2, 2):
        raise InputError(
            f"{subject} has {known.nunique():,} different words in {len(known):,} rows. "
            "Name a column of numbers or of a few groups."
        )
    return words
