"""Rows that belong together, such as a subject's, a family's or a pair's, are kept whole."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewcase.core.cases import ColumnRole, Rows
from fewcase.core.design import FEWEST_SUBJECTS, Grouping
from fewcase.core.errors import InputError
from fewcase.core.wording import counted, plural
from fewcase.inputs.roles.evidence import agreement, fewest_per_class
from fewcase.inputs.roles.groups import evenly_sized, joined
from fewcase.inputs.roles.shared import FEWEST_CODES, FEWEST_VALUES, SMALL, Shared
from fewcase.inputs.tables.words import site_words


class _Bar(NamedTuple):
    """The agreement in class, or the likeness in features, that makes a group; and its p-value."""

    agreement: float
    likeness: float
    p: float


# The more a column looks like a measurement, which repeats by chance, the more evidence it takes.
_CODES = _Bar(0.3, 0.03, 1e-3)
_PARTS_OF_IDS = _Bar(0.7, 0.03, 1e-3)
_WORDS = _Bar(0.7, 0.2, 1e-3)
_WHOLE_NUMBERS = _Bar(0.7, 0.3, 1e-6)
_MEASUREMENTS = _Bar(0.9, 0.8, 1e-6)
_CODE = re.compile(r"[^\W\d_]+[-_ ]?\d+[\w-]*|\d+[-_][\w-]+|\d+[a-z]?", re.IGNORECASE)
_NESTED = 0.8


def with_groups_whole(rows: Rows, shared: Sequence[Shared], fewest: int = FEWEST_SUBJECTS) -> Rows:
    """The groups become the subjects; or, if the user named subjects, what folds hold out."""
    if rows.options.independent:
        return rows
    given = Grouping.of(np.arange(len(rows.table)) if rows.subjects is None else rows.subjects)
    whole, last, roles = given, None, {}
    # Once some are found, the rest are tried on one row of each: families among the subjects.
    for each in sorted((each for each in shared if not _held(each, rows)), key=_likeliest):
        if whole.repeats:
            each = replace(each, counted=np.unique(whole.ids, return_index=True)[1])
            if joined(whole, each.groups).count < min(whole.count, each.known.nunique()) * _NESTED:
                continue  # they cross, as subjects and visits do
        if why := _why_a_group(each):
            whole, last = joined(whole, each.groups), each
            roles[each.part.column] = _role(each, why)
    if last is None:
        return rows
    noun = _noun(last)
    if fewest_per_class(whole.ids, last.sheet.labels) < fewest:
        raise InputError(
            f"{last.where} shows that the rows come from {counted(whole.count, noun)}, and each "
            f"class needs at least {fewest}. Collect more; or, for a result that holds "
            f"only for these {plural(noun)}, add --independent."
        )
    numbers = np.array([f"{noun} {k + 1}" for k in whole.ids], dtype=object)
    rows = replace(rows, columns=[*rows.columns, *roles.values()])
    if rows.hold_out is None and rows.subjects is not None and (given.repeats or noun != "subject"):
        # By number, since a report shows the names of hold-out groups.
        return replace(rows, hold_out=numbers, nouns={**rows.nouns, "hold-out group": noun})
    named = last.known.notna().to_numpy() & (whole.count == last.groups.count)
    words = np.where(named, site_words(last.cells), numbers)
    return replace(rows, subjects=words, nouns={**rows.nouns, "subject": noun})


def _likeliest(shared: Shared) -> tuple[bool, bool, int]:
    """Named subjects, then columns before parts of IDs, then fine before coarse."""
    return shared.hint.kind != "subject", shared.inside, -shared.groups.count


def _held(shared: Shared, rows: Rows) -> bool:
    """Whether --block or --hold-out already keeps these groups whole and counts them as one."""
    groups = shared.groups
    if rows.blocks is not None and groups.fix(pd.factorize(rows.blocks)[0]):
        return True
    held = None if rows.hold_out is None else Grouping.of(rows.hold_out)
    return held is not None and groups.within(held) and held.within(groups)


def _why_a_group(shared: Shared) -> str | None:
    """The evidence that these rows belong together, if there is enough."""
    if not len(shared.units) or shared.seen.count in (1, len(shared.units)):
        return None
    if _named_as_groups(shared):
        return "as the name says"
    if (bar := _bar(shared)) is None:
        return None
    if shared.hint.kind != "date" and _share_a_class(shared, bar):
        return "since they tend to share a class"
    # Large sets inside IDs are alike because they are sites, unless a design made them all equal.
    small = shared.size < SMALL
    may_be = small or not shared.inside or evenly_sized(shared.seen)
    if may_be and shared.likeness.beyond(bar.likeness, bar.p):
        return "since they resemble each other"
    return "since they come in small sets" if small and _by_design(shared) else None


def _named_as_groups(shared: Shared) -> bool:
    kind, count = shared.hint.kind, shared.seen.count
    if kind == "subject":
        numbered = all(re.search(r"\d", word) for word in shared.words)
        return numbered if shared.inside else bool(shared.sheet.ids[shared.place])
    if kind not in ("group", "site") or shared.is_fractional or count < FEWEST_CODES:
        return False
    if kind == "site":
        return shared.size < 2
    # `household` may hold its size, and `family` that of a plant.
    many = count >= max(2 * FEWEST_CODES, shared.size)
    return shared.hint.numbered or many or not np.ptp(shared.seen.sizes)


def _bar(shared: Shared) -> _Bar | None:
    """How much evidence it takes, or None if none would do."""
    seen, n = shared.seen, len(shared.units)
    if seen.count < FEWEST_CODES or shared.hint.kind in ("site", "trait"):
        return None
    if shared.is_number:
        spread = seen.count >= FEWEST_VALUES and seen.sizes.max() <= n * min(1 / 4, 5 / seen.count)
        spread &= fewest_per_class(seen.ids, shared.labels) > FEWEST_SUBJECTS
        bar, fewest = (_MEASUREMENTS, n / 2) if shared.is_measured else (_WHOLE_NUMBERS, n / 4)
        return bar if spread and seen.repeats >= fewest else None
    if shared.inside:
        # Large sets that end in a word, as 01_AD does, are sites and classes.
        numbered = all(re.search(r"\d[^\W_]*$", word) for word in shared.words)
        return _PARTS_OF_IDS if numbered or shared.size < SMALL else None
    if shared.hint.numbered or all(map(_CODE.fullmatch, shared.words)):
        return _CODES
    # A few large sets of words are categories, such as occupations.
    return _WORDS if evenly_sized(seen) or seen.count >= max(FEWEST_VALUES, shared.size) else None


def _share_a_class(shared: Shared, bar: _Bar) -> bool:
    """A marker's values do too, but they are not all equally common, nor counted down a file."""
    seen, order = shared.seen, None if shared.leading else shared.order
    numbered = order is not None and set(np.diff(order).tolist()) == {0, 1}
    numbered &= not shared.inside and shared.hint.kind != "measure"
    designed = numbered or (evenly_sized(seen) and (shared.size < SMALL or not shared.inside))
    if designed and agreement(seen.ids, shared.labels).beyond(0.7, 1e-5):
        return True
    return agreement(seen.ids, shared.labels, order).beyond(bar.agreement, bar.p)


def _by_design(shared: Shared) -> bool:
    """Whether IDs number each group's rows, or the groups are matched sets of several classes."""
    if shared.inside:
        return shared.numbered
    row_numbers = shared.sheet.ids[shared.place] and not shared.hint.kind
    if row_numbers and shared.words[0].isdecimal():  # a count that starts again in each class
        return False
    mixed = not shared.seen.uniform(shared.labels).any()
    return mixed and evenly_sized(shared.seen) and not shared.is_measured


def _noun(shared: Shared) -> str:
    return shared.hint.noun or ("subject" if shared.numbered else "group")


def _role(shared: Shared, why: str) -> ColumnRole:
    noun, what = _noun(shared), "a part of their IDs" if shared.inside else "a value"
    # A birth weight gives subjects away too, and once they are whole it is a fair feature.
    return ColumnRole(
        shared.part.column,
        "subject" if noun == "subject" else "group",
        f"Rows that share {what} belong together, {why}. "
        f"Each of the {counted(shared.groups.count, noun)} was kept whole.",
        "--independent",
        feature=shared.is_measured,
    )
