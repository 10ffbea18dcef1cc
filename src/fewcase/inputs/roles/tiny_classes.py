"""Classes with too few rows to be both trained on and tested."""

from dataclasses import replace

import pandas as pd

from fewcase.core.cases import Rows
from fewcase.core.design import FEWEST_SUBJECTS, MOST_CLASSES, make_design
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.tables.labels import likely_positive
from fewcase.inputs.tables.rows import with_groups

_MOST_LEFT_OUT = 0.1
_MANY = 5


def without_tiny_classes(rows: Rows) -> Rows:
    """Leave them out if they are a small part of a study that can go on; otherwise stop."""
    labels = pd.Series(rows.labels, rows.table.index, dtype=object)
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
