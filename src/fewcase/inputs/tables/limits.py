"""How large a table may be. Each limit is checked before the memory for it is taken."""

from fewcase.core.errors import InputError

MOST_ROWS = 200_000
MOST_COLUMNS = 1_000_000
MOST_CELLS = 50_000_000
MOST_BYTES = 500_000_000


def check_shape(rows: int, columns: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"The table has more rows than the limit of {MOST_ROWS:,}. Study a sample of the "
            "cases; or, if each row is a feature, add --transpose."
        )
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has more columns than the limit of {MOST_COLUMNS:,}. Keep fewer features, "
            "chosen without looking at the labels."
        )
    check_cells(rows * columns)


def check_cells(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"The table has more cells than the limit of {MOST_CELLS:,}. Keep fewer rows or "
            "columns, and clear any stray cell far from the table."
        )


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"Unpacked, the file is larger than the limit of {MOST_BYTES // 10**6} MB. Keep fewer "
            "rows, columns or digits."
        )
