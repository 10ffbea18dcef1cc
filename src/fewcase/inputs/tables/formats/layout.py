"""Finding the header and the cases among titles, units, totals and notes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewcase.core.arrays import Bools, Ints
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.result import Finding
from fewcase.core.wording import counted
from fewcase.inputs.tables.formats.cells import CellGrid
from fewcase.inputs.tables.words import MISSING, name_key, tidy

_TOP, _HEADER_ROWS = 200, 10
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|median|sd|std)s?:?", re.IGNORECASE)


@dataclass(frozen=True)
class RawTable:
    names: Sequence[str]
    cells: CellGrid
    """One row per case."""
    findings: Sequence[Finding] = ()
    row_names: Sequence[str] = ()
    """The columns that came from a frame's index."""
    categorical: Sequence[str] = ()
    """The columns that a frame declares to be categories."""
    objects: Mapping[str, Any] = field(default_factory=dict)
    """A frame's columns of things such as recordings, which are passed on as they are."""

    def text(self, name: str) -> list[str]:
        return self.cells[:, self.names.index(name)].text()


def find_table(
    grid: CellGrid, options: TableOptions, wanted: Collection[str], lengths: Ints | None = None
) -> RawTable:
    """`wanted` are names to expect in the header, and `lengths` the cells in each line of text."""
    used = grid.filled.any(axis=1)
    if not used.any():
        return RawTable([], grid[:0, :0])
    if not used.all():
        grid, lengths = grid[used], None if lengths is None else lengths[used]
    keys = set() if options.transpose or options.no_header else set(map(name_key, wanted))
    first = _first_row(grid, keys, no_header=options.no_header)
    last = _last_row(grid, first, lengths, totals=not options.transpose)
    skipped = {"above the table": first, "of totals or notes below it": len(grid) - last}
    grid = grid[first:last]
    if lengths is not None:
        grid = _aligned(grid, lengths[first:last], options.no_header and not options.transpose)
    if not (used := grid.filled.any(axis=0)).all():
        grid = grid[:, used]
    if options.transpose:
        grid = grid.transposed()
    if options.no_header:
        names = [str(j + 1) for j in range(grid.at.shape[1])]
    else:
        names, extra = column_names(grid), _not_cases(grid, keys)
        skipped["of units or of the header again"] = int(extra.sum())
        grid = grid[1:][~extra] if extra.any() else grid[1:]
    parts = [f"{counted(n, 'row')} {where}" for where, n in skipped.items() if n]
    findings = [Finding("skipped-rows", f"Not read as cases: {'; '.join(parts)}.")] if parts else []
    return RawTable(names, grid, findings)


def column_names(grid: CellGrid) -> list[str]:
    """From the first row. Blank and repeated names are numbered as pandas numbers them."""
    names = [tidy(cell) or f"Unnamed: {j}" for j, cell in enumerate(grid[0].text())]
    taken = set(names)
    seen: Counter[str] = Counter()
    for j, name in enumerate(names if len(taken) < len(names) else ()):
        while seen[name] and names[j] in taken:
            names[j] = f"{name}.{seen[name]}"
            seen[name] += names[j] in taken
        taken.add(names[j])
        seen[name] += 1
    return names


def _reach(grid: CellGrid) -> Ints:
    """How far along each row its last filled cell is."""
    return np.asarray(grid.at.shape[1] - grid.filled[:, ::-1].argmax(axis=1))


def _first_row(grid: CellGrid, keys: set[str], *, no_header: bool) -> int:
    """The first row that spans the table, unless one without numbers names more that is wanted."""
    top = grid[:_TOP]
    counts, reach = top.filled.sum(axis=1), _reach(top)
    half = np.median(counts[len(counts) // 2 :]) / 2
    spanning = reach >= min(3, np.median(reach))
    plain = np.isnan(top.numbers).all(axis=1)
    full = counts + (reach == reach.max()) > half  # the cell above row names is often blank
    if no_header:  # the first case may lack most of its values
        full |= (reach == reach.max()) | ~plain
    wide = np.flatnonzero(spanning & full)
    worded = np.flatnonzero(spanning & plain) if keys else np.arange(0)
    worded = worded[worded >= wide[:1].sum() - _HEADER_ROWS][: 2 * _HEADER_ROWS]
    others = [i for i in worded if i not in wide[:1] and len(set(top[i].text())) > 0.8 * counts[i]]
    candidates = sorted([*wide[:1], *others]) or [0]
    if len(candidates) == 1:
        return int(candidates[0])
    matches = [len(keys.intersection(map(name_key, top[i].text()))) for i in candidates]
    if not any(matches):
        return int(wide[0]) if len(wide) else 0
    # Of two rows in a row that name as much, the upper is a cell merged down over both.
    best = int(np.argmax(matches))
    merged = matches[best] and matches[best + 1 : best + 2] == [matches[best]]
    return int(candidates[best + bool(merged and candidates[best + 1] == candidates[best] + 1)])


def _last_row(grid: CellGrid, first: int, lengths: Ints | None, *, totals: bool) -> int:
    last = len(grid)
    while last > first + 2:
        row = grid[last - 1]
        columns = np.flatnonzero(row.filled)
        word = tidy(row[columns[:1]].text()[0])
        alone = len(columns) == 1 and grid[first].filled.sum() > 1
        bare = lengths is not None and lengths[last - 1] == 1
        note = alone and np.isnan(row.numbers[columns[0]]) and (bare or " " in word)
        summary = _SUMMARY.fullmatch(word) and word not in grid[: last - 1, columns[0]].text()
        if not (note or (totals and summary)):
            break
        last -= 1
    return last


def _aligned(grid: CellGrid, lengths: Ints, no_header: bool) -> CellGrid:
    """Refuse a line with too many or too few cells: its values would be in the wrong columns."""
    reach = _reach(grid)
    one_more = len(grid) > 1 and (lengths[1:] == lengths[0] + 1).all()
    if one_more and not no_header and np.mean(reach[1:] > lengths[0]) > 0.5:
        row_names = grid[1:, 0].text()
        if len(set(row_names)) == len(row_names):  # R writes no header above these
            at, numbers = grid.at.copy(), grid.numbers.copy()
            at[0], numbers[0] = np.roll(at[0], 1), np.roll(numbers[0], 1)
            return replace(grid, at=at, numbers=numbers)
    wrong = (reach > lengths[0]) | (lengths < reach[0])
    if wrong.any():
        i = int(wrong.argmax())
        start = " ".join(grid[i, :3].text()).strip()[:40]
        raise InputError(
            f"The line that starts {start!r} has {lengths[i]} cells, but the first line of the "
            f"table has {lengths[0]}. Give each line one cell per column, and put quotation marks "
            "around any cell that holds the separator; or name the separator with --separator."
        )
    return grid


def _not_cases(grid: CellGrid, keys: set[str]) -> Bools:
    """For each row below the header, whether it repeats the header or is a first row of units."""
    body, header = grid[1:], grid[0].text()
    worded = np.isnan(body.numbers) & body.filled
    extra = np.zeros(len(body), dtype=bool)
    for i in np.flatnonzero((worded | ~grid[0].filled).all(axis=1)):
        extra[i] = body[i, :1].text() == header[:1] and body[i].text() == header
    if len(body) > 2 and np.isnan(body.numbers[0]).all():
        numeric = np.mean(~np.isnan(body.numbers[1:_TOP]), axis=0) > 0.5
        words = [tidy(cell).casefold() for cell in body[0, worded[0] & numeric].text()]
        units = [
            word for word in words if word not in MISSING and not re.match(r"[<>−-]?[\d,]", word)
        ]
        shared = (
            body[0, [j]].text()[0] in body[1:, j].text()
            for j in np.flatnonzero(worded[0] & ~numeric)
        )
        turned = name_key(body[0, :1].text()[0]) in keys  # labels, with the features in rows
        extra[0] |= bool(units) and not turned and not any(shared)
    return extra
