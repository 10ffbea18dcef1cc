"""A column of scans or recordings, where no option says to read them."""

from collections.abc import Iterator

import numpy as np

from fewcase.core.cases import Rows
from fewcase.core.result import Finding
from fewcase.core.wording import quoted
from fewcase.inputs.paths import are_recordings, is_scan


def unread_files(rows: Rows) -> Iterator[Finding]:
    for name in rows.table.columns[rows.table.dtypes.to_numpy() == np.dtype(object)]:
        cells = rows.table[name].dropna()
        if name in rows.reserved or cells.empty:
            continue
        for what, option, is_one in (
            ("scans", "images", is_scan),
            ("recordings", "eeg", are_recordings),
        ):
            if all(map(is_one, cells)):
                yield Finding(
                    "files-not-read",
                    f"Column {name!r} names {what}, and they were not read: only the table's own "
                    f"columns can be features here. To study the {what}, add --{option} "
                    f"{quoted(name)}.",
                )
