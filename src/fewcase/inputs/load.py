"""From whatever the user has to checked `Cases`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from fewcase.core.cases import Cases
from fewcase.core.errors import InputError
from fewcase.core.keywords import Options, flag
from fewcase.core.options import EEGOptions, FitOptions, ScanOptions
from fewcase.inputs.covariates import confound_columns, covariate_columns
from fewcase.inputs.given import check_file_options, with_label_values
from fewcase.inputs.paths import are_recordings
from fewcase.inputs.roles.replicates import with_replicates_together
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.load import require_readable


@dataclass(frozen=True)
class Kind:
    """A kind of input. Its reader is imported only when it applies, since it may need an extra."""

    noun: str
    module: str
    """Has `read_cases(source, options)`."""
    options: type[Options]
    """Those that mean nothing for another kind."""
    applies: Callable[[Any, FitOptions], bool]


def _has_recordings(source: Any, options: FitOptions) -> bool:
    named = (options.eeg, options.events, options.sfreq)
    return any(each is not None for each in named) or are_recordings(source)


KINDS = [
    Kind("recordings", "fewcase.inputs.eeg.load", EEGOptions, _has_recordings),
    Kind("scans", "fewcase.inputs.scans.load", ScanOptions, lambda _, o: o.images is not None),
    Kind("a table's columns", "fewcase.inputs.tables.load", Options, lambda *_: True),
]
"""The first that applies reads the cases."""


def load_cases(source: Any, options: FitOptions) -> Cases:
    """Read the cases, and stop or put right whatever would inflate their score."""
    check_file_options(source, options)
    kind = next(kind for kind in KINDS if kind.applies(source, options))
    for other in KINDS:
        for unused in () if other is kind else options.given(other.options):
            raise InputError(
                f"{flag(unused.name)} is for {other.noun}, and the features here come from "
                f"{kind.noun}. Leave it out."
            )
    cases: Cases = import_module(kind.module).read_cases(source, options)
    cases = replace(cases, rows=with_label_values(cases.rows, source, options))
    return with_replicates_together(_with_named_columns(cases, options))


def _with_named_columns(cases: Cases, options: FitOptions) -> Cases:
    """The confounds; and beside features from files, the columns of --keep as a second view."""
    rows, views, confounds = cases.rows, dict(cases.views), None
    kept = [name for name in options.keep if name not in options.ignore]
    beside = kept if cases.view.extraction else []
    require_columns(rows.table.columns, options.covariates)
    require_readable(rows, [*options.covariates, *beside])
    for names, option in ((options.confounds, "--confounds"), (beside, "--keep")):
        for role in ("label", "subject"):
            if (name := getattr(rows.options, role)) in names:
                raise InputError(f"Column {name!r} is the {role}. Leave it out of {option}.")
    if beside:
        views["table"] = covariate_columns(rows.table, beside, "--keep")
    if options.confounds or rows.site_confounds:
        confounds = confound_columns(rows.table, options.confounds, rows.site_confounds)
    return replace(cases, views=views, confounds=confounds)
