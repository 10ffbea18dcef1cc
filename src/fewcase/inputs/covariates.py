"""Columns such as age and sex, checked to be numbers or a few words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewcase.core.cases import Part, Words
from fewcase.core.errors import InputError
from fewcase.core.views import View, as_view
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.new_rows import numbered
from fewcase.inputs.tables.words import as_words, known_spelling, name_parts, site_words


def covariate_columns(table: pd.DataFrame, names: Sequence[str], option: str) -> View:
    """The columns that an option names, of training cases."""
    require_columns(table.columns, names)
    return as_view(pd.DataFrame({name: _checked(table[name], option) for name in names}))


def confound_columns(table: pd.DataFrame, names: Sequence[str], sites: Sequence[Part]) -> View:
    """The columns of --confounds, and the sites, which are words even if they are numbered."""
    plain = [name for name in names if Part(name) not in sites]
    require_columns(table.columns, plain)
    columns = {name: _checked(table[name], "--confounds") for name in plain}
    columns |= {site.name: pd.Series(_sites(table, site), table.index, object) for site in sites}
    return as_view(pd.DataFrame(columns)[list(dict.fromkeys([*names, *columns]))])


def confounds_like(table: pd.DataFrame, like: View, sites: Sequence[Part]) -> View:
    """The same for new cases. A site that is new, or not given, is a gap: the average site."""
    for site in sites:
        known = like.levels[list(like.names).index(site.name)]
        words = _sites(table, site) if site.column in table else [""] * len(table)
        spelled = pd.Series([known_spelling(word, known) for word in words], table.index)
        table = table.assign(**{site.name: spelled.where(spelled.isin(known))})
    return columns_like(table, like)


def _sites(table: pd.DataFrame, site: Part) -> Words:
    words = site_words(table[site.column])
    return words if site.pattern is None else site_words(name_parts(pd.Series(words), site.pattern))


def columns_like(table: pd.DataFrame, like: View) -> View:
    """The same columns of new cases. The training cases decided which are words."""
    require_columns(table.columns, like.names)
    values, levels = np.empty((len(table), len(like.names))), {}
    for j, name in enumerate(like.names):
        if j in like.levels:
            cells = as_words(table[name].astype(object).fillna("").map(str), [""])
            values[:, j], levels[j] = numbered(cells, like.levels[j])
        else:
            values[:, j] = _numbers(table[name], f"Column {name!r}")
    return View(values, like.names, levels)


def _checked(column: pd.Series, option: str) -> pd.Series:
    subject, known = f"Column {column.name!r} of {option}", column.dropna()
    if known.empty:
        raise InputError(f"{subject} is empty. Fill it in, or leave it out.")
    numbers = pd.to_numeric(_words(known), errors="coerce").dropna()
    mostly = len(numbers) > 0.8 * len(known) and numbers.nunique() > 10
    if column.dtype.kind in "mM" or len(numbers) == len(known) or mostly:
        return _numbers(column, subject)
    if known.nunique() > max(len(known) / 2, 2):
        raise InputError(
            f"{subject} has {known.nunique():,} different words in {len(known):,} rows. "
            "Name a column of numbers or of a few groups."
        )
    return _words(column)


def _words(column: pd.Series) -> pd.Series:
    return column.astype(object).map(lambda cell: str(cell).strip() or None, na_action="ignore")


def _numbers(column: pd.Series, subject: str) -> pd.Series:
    """Dates and durations become days."""
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    words = column if column.dtype.kind in "fiu" else _words(column)
    numbers = pd.to_numeric(words, errors="coerce").astype(float)
    if len(odd := words[numbers.isna() & words.notna()]):
        raise InputError(
            f"{subject} holds numbers, but {odd.iloc[0]!r} is not one. Replace it by a number, or "
            "leave the cell empty."
        )
    return numbers
