"""Labels that are not classes to train and test on: measurements, and classes of too few rows."""

from dataclasses import replace

import pandas as pd

from fewcase.core.cases import Rows
from fewcase.core.design import FEWEST_SUBJECTS, MOST_CLASSES, make_design
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.roles.names import hint_of
from fewcase.inputs.tables.labels import likely_positive
from fewcase.inputs.tables.rows import with_groups

_MOST_LEFT_OUT = 0.1
_MANY, _MOST_CODES = 5, 12


def without_tiny_classes(rows: Rows) -> Rows:
    """Leave them out if they are a small part of a study that can go on; otherwise stop."""
    labels = pd.Series(rows.labels, rows.table.index, dtype=object)
    _check_measured(labels, rows.options)
    tiny = labels.map(labels.value_counts()) < FEWEST_SUBJECTS
    rest = labels[~tiny]
    if tiny.mean() > 0.5 and _MANY < labels.nunique() <= MOST_CLASSES:
        raise InputError(
            f"Column {rows.options.label!r} has {labels.nunique():,} values in {len(labels):,} "
            "rows. Name a column of classes, not of measurements or IDs."
        )
    if 0 < tiny.mean() <= _MOST_LEFT_OUT and rest.nunique() > 1 and not rows.options.classes:
        message = (
            f"Left out as classes of fewer than {FEWEST_SUBJECTS} rows: "
            f"{listed(labels[tiny].unique())}. If one is a misspelling, correct it or merge it "
            "with --classes."
        )
        rows = rows.only(~tiny.to_numpy()).noting(Finding("tiny-class", message))
        rows = with_groups(replace(rows, positive=rows.positive or likely_positive(rest)))
    assert rows.labels is not None
    make_design(rows.labels)  # refuses labels that no check could make sense of
    return rows


def _check_measured(labels: pd.Series, options: TableOptions) -> None:
    """Numbers are classes if they are few, or are codes by their name or by their even counts."""
    if options.cut is not None and labels.nunique() < 2:
        raise InputError(
            f"With --cut {options.cut:g}, every case is {labels.iloc[0]}. Give a value that lies "
            f"among those of {options.label!r}."
        )
    counts = labels.value_counts()
    values = pd.to_numeric(counts.index.str.replace(",", "."), errors="coerce").dropna()
    if options.classes or len(values) <= _MANY or len(values) < 0.8 * len(counts):
        return
    kind, whole = hint_of(str(options.label)).kind, not (values % 1).to_numpy().any()
    even = counts.min() >= max(FEWEST_SUBJECTS, counts.max() / 2)
    coded = kind == "trait" or (values.min() in (0, 1) and values.max() <= _MOST_CODES)
    if whole and kind != "measure" and (even or (coded and len(values) <= len(labels) / 3)):
        return
    median = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").median()
    cut = values[values >= max(median, values.sort_values()[1])].min()
    raise InputError(
        f"Column {options.label!r} holds a measurement, with {len(counts):,} values in "
        f"{len(labels):,} rows. Make two classes of it with --cut, at a value chosen beforehand: "
        f"--cut {cut:g} would part the cases at their median. If the numbers are codes, list them "
        "in --classes."
    )
