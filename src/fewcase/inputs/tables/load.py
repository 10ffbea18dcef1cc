"""From a table's labelled rows to features that are fair to use."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools
from fewcase.core.cases import Cases, Rows
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.result import Finding
from fewcase.core.views import View, as_view
from fewcase.core.wording import listed
from fewcase.inputs.given import as_columns, is_array
from fewcase.inputs.roles.gaps import uneven_gaps
from fewcase.inputs.roles.groups import class_numbers, independent_rows
from fewcase.inputs.roles.identical_rows import same_rows
from fewcase.inputs.roles.identifiers import rising_with_class
from fewcase.inputs.roles.repeated_measures import may_hide_subjects, with_subjects_checked
from fewcase.inputs.roles.separation import separating_features
from fewcase.inputs.roles.spelled_label import check_spelled_label
from fewcase.inputs.roles.subject_features import check_subject_features
from fewcase.inputs.roles.tiny_classes import without_tiny_classes
from fewcase.inputs.roles.unread_files import unread_files
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows

_MESSAGES = {
    "id-column": "Left out as IDs or row numbers: {}. To use one, name it in --keep.",
    "date-column": "Left out as dates: {}. To use one, turn it into a number, such as an age.",
    "constant-column": "Left out as empty or constant: {}.",
    "missing-by-class": "Left out as missing far more often in one class than in another, which "
    "alone would give the class away: {}. To use such columns, add --keep-gaps.",
    "missing-values": "Gaps were filled in with the training cases' typical values, in {}.",
    "bounded-values": "Values written as bounds were read as the bound, <0.5 as 0.5, in {}.",
    "mixed-column": "Read as categories, since they hold both numbers and words: {}.",
    "merged-words": "Words that differ only in letter case were taken as one in {}.",
}


def read_cases(source: Any, options: FitOptions) -> Cases:
    """The reader of a table whose own columns are the features."""
    rows = labelled_rows(source, options)
    cases = table_cases(replace(rows, reserved=[*rows.reserved, *options.confounds]))
    if not is_array(source):
        return cases
    return replace(cases, views={"table": replace(cases.view, given=cases.view.given.to_numpy())})


def labelled_rows(source: Any, options: FitOptions, files: str | None = None) -> Rows:
    """The rows to study, checked for hidden subjects. `files` is a column that names files."""
    if options.label is None:
        raise InputError("Name the column that holds each case's class with --label.")
    wanted = [*options.covariates, *filter(None, [files])]
    rows = read_rows(*as_columns(source, options), wanted)
    require_columns(rows.table.columns, options.covariates)
    return with_subjects_checked(without_tiny_classes(rows), files)


def table_cases(rows: Rows) -> Cases:
    """Every column that has no other role, and that passes the checks, is a feature."""
    kept, reserved = set(rows.options.keep), set(rows.reserved)
    found = {
        code: [name for name in rows.remarks.get(code, ()) if name not in reserved | kept]
        for code in ("id-column", "date-column")
    }
    files = list(unread_files(rows))
    table = rows.table.drop(columns=[*reserved, *found["id-column"], *found["date-column"]])
    require_readable(rows, table.columns)
    if files and table.columns.empty:
        raise InputError(f"There is no usable feature. {files[0].message}")
    _require_some(table.columns, found)
    features = as_view(table)

    def leave_out(code: str, columns: Bools) -> None:
        nonlocal features
        found[code] = [*found.get(code, ()), *compress(features.names, columns)]
        features = _only(features, ~columns)
        _require_some(features.names, found)

    def checked() -> Bools:
        return np.array([name not in kept for name in features.names])

    leave_out(
        "constant-column", ~(np.fmax.reduce(features.values) > np.fmin.reduce(features.values))
    )
    separating: list[Finding] = []
    if rows.labels is not None and len(set(rows.labels)) > 1:
        labels, counted = class_numbers(rows), independent_rows(rows)
        leave_out("id-column", rising_with_class(features.values, labels) & checked())
        if not rows.options.keep_gaps:
            missing = np.isnan(features.values[counted]) & checked()
            leave_out("missing-by-class", uneven_gaps(missing, labels[counted]))
        if may_hide_subjects(rows):
            distinct = np.unique(same_rows(features.values).ids, return_index=True)[1]
            check_subject_features(_only(features, checked()), labels, distinct)
        check_spelled_label(_only(features, checked()), rows.labels, labels, counted)
        separating += separating_features(features, labels)

    used = set(features.names)
    for code in ("bounded-values", "mixed-column", "merged-words"):
        found[code] = [name for name in rows.remarks.get(code, ()) if name in used]
    gappy = np.asarray(np.isnan(features.values).any(axis=0))
    found["missing-values"] = list(compress(features.names, gappy))
    view = replace(features, given=_as_given(rows, used))
    return Cases(rows.noting(*files, *_findings(found), *separating), {"table": view})


def _as_given(rows: Rows, used: Collection[str]) -> pd.DataFrame:
    """The columns without a role. Those left out are blank, so that the rest keep their places."""
    names = rows.table.columns.drop(list(rows.reserved))
    return rows.table[names[names.isin(list(used))]].reindex(columns=names, fill_value=0)


def require_readable(rows: Rows, names: Collection[str]) -> None:
    """Stop if any of these columns holds numbers with a stray word among them."""
    for name, fault in rows.faults.items():
        if name in names:
            raise InputError(fault)


def _require_some(names: Collection[str], found: dict[str, list[str]]) -> None:
    if not len(names):
        reasons = "".join(f"{finding.message} " for finding in _findings(found))
        raise InputError(f"There is no usable feature. {reasons}Add columns of measurements.")


def _findings(found: dict[str, list[str]]) -> Iterable[Finding]:
    for code, names in found.items():
        if names:
            total = f" ({len(names):,} columns)" if len(names) > 8 else ""
            yield Finding(code, _MESSAGES[code].format(listed(names) + total))


def _only(features: View, chosen: Bools) -> View:
    return features if chosen.all() else features.columns(np.flatnonzero(chosen))
