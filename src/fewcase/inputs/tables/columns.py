"""Deciding what each column holds: numbers, words, dates, or numbers with a fault among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats
from fewcase.core.options import TableOptions
from fewcase.inputs.roles.identifiers import id_columns
from fewcase.inputs.tables.formats.layout import RawTable
from fewcase.inputs.tables.missing_codes import coded_gaps
from fewcase.inputs.tables.numerals import Numbers, read_numbers
from fewcase.inputs.tables.words import MISSING, NOTHING, as_words, spellings, unknown_among

_MONTH = (
    r"(jan(uary?|v|vier)?|ene(ro)?|f[eé][bv](ruary?|rero|rier|r)?|m[aä]r(ch|zo?|s)?|a[pbv]r(il)?|"
    r"ma[iy]o?|ju[nl](e|y|io?)?|juin|juillet|aug(ust)?|ago(sto)?|ao[uû]t|sept?(i?emb(er|re))?|"
    r"o[ck]t(ober|[ou]bre)?|(nov|d[eéi][cz])(i?emb(er|re))?)\.?"
)
_YEAR, _SIGN = r"(19|20)\d\d", r"(?:[-/. ]|, | de )?"
_DATE = re.compile(
    rf"(\w+day,? )?(\d{{4}}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(\d\d)?\d\d"
    rf"|(\d\d?(st|nd|rd|th|\.)?{_SIGN})?{_MONTH}{_SIGN}(\d\d?(st|nd|rd|th)?,? )?'?(\d\d)?\d\d"
    rf"|(\d\d)?\d\d{_SIGN}{_MONTH}({_SIGN}\d\d?)?|{_YEAR}([-/_]|[- ]?[qwmh])\d\d?"
    rf"|(\d\d?[-/]|q\d[- /]?|(spring|summer|autumn|fall|winter) ){_YEAR}|{_YEAR}年.+"
    rf"|{_YEAR}\d{{4}}(?=[T_]))([ T:_]\d\d?:?\d\d.*)?",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"[-+(]?\d+(,\d{3})*([.,]\d+)?(\)|-|%| ?[^\W\d_]{1,6}(/\w+)?)?")
_FEW_CODES = 6


@dataclass(frozen=True)
class Columns:
    frame: pd.DataFrame
    """The index counts the rows from 1."""
    remarks: Mapping[str, Sequence[str]]
    """For a finding's code, the columns that it would be about if they were features."""
    faults: Mapping[str, str]
    """For a column that cannot be a feature as it stands, the reason."""
    table: RawTable
    numbers: Numbers
    missing_codes: Sequence[float]
    """The numbers that were taken for gaps in `frame`."""


def read_columns(table: RawTable, options: TableOptions) -> Columns:
    """Columns with a role, and IDs, are text even if they look numeric."""
    names = np.array(table.names, dtype=object)
    numbers = read_numbers(table.cells, options.decimal, options.missing_words)
    categorical = {*table.categorical, *options.categorical}
    roles, kept = set(options.roles), set(options.keep)
    worded = np.array([name in roles or name in categorical for name in names])
    words: dict[str, list[str | None]] = {}
    remarks, faults = defaultdict(list), {}

    for j in np.flatnonzero(numbers.bounds.any(axis=0)).tolist():
        worded[j] |= _are_bands(numbers.values[:, j], numbers.bounds[:, j])
    for j in np.flatnonzero(worded | numbers.unread.any(axis=0)).tolist():
        name = names[j]
        missing = (NOTHING if name in roles else MISSING) | options.missing_words
        words[name] = as_words(table.cells[:, j].text(), missing)
        if name not in roles and (unknown := unknown_among(set(words[name]))):
            words[name] = [None if word in unknown else word for word in words[name]]
            remarks["missing-codes"].append(name)
        if worded[j]:
            continue
        present = Counter(filter(None, words[name]))
        if _matching(_DATE, present).total() > present.total() / 2:
            remarks["date-column"].append(name)
        elif _is_measurement(present, numbers.values[:, j]) or numbers.unclear[:, j].any():
            otherwise = " Or name the column in --ignore or --categorical."
            faults[name] = stray_message(table, numbers, j) + otherwise
        elif not np.isnan(numbers.values[:, j]).all():
            remarks["mixed-column"].append(name)

    gaps = coded_gaps(numbers.values)
    gaps[:, [name in words for name in names]] = False
    values = np.where(gaps, np.nan, numbers.values) if gaps.any() else numbers.values
    remarks["missing-codes"] += list(names[gaps.any(axis=0)])
    measured = {*faults, *remarks["date-column"]}
    remarks["id-column"] = id_columns(table, values, words, measured)
    for name in remarks["id-column"]:
        if name not in kept:
            words[name] = as_words(table.text(name), NOTHING | options.missing_words)
            faults.pop(name, None)
    for name in words.keys() - roles - set(remarks["id-column"]):
        if (found := spellings(words[name])).merged:
            words[name] = found.applied(words[name])
            remarks["merged-words"].append(name)
    remarks["merged-words"].sort()
    remarks["bounded-values"] = [n for n in names[numbers.bounds.any(axis=0)] if n not in words]
    for name in table.objects.keys() - roles:
        words[name] = table.objects[name]
        faults[name] = f"Column {name!r} holds neither numbers nor words. Name it in --ignore."
    codes = np.unique(numbers.values[gaps]).tolist()
    return Columns(_frame(table.names, values, words), dict(remarks), faults, table, numbers, codes)


def stray_message(table: RawTable, numbers: Numbers, j: int) -> str:
    """Why column `j` cannot be read as numbers."""
    name, unclear = table.names[j], numbers.unclear[:, j]
    i = int((unclear if unclear.any() else numbers.unread[:, j]).argmax())
    cell = table.cells[:, j].text()[i].strip()[:60]
    if unclear.any():
        return (
            f"Column {name!r} has {cell!r} in row {i + 1}, where the comma could mark decimals or "
            "thousands. Say which sign marks decimals: --decimal ',' or --decimal '.'."
        )
    return (
        f"Column {name!r} holds numbers, but row {i + 1} has {cell!r}. Write a plain number there, "
        f"or count it as missing with --missing {cell!r}."
    )


def _are_bands(values: Floats, bounds: Bools) -> bool:
    """Whether bounds are categories, as <65 and >=65 are, and not the ends of a scale."""
    known = ~np.isnan(values)
    return set(values[bounds]) == set(values[known])


def _matching(pattern: re.Pattern[str], words: Counter[str]) -> Counter[str]:
    return Counter({word: count for word, count in words.items() if pattern.fullmatch(word)})


def _is_measurement(words: Counter[str], values: Floats) -> bool:
    """Whether a column that has words is still, by the look of it, one of numbers."""
    read, quantities = values[~np.isnan(values)], _matching(_QUANTITY, words)
    # 3a is a grade or a name, but 3 a, 3.5a and 3kg are amounts.
    amounts = [word for word in quantities if re.search(r"[ .,%]|\D\D", word)]
    many = max(len(set(read)), len(amounts)) > _FEW_CODES or (read % 1 != 0).any()
    mostly = max(len(read), quantities.total()) >= words.total() / 4
    return bool(many and (mostly or len(words) - len(quantities) <= 3))


def _frame(
    names: Sequence[str], values: Floats, words: Mapping[str, list[str | None]]
) -> pd.DataFrame:
    index, columns = pd.RangeIndex(1, len(values) + 1), pd.Index(names, dtype=object)
    numeric = ~columns.isin(list(words))
    whole = numeric & ((values == np.rint(values)) & (np.abs(values) < 2**53)).all(axis=0)
    parts = [
        pd.DataFrame(values[:, whole].astype(np.int64), index, columns[whole], copy=False),
        pd.DataFrame(values[:, numeric & ~whole], index, columns[numeric & ~whole], copy=False),
        pd.DataFrame(words, index, dtype=object),
    ]
    return pd.concat([part for part in parts if part.shape[1]], axis=1)[columns].set_axis(
        columns, axis=1
    )
