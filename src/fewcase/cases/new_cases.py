"""Cases for a fitted model, read as its training cases were."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewcase.arrays import Bools
from fewcase.cases.cases import Cases, Extraction
from fewcase.cases.checks.repeated_measures import with_subjects_checked
from fewcase.cases.eeg_options import given_directly
from fewcase.cases.given import as_columns, given_as_values
from fewcase.cases.header import require_columns
from fewcase.cases.labels import among_classes
from fewcase.cases.new_rows import new_table_cases
from fewcase.cases.rows import with_groups
from fewcase.cases.table_options import TableOptions
from fewcase.cases.volume_options import is_scan
from fewcase.cases.words import known_spelling
from fewcase.errors import InputError
from fewcase.models.features import Features
from fewcase.result import Finding

_MOST_SEEN = 0.9


def read_new_cases(
    source: Any,
    given: TableOptions,
    trained: TableOptions,
    like: Features,
    extraction: Extraction | None,
    classes: Collection[str],
) -> Cases:
    """With a label they are a cohort, and only unseen rows of the model's classes are kept."""
    source = _as_cases(source)
    options = replace(
        given, classes=given.classes or trained.classes, missing=given.missing or trained.missing
    )
    if extraction is None:
        cases = new_table_cases(*as_columns(source, options), like)
    else:
        # A cohort need not hold every label that `classes` names, so they are chosen afterwards.
        cases = _with_classes(extraction.new_cases(source, replace(options, classes=None)), options)
    if options.label is None:
        return cases
    cases = _unseen(_labelled(_spelled_as(cases, classes)), like)
    named = {role: getattr(cases.rows.options, role) for role in given_as_values(options)}
    cases = _with_trained_groups(cases, replace(options, **named), trained)
    files = None if extraction is None else extraction.column
    return replace(cases, rows=with_subjects_checked(cases.rows, files))


def _as_cases(source: Any) -> Any:
    """A series or flat array is a list of files, or else one row of a frame."""
    if not isinstance(source, pd.Series | np.ndarray) or source.ndim != 1:
        return source
    if all(is_scan(item) or given_directly([item]) for item in source):
        return list(source)
    return pd.Series(source).to_frame().T


def _with_classes(cases: Cases, options: TableOptions) -> Cases:
    if cases.rows.labels is None:
        return cases
    chosen = np.array(among_classes(cases.rows.labels.tolist(), options.classes), dtype=object)
    return replace(cases, rows=replace(cases.rows, labels=chosen))


def _spelled_as(cases: Cases, classes: Collection[str]) -> Cases:
    assert cases.rows.labels is not None
    labels = [label and known_spelling(label, classes) for label in cases.rows.labels]
    return replace(cases, rows=replace(cases.rows, labels=np.array(labels, dtype=object)))


def _labelled(cases: Cases) -> Cases:
    kept: Bools = pd.notna(cases.rows.labels)
    if not kept.any():
        raise InputError("No row has one of the model's classes. Check --label and --classes.")
    message = f"{(~kept).sum()} rows with no label, or one outside --classes, were left out."
    return _only(cases, kept, Finding("no-label", message))


def _unseen(cases: Cases, training: Features) -> Cases:
    """A score on the model's own training cases would be inflated."""
    known = {row.tobytes() for row in training.values}
    seen = np.array([row.tobytes() in known for row in cases.features.values])
    # Where training cases repeat each other, as with a few coarse features, so will new ones.
    if seen.mean() <= 2 * (1 - len(known) / len(training.values)):
        return cases
    found = f"{seen.sum()} of these {len(seen)} cases are identical to training cases"
    if seen.mean() > _MOST_SEEN:
        raise InputError(
            f"{found}, so their score would be inflated. Give other cases, or use `fewcase study` "
            "to score these."
        )
    return _only(cases, ~seen, Finding("seen-in-training", f"{found}, and were left out."))


def _only(cases: Cases, kept: Bools, finding: Finding) -> Cases:
    if kept.all():
        return cases
    rows = cases.rows.only(kept).noting(finding)
    return Cases(rows, replace(cases.features, values=cases.features.values[kept]))


def _with_trained_groups(cases: Cases, options: TableOptions, trained: TableOptions) -> Cases:
    """Subjects and blocks are named as in training, where the cohort has those columns."""
    rows = cases.rows
    if options.subject is None and trained.subject in rows.table:
        options = replace(options, subject=trained.subject)
    if options.subject_pattern is None and options.subject == trained.subject:
        applies = options.subject is not None or rows.id_column is not None
        options = replace(options, subject_pattern=trained.subject_pattern if applies else None)
    if options.block is None and trained.block in rows.table:
        options = replace(options, block=trained.block)
    named = [name for name in (options.subject, options.block) if name is not None]
    if not named and options.subject_pattern is None:
        return cases
    require_columns(rows.table.columns, named)
    words = rows.table.astype(dict.fromkeys(named, "string"))
    grouped = with_groups(replace(rows, table=words, options=replace(options, hold_out=None)))
    blocks = rows.blocks if grouped.blocks is None else grouped.blocks
    return replace(cases, rows=replace(grouped, table=rows.table, blocks=blocks))
