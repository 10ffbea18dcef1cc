"""Cells as numbers, however they are written. Whole tables at once, since some are very wide."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewcase.core.arrays import Bools, Floats
from fewcase.core.errors import InputError
from fewcase.inputs.tables.formats.cells import CellGrid, plain_numbers
from fewcase.inputs.tables.words import NO_NUMBER

_BOUND = r"^(<=?|>=?|≤|≥) ?"
_REWRITES = {"−": "-", "^true$": "1", "^false$": "0", r"^[$€£] ?| ?[$€£%]$": "", _BOUND: ""}


@dataclass(frozen=True)
class Numbers:
    """Each has the shape of the table."""

    values: Floats
    unread: Bools
    """Neither a number nor missing."""
    unclear: Bools
    """Those of the unread that could be either of two numbers, such as 1,234."""
    bounds: Bools
    """Written as <0.5, and read as 0.5."""


def read_numbers(grid: CellGrid, decimal: str | None, missing: Collection[str]) -> Numbers:
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal takes . or , and not {decimal!r}.")
    values = grid.numbers.copy()
    written = grid.at > 0
    odd = written & np.isnan(values)
    # 1.234 is plainly a number, but not the same one in a column that has commas.
    commas = _where(odd, pc.match_substring(grid.strings.take(grid.at[odd]), ","))
    if decimal == "," or _number_with_comma(grid.strings.take(grid.at[commas])):
        odd = written
    words = pc.utf8_lower(pc.utf8_normalize(grid.strings.take(grid.at[odd]), "NFKC"))
    words = pc.utf8_trim_whitespace(words)
    absent = _where(odd, pc.is_in(words, pa.array([*NO_NUMBER, *missing])))
    bounds = _where(odd, pc.match_substring_regex(words, _BOUND))
    percents = _where(odd, pc.ends_with(words, "%"))
    for pattern, replacement in _REWRITES.items():
        words = pc.replace_substring_regex(words, pattern, replacement)
    values[odd], unclear = _either_way(words, odd, decimal)

    # Beside bare numbers, 12% might be 12 or 0.12.
    bare = (np.abs(values) > 0) & ~percents
    values[percents] /= 100
    values[percents & bare.any(axis=0)] = np.nan
    absent |= np.isin(values, pd.to_numeric(list(missing), errors="coerce"))
    values[absent | np.isinf(values)] = np.nan
    unread = grid.filled & np.isnan(values) & ~absent
    return Numbers(values, unread, unclear & unread, bounds & ~np.isnan(values))


def _where(cells: Bools, answers: Any) -> Bools:
    """Spread one answer for each of the chosen cells over the table."""
    spread = np.zeros(cells.shape, dtype=bool)
    spread[cells] = np.asarray(answers)
    return spread


def _number_with_comma(strings: Any) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, r"\d,\d")).as_py())


def _read_as(words: Any, decimal: str, group: str) -> Floats:
    groups = f"[{group} '’]"
    shape = rf"^[-+]?(\d+|[1-9]\d{{0,2}}({groups}\d{{3}})+)?([{decimal}]\d*)?(e[-+]?\d+)?$"
    fitting = pc.if_else(pc.match_substring_regex(words, shape), words, "")
    digits = pc.replace_substring_regex(fitting, groups, "")
    return plain_numbers(pc.replace_substring(digits, decimal, "."))


def _either_way(words: Any, cells: Bools, decimal: str | None) -> tuple[Floats, Bools]:
    """A cell that reads both ways follows its column, or else the rest of the table."""
    point, comma = _read_as(words, ".", ","), _read_as(words, ",", ".")
    both = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    has_comma = np.asarray(pc.match_substring(words, ","))
    column = np.nonzero(cells)[1]

    def count(chosen: Bools) -> Any:
        return np.bincount(column[chosen], minlength=cells.shape[1])

    only_point = count(np.isnan(comma) & ~np.isnan(point))
    only_comma = count(np.isnan(point) & ~np.isnan(comma))
    lean = only_comma + count(both & has_comma) - only_point - count(both & ~has_comma)
    by_comma = (only_comma > 0) & (lean > 0)
    by_point = (only_point > 0) & ~by_comma
    if decimal is not None:
        by_comma[:], by_point[:] = decimal == ",", decimal == "."
    elif by_comma.any() != by_point.any():
        by_comma[:], by_point[:] = by_comma.any(), by_point.any()
    unclear = both & has_comma & ~(by_comma | by_point)[column]
    values = np.where(np.isnan(point) | (both & by_comma[column]), comma, point)
    return np.where(unclear, np.nan, values), _where(cells, unclear)
