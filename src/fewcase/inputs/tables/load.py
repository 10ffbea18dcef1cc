"""From a table's labelled rows to features that are fair to use."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.cases import Cases, Rows
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.given import as_columns
from fewcase.inputs.roles.decide import with_roles
from fewcase.inputs.roles.groups import class_numbers
from fewcase.inputs.roles.restated import separating_features
from fewcase.inputs.roles.tiny_classes import without_tiny_classes
from fewcase.inputs.roles.unread_files import unread_files
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows

_MESSAGES = {
    "missing-codes": "Codes such as -999 or 'unknown' were read as gaps in {}.",
    "missing-values": "Gaps were filled in with the training cases' typical values, in {}.",
    "bounded-values": "Values written as bounds were read as the bound, <0.5 as 0.5, in {}.",
    "mixed-column": "Read as categories, since they hold both numbers and words: {}.",
    "merged-words": "Words that differ only in letter case were taken as one in {}.",
}


def read_cases(source: Any, options: FitOptions) -> Cases:
    """The reader of a table in which every column that has no other role is a feature."""
    rows = labelled_rows(source, options)
    rows = replace(rows, reserved=[*rows.reserved, *options.confounds])
    files, before = list(unread_files(rows)), len(rows.findings)
    rows, features = with_roles(rows.noting(*files), options.confounds)
    other = {role.name for role in rows.columns if not role.feature}
    require_readable(rows, rows.faults.keys() - other - set(rows.reserved))
    if not features.names:
        reasons = [finding.message for finding in files or rows.findings[before:]]
        remedy = [] if files else ["Add columns of measurements."]
        raise InputError(" ".join(["There is no usable feature.", *reasons, *remedy]))
    used = set(features.names)
    found = {code: [n for n in rows.remarks.get(code, ()) if n in used] for code in _MESSAGES}
    gappy = np.asarray(np.isnan(features.values).any(axis=0))
    found["missing-values"] = list(compress(features.names, gappy))
    separating = separating_features(features, class_numbers(rows))
    view = replace(features, given=_as_given(rows, used))
    return Cases(rows.noting(*_findings(found), *separating), {"table": view})


def labelled_rows(source: Any, options: FitOptions, files: str | None = None) -> Rows:
    """The rows to study. `files` is a column that names files."""
    if options.label is None:
        raise InputError("Name the column that holds each case's class with --label.")
    wanted = [*options.covariates, *filter(None, [files])]
    rows = read_rows(*as_columns(source, options), wanted)
    require_columns(rows.table.columns, options.covariates)
    return without_tiny_classes(rows)


def _as_given(rows: Rows, used: Collection[str]) -> pd.DataFrame:
    """The columns without a role. Those left out are blank, so that the rest keep their places."""
    names = rows.table.columns.drop(list(rows.reserved))
    return rows.table[names[names.isin(list(used))]].reindex(columns=names, fill_value=0)


def require_readable(rows: Rows, names: Collection[str]) -> None:
    """Stop if any of these columns holds numbers with a stray word among them."""
    for name, fault in rows.faults.items():
        if name in names:
            raise InputError(fault)


def _findings(found: dict[str, list[str]]) -> Iterable[Finding]:
    for code, names in found.items():
        if names:
            total = f" ({len(names):,} columns)" if len(names) > 8 else ""
            yield Finding(code, _MESSAGES[code].format(listed(names) + total))
