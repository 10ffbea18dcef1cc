"""From a file or a frame to a table of cells with named columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.views import as_frame
from fewcase.core.wording import listed
from fewcase.inputs.paths import is_scan, paths_among
from fewcase.inputs.tables.formats.cells import grid_of_frame
from fewcase.inputs.tables.formats.delimited import read_delimited
from fewcase.inputs.tables.formats.layout import RawTable, column_names, find_table
from fewcase.inputs.tables.formats.typed import READERS
from fewcase.inputs.tables.formats.unpacking import unpacked
from fewcase.inputs.tables.formats.workbooks import OLD_EXCEL, ZIPPED, read_sheets
from fewcase.inputs.tables.limits import check_shape
from fewcase.inputs.tables.words import name_key


def read_table(source: Any, options: TableOptions, wanted: Collection[str]) -> RawTable:
    """Columns that are `wanted` but for letter case or underscores take the wanted spelling."""
    if any(map(is_scan, source if isinstance(source, list | tuple) else [source])):
        raise InputError(
            "A table is needed here, not scans. List the scans in one, and name their column with "
            "--images."
        )
    paths = paths_among(source)
    table = _from_file(paths[0], options, wanted) if paths else _from_frame(source, options)
    check_shape(len(table.cells), len(table.names))
    if not table.names:
        raise InputError(f"{paths[0] if paths else 'The table'} is empty. Give one row per case.")
    if not len(table.cells):
        raise InputError("The table has no rows. Give one row per case below the header.")
    return _respelled(table, wanted)


def _from_file(path: Path, options: TableOptions, wanted: Collection[str]) -> RawTable:
    try:
        content, suffix = unpacked(path)
        if content.startswith((ZIPPED, OLD_EXCEL)):
            sheets = read_sheets(content, options)
            return _best({name: find_table(grid, options, wanted) for name, grid in sheets}, wanted)
        if options.sheet is not None:
            raise InputError(f"{path} is not a workbook, so it has no sheets. Drop --sheet.")
        if suffix in READERS:
            return _from_frame(READERS[suffix](content), options, declared=False)
        grid, lengths = read_delimited(content, options, wanted)
    except (InputError, ImportError):
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory. Keep fewer rows or columns.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in a usual encoding. Give a table, such as CSV in UTF-8 or xlsx, "
            "or name the encoding with --encoding."
        ) from error
    except Exception as error:  # each format's library has errors of its own for a damaged file
        reason = getattr(error, "strerror", None) or str(error).strip() or "it is damaged"
        raise InputError(
            f"Cannot read {path}: {reason}. Check the name, or save the table again."
        ) from error
    return find_table(grid, options, wanted, lengths)


def _best(sheets: dict[str, RawTable], wanted: Collection[str]) -> RawTable:
    """The one sheet that has the wanted columns, or else the largest."""
    keys = set(map(name_key, wanted))
    matches = {name: len(keys & set(map(name_key, sheets[name].names))) for name in sheets}
    best = [name for name in sheets if matches[name] == max(matches.values())]
    if not best:
        raise InputError("The workbook has no visible sheet of cells. Name one with --sheet.")
    if len(best) > 1 and matches[best[0]]:
        raise InputError(f"The sheets {listed(best)} could each be the table. Choose with --sheet.")
    return max((sheets[name] for name in best), key=lambda table: table.cells.at.size)


def _from_frame(source: Any, options: TableOptions, declared: bool = True) -> RawTable:
    """With `declared`, a column of dtype category stays one, even if its values are numbers."""
    if isinstance(source, list | tuple) and paths_among(*source):
        raise InputError(f"Give one table, not {len(source)}. Labels in a second go in --labels.")
    if hasattr(source, "shape") and len(source.shape) == 2:
        check_shape(*source.shape[:: -1 if options.transpose else 1])
    try:
        frame = as_frame(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give a path or a data frame, not a {type(source).__name__}.") from error
    n_names = 0
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        n_names = frame.index.nlevels
        frame = frame.reset_index(allow_duplicates=True)
    if not frame.shape[1]:
        raise InputError("The table has no columns. Give one row per case.")
    grid = grid_of_frame(frame)
    if options.transpose:
        grid, n_names, declared = grid.transposed(), 0, False
    names, body = column_names(grid), grid[1:]
    categorical, objects = [], {}
    for j in np.flatnonzero([dtype.kind == "O" for dtype in frame.dtypes]) if declared else ():
        column = frame.iloc[:, j]
        if column.dtype.name == "category":
            categorical.append(names[j])
        elif not all(is_scalar(cell) or isinstance(cell, PathLike) for cell in column):
            objects[names[j]] = column.to_numpy()
    return RawTable(names, body, (), names[:n_names], categorical, objects)


def _respelled(table: RawTable, wanted: Collection[str]) -> RawTable:
    absent = {name_key(name): name for name in set(wanted) - set(table.names)}
    if not absent:
        return table
    spare = pd.Series(
        {name: name_key(name) for name in set(table.names) - set(wanted)}, dtype=object
    )
    new = spare.drop_duplicates(keep=False).map(absent).dropna().to_dict()

    def renamed(names: Sequence[str]) -> list[str]:
        return [new.get(name, name) for name in names]

    return replace(
        table,
        names=renamed(table.names),
        row_names=renamed(table.row_names),
        categorical=renamed(table.categorical),
    )
