"""From a table to its rows, each with its label, ID and groups."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.cases import Rows, Words
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.result import Finding
from fewcase.inputs.paths import paths_among
from fewcase.inputs.roles.names import hint_of
from fewcase.inputs.tables.columns import Columns, read_columns
from fewcase.inputs.tables.header import require_header
from fewcase.inputs.tables.joining import with_labels
from fewcase.inputs.tables.labels import choose_classes, cut_classes, likely_positive, read_labels
from fewcase.inputs.tables.reading import read_table
from fewcase.inputs.tables.words import spellings, tidy


def read_rows(source: Any, options: TableOptions, wanted: Collection[str] = ()) -> Rows:
    """Read a path or a frame. With a label column, keep the rows of the chosen classes.

    `wanted` names other columns that the caller expects, which helps to find the header.
    """
    columns, rows = all_rows(source, options, wanted)
    if options.label is None:
        return with_groups(rows)
    words, findings = read_labels(columns.table.text(str(options.label)), options)
    given = pd.Series(words, rows.table.index, dtype=object)
    if count := int(given.isna().sum()):
        were = "row with no label was" if count == 1 else "rows with no label were"
        findings.append(Finding("no-label", f"{count} {were} left out."))
    chosen = choose_classes(given, options.classes).dropna()
    if chosen.empty:
        raise InputError(f"Column {options.label!r} is empty. Name the column of classes.")
    positive = likely_positive(chosen) if options.positive is None else tidy(str(options.positive))
    if options.cut is not None and options.positive is None:
        positive = cut_classes(options.cut)[1]
    labelled = replace(
        rows,
        table=rows.table if len(chosen) == len(given) else rows.table.loc[chosen.index],
        labels=chosen.to_numpy(object),
        positive=positive,
        findings=[*rows.findings, *findings],
    )
    return with_groups(labelled)


def all_rows(source: Any, options: TableOptions, wanted: Collection[str]) -> tuple[Columns, Rows]:
    """The cells, and every row of them, as yet with no labels or groups."""
    table = read_table(source, options, [*options.columns, *wanted])
    added: list[str] = []
    if options.labels is not None:
        table, key, added = with_labels(table, options)
        options = replace(options, id=key)
    require_header(table, options, options.columns)
    columns = read_columns(table, options)
    paths = paths_among(source)
    kept = options.keep
    repeated = [f"{name}.1" for name in options.roles if f"{name}.1" in table.names]
    return columns, Rows(
        columns.frame,
        labels=None,
        reserved=[
            *options.roles,
            *repeated,
            *options.ignore,
            *(set(added) - set(kept)),
        ],
        folder=paths[0].parent if paths else Path(),
        inputs=paths_among(source, options.labels),
        findings=table.findings,
        whole=columns.frame,
        options=options,
        remarks=columns.remarks,
        faults=columns.faults,
        missing_codes=columns.missing_codes,
        index=source.index if isinstance(source, pd.DataFrame) and not options.transpose else None,
    )


def with_groups(rows: Rows) -> Rows:
    options, findings = rows.options, list(rows.findings)

    def grouping(name: str | None) -> Words | None:
        if name is None:
            return None
        words = rows.table[str(name)]
        if words.isna().any():
            row = words.isna().idxmax()
            raise InputError(f"Column {name!r} is empty in row {row}. Fill it in for every case.")
        found = spellings(words.tolist(), always=True)
        if found.merged:
            message = f"In {name!r}, names that differ only in letter case were taken as one."
            findings.append(Finding("merged-groups", message))
        return np.array(found.applied(words), dtype=object)

    id_column = _id_column(rows)
    subjects = grouping(options.subject)
    if options.subject_pattern is not None:
        names = grouping(id_column) if subjects is None else subjects
        subjects = _inside(names, options.subject_pattern)
    return replace(
        rows,
        subjects=subjects,
        hold_out=grouping(options.hold_out),
        blocks=grouping(options.block),
        ids=None if id_column is None else rows.table[id_column].to_numpy(object),
        id_column=id_column,
        findings=list(dict.fromkeys(findings)),
    )


def _id_column(rows: Rows) -> str | None:
    """Of the IDs, the one that best tells rows apart; a name rather than a count."""
    if rows.options.id is not None:
        return str(rows.options.id)
    taken = {rows.options.label, *rows.options.keep, *rows.faults}

    def merit(name: str) -> tuple[int, bool, bool]:
        column = rows.table[name].dropna()
        return (
            column.nunique(),
            hint_of(name).kind == "subject",
            not all(map(str.isdecimal, column)),
        )

    found = [name for name in rows.remarks.get("id-column", ()) if name not in taken]
    return max((n for n in found if rows.table[n].notna().mean() > 0.5), key=merit, default=None)


def _inside(names: Words | None, pattern: str) -> Words:
    """The pattern's groups in each name, or the whole match if it has none."""
    if names is None:
        raise InputError("Name the column that --subject-pattern applies to with --subject.")
    try:
        matches = [re.search(pattern, name) for name in names]
    except re.error as error:
        raise InputError(f"--subject-pattern is not a regular expression: {error}.") from error
    subjects = [match and "_".join(filter(None, match.groups() or [match[0]])) for match in matches]
    if not all(subjects):
        name = next(name for name, subject in zip(names, subjects, strict=True) if not subject)
        raise InputError(
            f"--subject-pattern finds no subject in {name!r}. Write a pattern that fits every "
            r"name, with brackets around the subject, such as '(.+)_\d+'."
        )
    return np.array(subjects, dtype=object)
