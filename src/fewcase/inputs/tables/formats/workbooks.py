"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from io import BytesIO
from math import prod
from pathlib import PurePosixPath
from string import digits
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.wording import listed
from fewcase.inputs.tables.formats.cells import CellGrid, grid_of_rows
from fewcase.inputs.tables.formats.unpacking import open_archive
from fewcase.inputs.tables.limits import MOST_CELLS, check_cells

ZIPPED, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_sheets(content: bytes, options: TableOptions) -> Iterator[tuple[str, CellGrid]]:
    """The sheet that was asked for, or else each visible one."""
    knows_merges = True
    if content.startswith(ZIPPED):
        archive = open_archive(content)
        knows_merges = "xl/workbook.xml" in archive.namelist()
        for member in map(PurePosixPath, archive.namelist()):
            if member.match("xl/worksheets/*.xml"):
                _check_extent(archive.open(str(member)))
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    for name in _chosen(book, options.sheet):
        sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
        check_cells(sheet.height * sheet.width)
        yield name, grid_of_rows(_rows(sheet), options.transpose, typed=True)


def _chosen(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    known = {str(i): name for i, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    if (name := known.get(str(sheet).strip().casefold())) is None:
        raise InputError(
            f"There is no sheet {sheet!r}. Give --sheet one of {listed(names)}, or a number from 1."
        )
    return [name]


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell merged down over several rows holds for each of them."""
    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [row for row in rows if row.count("") < len(row)]


def _check_extent(sheet: IO[bytes]) -> None:
    """Calamine lays a sheet out in full, and takes up to 3 GB before its own limit stops it."""
    declared = rows = columns = 0
    for _, element in iterparse(sheet):
        tag = element.tag.rpartition("}")[2]
        if tag == "dimension":
            declared = prod(
                _row_and_column(element.get("ref", "").replace("$", "").rpartition(":")[2])
            )
        elif tag == "row":
            if declared <= MOST_CELLS:
                return
            # Formatting alone can stretch what is declared, so only cells with content count.
            for row, column in (_row_and_column(c.get("r", "")) for c in element if len(c)):
                rows, columns = max(rows, row), max(columns, column)
            check_cells(rows * columns)
            element.clear()


def _row_and_column(reference: str) -> tuple[int, int]:
    """From "AB12" to (12, 28)."""
    letters = reference.rstrip(digits)
    column = sum(26**i * (ord(letter) - ord("A") + 1) for i, letter in enumerate(letters[::-1]))
    return int(reference.removeprefix(letters) or 0), column
