"""CSV, TSV and their kin."""

import csv
from collections.abc import Collection, Iterator, Sequence
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import AnyStr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewcase.core.arrays import Ints
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.inputs.tables.formats.cells import CellGrid, grid_of_rows
from fewcase.inputs.tables.formats.text import encoding_of
from fewcase.inputs.tables.limits import MOST_COLUMNS, check_cells, check_shape
from fewcase.inputs.tables.words import name_key

_SEPARATORS = [",", ";", "\t", "|", " "]
_LONG_LINE = 2000
_HEAD, _SAMPLE_LINES, _SAMPLE_WIDTH = 150, 40, 120


def read_delimited(
    content: bytes, options: TableOptions, wanted: Collection[str]
) -> tuple[CellGrid, Ints]:
    """The cells, and how many each line has. `wanted` are names to expect in the header."""
    encoding = options.encoding or encoding_of(content)
    try:
        separator, quote = _dialect(
            TextIOWrapper(BytesIO(content), encoding), options.separator, wanted
        )
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error
    n_lines = max(map(content.count, b"\r\n"))
    check_cells(_gaps(content, separator.encode()) + n_lines)
    wide = len(content) > _LONG_LINE * n_lines > 0
    bare = wide and separator != " " and quote.encode() not in content
    lengths: list[int] = []

    def rows() -> Iterator[Sequence[str]]:
        lines = _lines(TextIOWrapper(BytesIO(content), encoding), separator)
        reader = csv.reader(
            lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
        )
        try:
            for row in _split(lines, separator) if bare else filter(any, reader):
                lengths.append(len(row))
                yield row
        except csv.Error as error:
            raise InputError(
                f"Line {reader.line_num} cannot be split into cells ({error}). Look for a "
                "quotation mark that is not closed, in or above that line."
            ) from error

    return grid_of_rows(rows(), options.transpose, typed=False), np.array(lengths, dtype=int)


def _dialect(text: TextIOWrapper, given: str | None, wanted: Collection[str]) -> tuple[str, str]:
    """The separator and the quotation mark."""
    if given is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"--separator takes one character, tab or space, not {given!r}.")
        return separator, '"'
    from clevercsv import Detector  # slow to import, and only text files need it

    lines = (_start(line).strip(" \n").replace("\0", "") for line in text)
    head = list(islice(filter(None, lines), _HEAD))
    # The end of the head is past any notes above the table.
    sample = "\n".join(head[-_SAMPLE_LINES:])
    dialect = Detector().detect(sample, delimiters=_likely_separators(head, wanted))
    if dialect is None:
        return ",", '"'
    return dialect.delimiter or ",", "'" if dialect.quotechar == "'" else '"'


def _likely_separators(head: Sequence[str], wanted: Collection[str]) -> list[str]:
    """Short lines such as "1,5;a" split evenly in two ways, and only the header can decide."""
    keys, short = set(map(name_key, wanted)), all(len(line) < _SAMPLE_WIDTH / 2 for line in head)
    likely = [
        separator
        for separator in (_SEPARATORS if short else ())
        if 2 * sum(separator in line for line in head) > len(head)
        and any(name_key(c.strip("\"' ")) in keys for line in head for c in line.split(separator))
    ]
    return likely or _SEPARATORS


def _start(line: str) -> str:
    """The start of a long line. A quoted cell left open would swallow the lines below it."""
    start = line[:_SAMPLE_WIDTH]
    return start + '"' * (start != line and start.count('"') % 2)


def _lines(text: TextIOWrapper, separator: str) -> Iterator[str]:
    for line in text:
        if len(line) > MOST_COLUMNS:
            check_shape(1, _gaps(line, separator))
        yield line.replace("\0", "")


def _split(lines: Iterator[str], separator: str) -> Iterator[Sequence[str]]:
    """Arrow splits long lines that have no quotes without making a Python string of each cell."""
    for line in lines:
        if line.strip(f"{separator} \n"):
            text = pa.array([line.removesuffix("\n")], pa.large_string())
            yield pc.split_pattern(text, separator).flatten()


def _gaps(text: AnyStr, separator: AnyStr) -> int:
    """How many cells end in a separator, at the least: a run of spaces is one separator."""
    runs = 2 * text.count(separator * 2) if separator in (" ", b" ") else 0
    return text.count(separator) - runs
