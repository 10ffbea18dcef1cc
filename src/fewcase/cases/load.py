"""From whatever the user has to checked `Cases`."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from fewcase.cases.cases import Cases
from fewcase.cases.covariate_options import CovariateOptions
from fewcase.cases.eeg_options import EEGOptions
from fewcase.cases.table_options import TableOptions, comma_separated
from fewcase.cases.tables import read_rows, require_columns, table_cases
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
    """Readers of scans and recordings are imported only when needed: they need extras."""
    if options.eeg.apply_to(source):
        if options.volumes.images is not None:
            raise InputError("Give either --images or recordings, not both.")
        from fewcase.cases.eeg.load import eeg_cases

        return eeg_cases(source, options.table, options.eeg)
    if options.table.label is None:
        raise InputError("Name the column that holds each case's class with --label.")
    rows = read_rows(source, options.table)
    confounds = comma_separated(options.covariates.confounds)
    require_columns(rows.table, [*confounds, *comma_separated(options.covariates.describe)])
    if options.volumes.images is not None:
        from fewcase.cases.volumes.load import volume_cases

        return volume_cases(rows, options.volumes)
    return table_cases(replace(rows, reserved=[*rows.reserved, *confounds]))
