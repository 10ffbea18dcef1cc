"""Several rows from one subject, where no option says so."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from fewcase.core.arrays import Ints
from fewcase.core.cases import Rows
from fewcase.core.design import Grouping
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import quoted
from fewcase.inputs.roles.groups import class_numbers, evenly_sized, fix_beyond_chance
from fewcase.inputs.roles.identifiers import names_subjects
from fewcase.inputs.roles.subjects_in_names import FEWEST_SUBJECTS, SETTING, cuts

NOT_SUBJECTS = "If each row really is a different subject, add --independent."
_CODE = re.compile(r"[^\W\d_]+[-_ ]?\d+[\w-]*|\d+[-_][\w-]+")


def with_subjects_checked(rows: Rows, files: str | None = None) -> Rows:
    """Stop if a column, or a part of the names in one, looks like a subject who repeats.

    The column of `files` may repeat, since one file can hold many cases.
    """
    if not may_hide_subjects(rows):
        return rows
    options, labels, table = rows.options, class_numbers(rows), rows.table
    passed = {options.label, options.hold_out, options.block, *options.keep}
    passed |= {*rows.remarks.get("date-column", ()), *rows.faults}
    ids = {*rows.remarks.get("id-column", ()), options.subject, options.id}
    text = table.columns[table.dtypes.to_numpy() == np.dtype(object)]
    columns = {name: table[name] for name in text if name not in passed}
    columns = {name: words for name, words in columns.items() if infer_dtype(words) == "string"}
    for name, column in columns.items():
        if name != files:
            named = name == options.id or (name in ids and names_subjects(name))
            _check_column(column, labels, rows, named=named, copies_pass=files is None)
    findings = [
        finding
        for name, column in columns.items()
        if name in ids and column.nunique() > len(column) / 2
        for finding in _check_names(column, labels, rows)
    ]
    return rows.noting(*findings[:1])


def may_hide_subjects(rows: Rows) -> bool:
    """A subject column that was named, and that repeats, is taken at its word."""
    named = rows.subjects is not None and Grouping.of(rows.subjects).repeats > 0
    return not (named or rows.options.independent)


def _accounted_for(groups: Grouping, rows: Rows) -> bool:
    """Whether --block or --hold-out already keeps these groups whole and counts them as one."""
    if rows.blocks is not None and groups.fix(pd.factorize(rows.blocks)[0]):
        return True
    held = None if rows.hold_out is None else Grouping.of(rows.hold_out)
    return held is not None and groups.fix(held.ids) and held.fix(groups.ids)


def _check_column(
    column: pd.Series, labels: Ints, rows: Rows, *, named: bool, copies_pass: bool
) -> None:
    """Rows that are copies, ID and all, are left to the check on identical rows."""
    if not (named or all(map(_CODE.fullmatch, column.dropna().unique()))):
        return
    groups = Grouping.of(column)
    if not groups.repeats or groups.count == 1 or _accounted_for(groups, rows):
        return
    if named or _like_subjects(column, groups, labels):
        if copies_pass and column.name == rows.id_column and _are_copies(groups, rows):
            return
        raise InputError(
            f"Column {column.name!r} looks like a subject, and it repeats: {len(column)} rows have "
            f"{groups.count} values. Scored as independent, they would inflate the result. "
            f"Add --subject {quoted(column.name)}. {NOT_SUBJECTS}"
        )


def _are_copies(groups: Grouping, rows: Rows) -> bool:
    return groups.fix(pd.util.hash_pandas_object(rows.table, index=False).to_numpy())


def _like_subjects(column: pd.Series, groups: Grouping, labels: Ints) -> bool:
    """Many codes such as P07, each with one class or nearly all with as many rows."""
    setting = SETTING.match(str(column.name)) or SETTING.fullmatch(column.dropna().iloc[0])
    if setting or groups.count < FEWEST_SUBJECTS:
        return False
    many = groups.count >= max(8, np.median(groups.sizes))
    return fix_beyond_chance(groups, labels) or bool(many and evenly_sized(groups))


def _check_names(column: pd.Series, labels: Ints, rows: Rows) -> Iterator[Finding]:
    names = column.fillna(column.index.to_series().map("row{}".format))
    found = [cut for cut in cuts(names, labels) if not _accounted_for(cut.groups, rows)]
    if likely := [cut for cut in found if cut.likely]:
        cut = min(likely, key=lambda cut: (not cut.one_class, cut.groups.count, len(cut.pattern)))
        raise InputError(
            f"The names in column {column.name!r} seem to hold subjects, such as {cut.example}: "
            f"{cut.groups.count} subjects in {len(column)} rows. Scored as independent, the rows "
            f"would inflate the result. Add --subject {quoted(column.name)} --subject-pattern "
            f"'{cut.pattern}'. {NOT_SUBJECTS}"
        )
    for cut in found:
        if cut.numbered and cut.groups.count > labels.max() + 1:
            yield Finding(
                "grouped-names",
                f"The names in {column.name!r} start in {cut.groups.count} ways, which were taken "
                "for sites or batches. If they are subjects, the score is inflated: say so with "
                "--subject-pattern.",
            )
