"""Values that rows share, in a column or inside their IDs.

Many small sets of rows (subjects, families, pairs) are groups, and a few large ones are sites.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import Part, Rows
from fewcase.core.design import Grouping
from fewcase.inputs.roles import evidence
from fewcase.inputs.roles.names import Hint, hint_in
from fewcase.inputs.roles.sheet import Sheet, at_the_edges
from fewcase.inputs.tables.words import name_parts

FEWEST_CODES, FEWEST_VALUES = 5, 8
"""The fewest groups that words, and that bare numbers, can show."""
SMALL = 6
"""A site has at least this many rows."""
_MOST_SPLIT, _MOST_ROWS = 3, 4000


@dataclass(frozen=True)
class Shared:
    """One way in which rows share values."""

    sheet: Sheet
    part: Part
    cells: pd.Series
    hint: Hint
    counted: Ints
    """The rows that count as evidence: one for each subject, and no copies."""
    place: int
    """Of the column in the sheet."""
    leading: bool = False
    """Whether it is the start of the IDs."""
    numbered: bool = False
    """Whether the same few endings follow it, as visits follow subjects."""

    @property
    def inside(self) -> bool:
        return self.part.pattern is not None

    @property
    def where(self) -> str:
        return f"{'A part of the IDs in' if self.inside else 'Column'} {self.part.column!r}"

    @cached_property
    def known(self) -> pd.Series:
        """The cells, but for those that tie nothing: a family 0, or AML among ALL_7 and ALL_9."""
        sizes = self.cells.value_counts()
        if self.inside:
            bare = sizes.index[~sizes.index.str.contains(r"\d")]
            return self.cells.mask(self.cells.isin(bare) & (len(bare) < len(sizes) / 2))
        stands_out = len(sizes) >= FEWEST_VALUES and sizes.iloc[0] > 5 * sizes.iloc[1]
        if stands_out and not self.is_number:
            return self.cells.mask(self.cells == sizes.index[0])
        return self.cells

    @cached_property
    def groups(self) -> Grouping:
        return Grouping.of(self.known)

    @cached_property
    def units(self) -> Ints:
        """The counted rows that have a value."""
        return np.asarray(self.counted[self.known.notna().to_numpy()[self.counted]])

    @cached_property
    def seen(self) -> Grouping:
        """The groups of those rows."""
        return Grouping.of(self.groups.ids[self.units])

    @cached_property
    def words(self) -> list[str]:
        return [str(cell) for cell in self.cells.dropna().unique()[:200]]

    @property
    def is_number(self) -> bool:
        """Whether it may be a measurement, for all that its name says."""
        return not (self.sheet.text[self.place] or self.hint.numbered)

    @property
    def is_fractional(self) -> bool:
        return not (self.sheet.text[self.place] or self.sheet.whole[self.place])

    @property
    def is_measured(self) -> bool:
        return self.is_fractional or (self.is_number and self.hint.kind == "measure")

    @property
    def size(self) -> float:
        """Of the set that a typical row is in."""
        return float(self.seen.sizes[self.seen.ids].mean())

    @property
    def labels(self) -> Ints:
        return self.sheet.labels[self.units]

    @cached_property
    def order(self) -> Floats | None:
        """Of numbers, and of parts of IDs, which are often given out by site or by class."""
        if self.inside:
            padded = self.cells.iloc[self.units].str.zfill(12)
            return np.asarray(pd.factorize(padded, sort=True)[0], dtype=float)
        text = self.sheet.text[self.place]
        return None if text else np.asarray(self.sheet.view.values[self.units, self.place])

    @cached_property
    def likeness(self) -> evidence.Excess:
        ids, most = self.seen.ids, max(2, _MOST_ROWS // self.seen.count)
        some = np.arange(len(ids))
        if len(ids) > _MOST_ROWS:
            some = some[(ids < _MOST_ROWS / 2) & (pd.Series(ids).groupby(ids).cumcount() < most)]
        others = self.sheet.ranks[self.units[some]][:, self.sheet.measured != self.place]
        order = None if self.hint.noun or self.order is None else self.order[some]
        return evidence.likeness(others, ids[some], self.labels[some], order)


def shared_values(sheet: Sheet, rows: Rows, files: str | None) -> list[Shared]:
    """Every way worth testing. The column of `files` may repeat, since a file holds many cases."""
    n, units = len(sheet.labels), _units(sheet, rows)
    repeats = sheet.free & (sheet.levels > 1) & (sheet.levels < sheet.known) & ~sheet.named([files])
    named = sheet.hinted("subject", "group", "site", "place", "id")
    numbers = (sheet.levels >= FEWEST_VALUES) & (sheet.levels <= 0.75 * n) & ~sheet.text
    chosen = at_the_edges(repeats & numbers) | at_the_edges(repeats & sheet.text) | repeats & named
    found = []
    for j, name, _ in sheet.each(chosen):
        cells, hint = rows.table[name], sheet.hints[j]
        hint = Hint("date") if name in rows.remarks.get("date-column", ()) else hint
        if sheet.text[j] and not hint.noun and (said := hint_in(cells.dropna().unique())).noun:
            hint = said
        if hint.noun == "run" and (files or rows.subjects is not None):
            continue  # a part of one subject's session
        found.append(Shared(sheet, Part(name), cells, hint, units, j))
    holding = sheet.ids | sheet.named([files, rows.options.id, rows.options.subject])
    holding &= sheet.free & sheet.text & (sheet.levels > min(len(units), n / SMALL) / 2)
    for j, name, _ in list(sheet.each(holding))[:_MOST_SPLIT]:
        found += _inside(sheet, rows.table[name], units, j)
    return found


def _units(sheet: Sheet, rows: Rows) -> Ints:
    if rows.subjects is not None:
        return np.flatnonzero(~pd.Series(rows.subjects).duplicated())
    # Copies share every value, and are dealt with on their own.
    codes = (sheet.text | ~sheet.hinted("")) & (sheet.levels < sheet.known)
    columns = [*sheet.measured, *np.flatnonzero(at_the_edges(codes))]
    copies = pd.Series([row.tobytes() for row in sheet.view.values[:, columns]]).duplicated()
    return np.flatnonzero(~copies) if len(sheet.measured) else np.arange(len(sheet.labels))


def _inside(sheet: Sheet, names: pd.Series, units: Ints, place: int) -> Iterator[Shared]:
    """Each part of the names that leaves some alike, as S01 is a part of phon_R01_S01_1."""
    distinct = pd.Series(names.dropna().unique())
    sample = distinct.sample(min(len(distinct), _MOST_ROWS), random_state=0)
    tried = {Grouping.of(sample).ids.tobytes()}
    for pattern, leading in _patterns(sample.iloc[:200]):
        stems = name_parts(sample, pattern)
        sets = Grouping.of(stems).ids.tobytes()
        if sets in tried or stems.nunique() < 2 or stems.isna().mean() > 0.5:
            continue
        tried.add(sets)
        pairs = zip(sample, stems.fillna(""), strict=True)
        endings = {name.replace(stem, "", 1) for name, stem in pairs}
        # 01-001 leaves room for hundreds, so it numbers a site's cases and not a subject's visits.
        numbered = len(endings) <= len(sample) / 2 and not re.search(r"\d{3}", min(endings))
        cells, hint = name_parts(names, pattern), hint_in(stems.dropna().unique())
        part = Part(str(names.name), pattern)
        yield Shared(sheet, part, cells, hint, units, place, leading, leading and numbered)


def _patterns(sample: pd.Series) -> Iterator[tuple[str, bool]]:
    """Regular expressions for parts of such names, and whether each takes their start."""
    if signs := "".join(sign for sign in "-_./ " if sample.str.contains(sign, regex=False).any()):
        field, sign = f"[^{signs}]*", f"[{signs}]"
        fields = sample.str.split(sign, expand=True, regex=True)
        same = int((fields.nunique(dropna=False) > 1).argmax())
        start = f"^(?:{field}{sign}){{{same}}}"
        for k in range(min(6, fields.shape[1] - same)):
            yield f"{start}({field}(?:{sign}{field}){{0,{k}}})", True
        yield f"{start}(.+){sign}|(.+)", True
        for k in range(same + 1, min(same + 6, fields.shape[1])):
            yield f"^(?:{field}{sign}){{{k}}}({field})", False
    # In random codes such as A0FJ and A1G3, where the digits end means nothing.
    shapes = sample.str.replace(r"[^\W\d_]+", "a", regex=True).str.replace(r"\d+", "0", regex=True)
    regular = bool(shapes.value_counts(normalize=True).iloc[0] > 0.9)
    yield r"^(\D*\d+)", regular
    yield r"^([^\W\d_]+)\d", regular
    yield r"(\d+)", False
    # In 1001, 1002, 2001 the count starts again long before its digits run out.
    for digits in (1, 2, 3, 4):
        ends = sample.str.extract(rf"\d(\d{{{digits}}})$", expand=False)
        if ends.notna().all() and ends.astype(int).max() < 0.6 * 10**digits:
            yield rf"^(.+)\d{{{digits}}}$", True
