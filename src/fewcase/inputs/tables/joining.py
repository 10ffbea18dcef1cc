"""Labels from a second table, matched by ID and never by order."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.tables.columns import read_columns
from fewcase.inputs.tables.formats.cells import CellGrid
from fewcase.inputs.tables.formats.layout import RawTable
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.reading import read_table
from fewcase.inputs.tables.words import NOTHING, as_words, name_key, word_key


def with_labels(table: RawTable, options: TableOptions) -> tuple[RawTable, str, list[str]]:
    """The joined table, its ID column, and the columns that it gained."""
    plain = TableOptions(encoding=options.encoding)
    second = read_table(options.labels, plain, options.columns)
    if options.label is not None:
        require_columns(
            second.names, [str(options.label)], "It is sought in the file of --labels. "
        )
        if options.label in table.names:
            raise InputError(f"Both tables have a column {options.label!r}. Rename or remove one.")
    ours, theirs = _id_columns(table, second, options)
    own, other = _comparable(table.text(ours), second.text(theirs))
    rows = pd.Series(np.arange(len(other)), index=other)[pd.notna(other)]
    added = [name for name in second.names if name != theirs and name not in table.names]
    content = pd.DataFrame({name: second.text(name) for name in added}).iloc[rows.to_numpy()]
    rows = rows[~content.assign(**{theirs: rows.index}).duplicated().to_numpy()]
    if rows.index.has_duplicates:
        twice = listed(rows.index[rows.index.duplicated()])
        raise InputError(
            f"The file of labels has differing rows for {twice} in column {theirs!r}. Keep one row "
            "for each ID, or name another column with --id."
        )
    matched = rows.reindex(own).fillna(-1).to_numpy(int)
    if (matched < 0).all():
        raise InputError(
            f"No ID in column {ours!r} ({listed(own, 3)}) is in column {theirs!r} of the file of "
            f"labels ({listed(other, 3)}). Write them alike, or name the right column with --id."
        )
    findings = [*table.findings, *second.findings]
    if unused := len(rows) - len(np.unique(matched[matched >= 0])):
        message = f"{unused} of the IDs in the file of labels are not in the table."
        findings.append(Finding("unmatched-labels", message))
    cells = _beside(table.cells, second.cells[:, [second.names.index(n) for n in added]], matched)
    return replace(table, names=[*table.names, *added], cells=cells, findings=findings), ours, added


def _id_columns(first: RawTable, second: RawTable, options: TableOptions) -> tuple[str, str]:
    """The column that --id names; else the ID column that both have; else each one's only one."""
    ours, theirs = (_candidates(table, options) for table in (first, second))
    if options.id is not None:
        require_columns([*first.names, *second.names], [options.id])
        ours = [options.id] if options.id in first.names else ours
        theirs = [options.id] if options.id in second.names else theirs
    pairs = [(a, b) for a in ours for b in theirs if name_key(a) == name_key(b)]
    if not pairs:
        # A bare count of rows under two names may be just the order of each file.
        pairs = [(a, b) for a in ours for b in theirs if options.id or not _counts(first, a)]
    if len(pairs) != 1:
        raise InputError(
            "Labels are matched by ID, never by order. Give both tables a column of IDs with the "
            "same name, and name it with --id."
        )
    return pairs[0]


def _candidates(table: RawTable, options: TableOptions) -> list[str]:
    found = read_columns(table, TableOptions(decimal=options.decimal)).remarks["id-column"]
    subject = [options.subject] if options.subject in table.names else []
    unnamed = re.compile(r"Unnamed: \d+|index")
    return [
        name
        for name in dict.fromkeys([*found, *subject])
        if name is not None and not (unnamed.fullmatch(name) and _counts(table, name))
    ]


def _counts(table: RawTable, name: str) -> bool:
    numbers = table.cells.numbers[:, table.names.index(name)]
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _comparable(*columns: list[str]) -> list[pd.Index]:
    """A spreadsheet turns 007 into 7, so zeros and case count only if they tell IDs apart."""
    exact = [pd.Index(as_words(cells, NOTHING), dtype=object) for cells in columns]
    loose = [
        ids.map(lambda word: re.sub(r"^0+(?=\d)", "", word_key(word)), na_action="ignore")
        for ids in exact
    ]
    same = all(a.nunique() == b.nunique() for a, b in zip(exact, loose, strict=True))
    return loose if same else exact


def _beside(left: CellGrid, right: CellGrid, rows: np.ndarray) -> CellGrid:
    """Row -1 of `right` stands for a blank one."""
    found = (rows >= 0)[:, None]
    at = np.where(found & (right.at[rows] > 0), right.at[rows] + len(left.strings), 0)
    return CellGrid(
        pa.concat_arrays([left.strings, right.strings]),
        np.hstack([left.at, at]),
        np.hstack([left.numbers, np.where(found, right.numbers[rows], np.nan)]),
    )
