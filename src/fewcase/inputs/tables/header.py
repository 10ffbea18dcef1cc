"""Stopping where a named column is not there, with the likely reason."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

import pandas as pd

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.wording import listed
from fewcase.inputs.tables.formats.layout import RawTable
from fewcase.inputs.tables.words import name_key


def require_columns(columns: Collection[str], names: Iterable[str], hint: str = "") -> None:
    known = set(columns)
    if absent := [name for name in dict.fromkeys(names) if name not in known]:
        close = get_close_matches(absent[0], list(known - set(names))[:50_000], n=1)
        hint = hint or (f"Did you mean {close[0]!r}? " if close else "")
        raise InputError(
            f"There is no column {listed(absent)}. {hint}The columns are {listed(columns)}."
        )


def require_header(table: RawTable, options: TableOptions, names: Collection[str]) -> None:
    """Stop unless the columns are there, saying which option the look of the table calls for."""
    hint, numbers = "", pd.to_numeric(pd.Series(table.names[:200]), errors="coerce").dropna()
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    like_a_case = not options.no_header and len(numbers) > 0 and not in_order
    if not set(names) <= set(table.names):
        down = set(map(name_key, table.cells[:, 0].text()))
        if any(name_key(name) in down for name in set(names) - set(table.names)):
            hint = (
                f"If each row is a feature, {'drop' if options.transpose else 'add'} --transpose. "
            )
        elif options.no_header:
            hint = "With --no-header, columns are numbered from 1. "
        elif like_a_case:
            hint = "If the file has no header, add --no-header and name columns by number. "
        elif not "".join(names).isascii():
            hint = "If the names below are garbled, name the file's encoding with --encoding. "
        elif len(table.names) == 1:
            hint = "If the cells were not told apart, name the separator with --separator. "
    require_columns(table.names, names, hint)
    label = str(options.label)
    numbered = list(numbers) in (list(range(k, k + len(table.names[:200]))) for k in (0, 1))
    among_values = label in table.names and label in table.text(label)
    if among_values and not options.no_header and not numbered:
        raise InputError(
            f"{label!r} is a value in its own column, so the first row looks like a case. If the "
            "file has no header, add --no-header and name columns by number, from 1."
        )
    for name in options.roles:
        if f"{name}.1" in table.names and table.text(name) != table.text(f"{name}.1"):
            raise InputError(f"Two different columns are called {name!r}. Rename one.")
