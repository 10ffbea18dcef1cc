"""Forms that name their columns and know their types: Parquet, SPSS, Stata, SAS and ARFF."""

from collections.abc import Callable
from functools import partial
from io import BytesIO

import pandas as pd

from fewcase.inputs.tables.formats.text import decoded
from fewcase.inputs.tables.limits import MOST_COLUMNS, check_bytes, check_cells, check_shape


def _parquet(content: bytes) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(BytesIO(content))
    about = file.metadata
    _check_size(about.num_rows, about.num_columns)
    check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    return file.read(use_threads=False).to_pandas(use_threads=False)


def _statistical(reader: str, content: bytes) -> pd.DataFrame:
    """Codes become their value labels where each has one; a scale labelled at its ends does not."""
    import pyreadstat

    read = getattr(pyreadstat, reader)
    about = read(BytesIO(content), metadataonly=True)[1]
    _check_size(about.number_rows or 0, about.number_columns)
    frame, about = read(BytesIO(content))
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(labels)
    return frame


def _arff(content: bytes) -> pd.DataFrame:
    import arff

    found = arff.load(decoded(content), return_type=arff.DENSE_GEN)
    names = [name for name, _ in found["attributes"]]
    _check_size(content.count(b"\n") - len(names), len(names))  # sparse rows unpack to full ones
    return pd.DataFrame(list(found["data"]), columns=names)


def _check_size(rows: int, columns: int) -> None:
    """Whichever way round the table is. The exact limits apply once that is known."""
    check_cells(rows * columns)
    if rows > MOST_COLUMNS:
        check_shape(rows, columns)


READERS: dict[str, Callable[[bytes], pd.DataFrame]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".sav": partial(_statistical, "read_sav"),
    ".zsav": partial(_statistical, "read_sav"),
    ".dta": partial(_statistical, "read_dta"),
    ".xpt": partial(_statistical, "read_xport"),
    ".arff": _arff,
}
