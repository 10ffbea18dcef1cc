"""Cases for a fitted model, read as its training cases were."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import Cases, Part
from fewcase.core.errors import InputError
from fewcase.core.options import PredictOptions, TableOptions
from fewcase.core.result import Finding
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.inputs.covariates import columns_like, confounds_like
from fewcase.inputs.given import as_columns, check_file_options, check_width, given_as_values
from fewcase.inputs.paths import are_recordings, is_scan
from fewcase.inputs.subjects_seen import SubjectsSeen
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.labels import among_classes
from fewcase.inputs.tables.missing_codes import codes_by_column, with_gaps
from fewcase.inputs.tables.new_rows import new_table_cases
from fewcase.inputs.tables.rows import with_groups
from fewcase.inputs.tables.words import known_spelling

_MOST_SEEN = 0.9
_FEW_FEATURES = 5
# Other options are in the extraction already, or say only how one file was laid out.
_KEPT = ("classes", "cut", "missing", "subject_pattern", "subject", "block")


@dataclass(frozen=True)
class Layout(Stored):
    """How the training cases were read, so that new ones can be read alike."""

    views: Mapping[str, View]
    """Each with no rows."""
    confounds: View | None
    options: Mapping[str, Any]
    digests: Ints
    """Of each training case's features, by which one is recognised if it comes again."""
    subjects: SubjectsSeen
    array_width: int | None
    """If it was fitted to an array, whose columns can be matched only by their places."""
    sites: Mapping[str, str | None] = field(default_factory=dict)
    """Each column whose sites are confounds, and the pattern of a site inside its cells."""
    missing_codes: Mapping[str, Mapping[float, Bools]] = field(default_factory=dict)
    """For a view or the confounds, each code such as -999, and the columns where it is a gap."""

    @classmethod
    def of(cls, cases: Cases, options: TableOptions, array_width: int | None) -> Self:
        # Subjects and blocks may be given as one value for each case, which must not be saved.
        kept = {
            name: getattr(options, name) for name in _KEPT if name not in given_as_values(options)
        }
        views = {name: view.layout for name, view in cases.views.items()}
        confounds = None if cases.confounds is None else cases.confounds.layout
        codes = {
            name: codes_by_column(view, cases.rows.missing_codes)
            for name, view in {**cases.views, "confounds": cases.confounds}.items()
            if view is not None and view.extraction is None
        }
        sites = dict(cases.rows.site_confounds)
        digests = np.sort(_digests(cases))
        subjects = SubjectsSeen.of(cases.rows, salt=int(digests.sum()))
        return cls(views, confounds, kept, digests, subjects, array_width, sites, codes)

    def read(self, source: Any, asked: PredictOptions, classes: Collection[str]) -> Cases:
        """With a label they are a cohort, and only unseen rows of the model's classes are kept."""
        check_file_options(source, asked)
        check_width(source, self.array_width)
        given, trained = TableOptions.of(asked), TableOptions(**self.options)
        options = replace(
            given,
            classes=given.classes or trained.classes,
            cut=trained.cut if given.cut is None else given.cut,
            missing=given.missing or trained.missing,
        )
        cases = self._first_view(_as_cases(source), options, asked)
        table, confounds = cases.rows.table, self.confounds
        views = {n: cases.views.get(n) or columns_like(table, v) for n, v in self.views.items()}
        views = {n: with_gaps(view, self.missing_codes.get(n, {})) for n, view in views.items()}
        if confounds is not None:
            confounds = confounds_like(table, confounds, self._site_parts)
            confounds = with_gaps(confounds, self.missing_codes.get("confounds", {}))
        cases = Cases(cases.rows, views, confounds)
        if options.label is None:
            return cases
        # Not at the top, since it loads SciPy, which `predict` does not need.
        from fewcase.inputs.roles.decide import with_subjects_found

        cases = _unseen(_labelled(_spelled_as(cases, classes)), self.digests)
        named = {role: getattr(cases.rows.options, role) for role in given_as_values(options)}
        cases = _with_trained_groups(cases, replace(options, **named), trained)
        files = getattr(cases.view.extraction, "column", None)
        cases = replace(cases, rows=with_subjects_found(cases.rows, files))
        return cases if options.independent else _of_new_subjects(cases, self.subjects)

    def warnings(self, new: Cases) -> list[str]:
        """For each case, whether its site's effect could not be removed."""
        if new.confounds is None:
            return [""] * len(new.view)
        sites = np.isin(new.confounds.names, [part.name for part in self._site_parts])
        unknown = np.isnan(new.confounds.values[:, sites]).any(axis=1)
        return ["its site is new or not given" if each else "" for each in unknown]

    @property
    def _site_parts(self) -> list[Part]:
        return [Part(*site) for site in self.sites.items()]

    def _first_view(self, source: Any, options: TableOptions, asked: PredictOptions) -> Cases:
        like = next(iter(self.views.values()))
        extraction = like.extraction
        for option, kind in (("images", "voxels"), ("eeg", "band powers")):
            if (column := getattr(asked, option)) is None:
                continue
            if like.kind != kind:
                raise InputError(f"This model was fitted to {like.kind}. Drop --{option}.")
            extraction = replace(extraction, column=str(column))
        if extraction is None:
            others = () if self.confounds is None else self.confounds.names
            return new_table_cases(*as_columns(source, options), like, others)
        # A cohort need not hold every label that `classes` names, so they are chosen afterwards.
        cases = _with_classes(extraction.new_cases(source, replace(options, classes=())), options)
        if len(like.names) == len(cases.view.names):
            return cases
        kept = pd.Index(cases.view.names).get_indexer(list(like.names))  # those of a panel
        view = replace(cases.view.columns(kept), extraction=extraction)
        return replace(cases, views=dict.fromkeys(cases.views, view))


def _digests(cases: Cases) -> Ints:
    each = (blake2b(row.tobytes(), digest_size=8).digest() for row in cases.view.values)
    return np.frombuffer(b"".join(each), dtype="<i8")


def _as_cases(source: Any) -> Any:
    """A series or flat array is a list of files, or else one row of a frame."""
    if not isinstance(source, pd.Series | np.ndarray) or source.ndim != 1:
        return source
    if all(is_scan(item) or are_recordings([item]) for item in source):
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


def _unseen(cases: Cases, training: Ints) -> Cases:
    """A score on the model's own training cases would be inflated."""
    seen = np.isin(_digests(cases), training)
    # Where training cases repeat each other, as with a few coarse features, so will new ones.
    repeats = len(training) - len(np.unique(training))
    chance = 2 * repeats / len(training)
    if _is_coarse(cases.view) and not seen.all():  # then allow for luck in both counts
        chance = 2 * (repeats + 2 * repeats**0.5 + 2) / len(training)
        chance += 2 * (chance / len(seen)) ** 0.5
    if seen.mean() <= chance:
        return cases
    found = f"{seen.sum()} of these {len(seen)} cases are identical to training cases"
    if seen.mean() > _MOST_SEEN:
        raise InputError(
            f"{found}, so their score would be inflated. Give other cases, or use `fewcase study` "
            "to score these."
        )
    return _only(cases, ~seen, Finding("seen-in-training", f"{found}, and were left out."))


def _of_new_subjects(cases: Cases, training: SubjectsSeen) -> Cases:
    """A model knows a subject again from another visit, so that is no test of it."""
    seen = training.among(cases.rows)
    found = f"{seen.sum()} of these {len(seen)} cases are from subjects that the model learned from"
    remedy = "If they are other people who have the same IDs, add --independent."
    if seen.mean() > _MOST_SEEN:
        raise InputError(f"{found}, so their score would be inflated. Give other cases. {remedy}")
    return _only(cases, ~seen, Finding("seen-in-training", f"{found}, and were left out. {remedy}"))


def _is_coarse(view: View) -> bool:
    """Whether two cases could well have the same features, as with a small panel of counts."""
    columns = view.values.T[: _FEW_FEATURES + 1]
    tied = (len(np.unique(column)) < 0.8 * len(column) for column in columns)
    return len(columns) <= _FEW_FEATURES and all(tied)


def _only(cases: Cases, kept: Bools, finding: Finding) -> Cases:
    if kept.all():
        return cases
    return replace(cases, rows=cases.rows.noting(finding)).only(kept)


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
