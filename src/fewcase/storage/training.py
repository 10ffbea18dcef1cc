"""Between `Cases` and the record of them that a model keeps."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fewcase.arrays import Ints
from fewcase.cases.cases import Cases, Rows, Words
from fewcase.cases.table_options import comma_separated
from fewcase.storage.records import Training

# Other options are in the extraction already, or say only how one file was laid out.
_KEPT = ("classes", "missing", "subject_pattern", "confounds", "top_regions")
# These may also be given as one value for each case, which must not be saved.
_KEPT_IF_COLUMNS = ("subject", "block")


def record_of(
    cases: Cases, model: str, seed: int, options: Mapping[str, Any], array_width: int | None
) -> Training:
    rows = cases.rows
    assert rows.labels is not None
    confounds = _plain_columns(rows.table[comma_separated(options.get("confounds"))])
    kept = {name: options[name] for name in _KEPT if options.get(name) is not None}
    kept |= {name: options[name] for name in _KEPT_IF_COLUMNS if isinstance(options.get(name), str)}
    return Training(
        model=model,
        seed=seed,
        version=version("fewcase"),
        options=kept,
        features=cases.features,
        extraction=cases.extraction,
        confounds=confounds,
        labels=rows.labels,
        positive=rows.positive,
        subjects=_numbered(cases.groups),
        hold_out=_numbered(rows.hold_out),
        blocks=_numbered(rows.blocks),
        balanced=None,
        confounds_leave_sets=True,
        array_width=array_width,
    )


def cases_of(record: Training) -> Cases:
    table = pd.DataFrame(record.confounds, index=pd.RangeIndex(1, len(record.labels) + 1))
    groupings = record.subjects, record.hold_out, record.blocks
    rows = Rows(table, record.labels, *groupings, positive=record.positive)
    return Cases(rows, record.features, record.extraction)


def _plain_columns(table: pd.DataFrame) -> dict[str, Any]:
    return {
        name: column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind in "fiub"
        else column.astype("string").to_numpy(object, na_value=None)
        for name, column in table.items()
    }


def _numbered(names: Words | None) -> Ints | None:
    return None if names is None else np.asarray(pd.factorize(names)[0])
