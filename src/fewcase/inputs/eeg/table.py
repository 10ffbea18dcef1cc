"""The features of recordings, as a table."""

from typing import Any

import pandas as pd

from fewcase.core.cases import Cases
from fewcase.core.keywords import takes
from fewcase.core.options import FeatureOptions
from fewcase.inputs.eeg.load import eeg_cases
from fewcase.inputs.given import check_file_options


@takes(FeatureOptions)
def eeg_features(source: Any, options: FeatureOptions) -> pd.DataFrame:
    """Measure the spectral features of EEG recordings, without studying them.

    Parameters
    ----------
    source : path, frame, recordings or array
        As for `study`. No label is needed.
    {options}

    Returns
    -------
    DataFrame
        One row per case: the columns that describe it, then its features. `attrs["findings"]`
        lists what was left out, and `attrs["features"]` names the columns of features.

    Examples
    --------
    >>> import fewcase, numpy as np
    >>> volts = np.random.default_rng(0).normal(0, 1e-5, (6, 2, 256))
    >>> table = fewcase.eeg_features(volts, sfreq=128, channel_names=["O1", "O2"])
    >>> table.attrs["features"][:2]
    ['O1_delta_log', 'O1_theta_log']
    """
    return as_table(measured_cases(source, options))


def measured_cases(source: Any, options: FeatureOptions) -> Cases:
    check_file_options(source, options)
    return eeg_cases(source, options, options, study=False)


def as_table(cases: Cases) -> pd.DataFrame:
    rows, names = cases.rows, list(cases.view.names)
    about = rows.table.drop(columns=names, errors="ignore").reset_index(drop=True)
    if rows.labels is not None:
        about[rows.reserved[0]] = rows.labels  # as --classes merged them
    table = pd.concat([about, pd.DataFrame(cases.view.values, columns=names)], axis=1)
    table.attrs = {"findings": list(rows.findings), "features": names}
    return table
