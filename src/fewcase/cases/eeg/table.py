"""The features of recordings, as a table."""

from typing import Any

import pandas as pd

from fewcase.cases.cases import Cases
from fewcase.cases.eeg.load import eeg_cases
from fewcase.cases.load import CaseOptions


def eeg_features(source: Any, label: Any = None, **options: Any) -> pd.DataFrame:
    """One row per case: the columns that describe it, then its features.

    The arguments are those of `fewcase.study`, but no label is needed. `attrs["findings"]` lists
    what was left out, and `attrs["features"]` names the columns of features.
    """
    return as_table(measured_cases(source, label=label, **options))


def measured_cases(source: Any, **options: Any) -> Cases:
    reading = CaseOptions.of(**options)
    return eeg_cases(source, reading.table, reading.eeg, study=False)


def as_table(cases: Cases) -> pd.DataFrame:
    rows, names = cases.rows, list(cases.features.names)
    about = rows.table.drop(columns=names, errors="ignore").reset_index(drop=True)
    if rows.labels is not None:
        about[rows.reserved[0]] = rows.labels  # as --classes merged them
    table = pd.concat([about, pd.DataFrame(cases.features.values, columns=names)], axis=1)
    table.attrs = {"findings": list(rows.findings), "features": names}
    return table
