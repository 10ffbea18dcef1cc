"""From whatever the user has to checked `Cases`."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from fewcase.cases.cases import Cases, Rows
from fewcase.cases.checks.identical_rows import with_copies_together
from fewcase.cases.checks.repeated_measures import with_subjects_checked
from fewcase.cases.checks.tiny_classes import without_tiny_classes
from fewcase.cases.covariate_options import CovariateOptions
from fewcase.cases.eeg_options import EEGOptions
from fewcase.cases.given import as_columns
from fewcase.cases.header import require_columns
from fewcase.cases.rows import read_rows
from fewcase.cases.table_options import TableOptions, comma_separated
from fewcase.cases.tables import require_readable, table_cases
from fewcase.cases.volume_options import VolumeOptions
from fewcase.errors import InputError


@dataclass(frozen=True)
class CaseOptions:
    table: TableOptions
    covariates: CovariateOptions
    volumes: VolumeOptions
    eeg: EEGOptions

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Sort keyword arguments into their groups."""
        groups = [
            group(**{f.name: options.pop(f.name) for f in fields(group) if f.name in options})
            for group in (TableOptions, CovariateOptions, VolumeOptions, EEGOptions)
        ]
        if options:
            raise TypeError(f"Unexpected keyword argument {next(iter(options))!r}.")
        return cls(*groups)  # type: ignore[arg-type]


def load_cases(source: Any, options: CaseOptions) -> Cases:
    """Read the cases, and stop or put right whatever would inflate their score."""
    cases = _recordings if options.eeg.apply_to(source) else _table_or_scans
    return with_copies_together(cases(source, options))


# Readers of scans and recordings are imported only when needed: they need extras.


def _recordings(source: Any, options: CaseOptions) -> Cases:
    if options.volumes.images is not None:
        raise InputError("Give either --images or recordings, not both.")
    from fewcase.cases.eeg.load import eeg_cases

    cases = eeg_cases(source, options.table, options.eeg)
    _require_covariates(cases.rows, options)
    return replace(cases, rows=with_subjects_checked(cases.rows, str(options.eeg.eeg)))


def _table_or_scans(source: Any, options: CaseOptions) -> Cases:
    if options.table.label is None:
        raise InputError("Name the column that holds each case's class with --label.")
    images = None if options.volumes.images is None else str(options.volumes.images)
    rows = read_rows(
        *as_columns(source, options.table), [*_covariates(options), *filter(None, [images])]
    )
    _require_covariates(rows, options)
    rows = with_subjects_checked(without_tiny_classes(rows), images)
    if images is not None:
        from fewcase.cases.volumes.load import volume_cases

        return volume_cases(rows, options.volumes)
    confounds = comma_separated(options.covariates.confounds)
    return table_cases(replace(rows, reserved=[*rows.reserved, *confounds]))


def _covariates(options: CaseOptions) -> list[str]:
    named = options.covariates
    return [*comma_separated(named.confounds), *comma_separated(named.describe)]


def _require_covariates(rows: Rows, options: CaseOptions) -> None:
    require_columns(rows.table.columns, _covariates(options))
    require_readable(rows, _covariates(options))
