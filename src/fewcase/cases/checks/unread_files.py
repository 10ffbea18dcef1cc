"""A column of scans or recordings, where no option says to read them."""

from collections.abc import Iterator

import numpy as np

from fewcase.cases.cases import Rows
from fewcase.cases.eeg_options import given_directly
from fewcase.cases.volume_options import is_scan
from fewcase.result import Finding
from fewcase.wording import quoted


def unread_files(rows: Rows) -> Iterator[Finding]:
    for name in rows.table.columns[rows.table.dtypes.to_numpy() == np.dtype(object)]:
        cells = rows.table[name].dropna()
        if name in rows.reserved or cells.empty:
            continue
        for what, option, is_one in (
            ("scans", "images", is_scan),
            ("recordings", "eeg", given_directly),
        ):
            if all(map(is_one, cells)):
                yield Finding(
                    "files-not-read",
                    f"Column {name!r} names {what}, and they were not read: only the table's own "
                    f"columns can be features here. To study the {what}, add --{option} "
                    f"{quoted(name)}.",
                )
