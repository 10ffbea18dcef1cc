"""When a case was recruited or last seen, which often goes with the class but is no feature."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import ColumnRole, Rows
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import as_option, listed
from fewcase.inputs.roles.evidence import association, likeness
from fewcase.inputs.roles.groups import CHANCE
from fewcase.inputs.roles.names import names_status
from fewcase.inputs.roles.sheet import Sheet, at_the_edges

_YEARS = (1950, 2050)
_DIGITS = {"%Y%m": 6, "%Y%m%d": 8, "%d%m%Y": 8, "%m%d%Y": 8, "%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14}
_DAYS = (38_000, 47_500)  # as spreadsheets count them, from 2004 to 2030
_SECONDS = (9.4e8, 2.2e9)  # since 1970, from 2000 to 2040
_FEWEST = 12
_LONE = 3
_WIDE_MARGIN = 4  # typical steps between neighbouring values
_LARGE_STEP = 300
_SORTED = 0.1
_NEIGHBOURS = 3


def dates(sheet: Sheet, rows: Rows) -> Iterator[ColumnRole]:
    """Dates in words or digits, years, and whatever is named as the order of recruitment."""
    values, named = sheet.view.values, sheet.hinted("date")
    found = sheet.named(rows.remarks.get("date-column", ())) | named & (sheet.levels > 2)
    large = ~sheet.text & (sheet.levels > 1) & (np.fmin.reduce(values) >= _YEARS[0])
    # With few rows, one of many measurements would look like years by chance.
    tried = at_the_edges(large) & ((sheet.known >= _FEWEST) | (large.sum() <= _LONE))
    for j, _, column in sheet.each(tried & ~sheet.hinted("measure")):
        found[j] |= _are_dates(column[~np.isnan(column)], sheet.whole[j])
    reason = "Left out as dates or the order of recruitment, which often go with the class."
    yield from sheet.roles(found & sheet.free & sheet.offered, "date", reason)


def _are_dates(numbers: Floats, whole: bool) -> bool:
    low, high = numbers.min(), numbers.max()
    if high <= _YEARS[1]:
        return True
    if len(numbers) < _FEWEST or not whole:
        return False
    if _DAYS[0] < low and high < _DAYS[1]:
        return len(numbers) >= 2 * _FEWEST
    if any(_SECONDS[0] < low / unit and high / unit < _SECONDS[1] for unit in (1, 1000)):
        return bool(high < 1.3 * low)
    cells = pd.Series(numbers[:200]).map("{:.0f}".format)
    return any(
        pd.to_datetime(cells.str.zfill(digits), format=form, errors="coerce")
        .dt.year.between(*_YEARS)
        .all()
        for form, digits in _DIGITS.items()
        if 10 ** (digits - 2) <= low and high < 10**digits
    )


def serial_numbers(sheet: Sheet) -> Iterator[ColumnRole]:
    """Whole numbers that never repeat and that follow the class, as IDs with gaps do.

    A marker's values thin out between the classes and at their ends. Serial numbers run straight
    on from one class into the next, or lie evenly within each.
    """
    found = sheet.whole & ~sheet.ids & (sheet.levels >= max(_FEWEST, 0.95 * len(sheet.labels)))
    if found.sum() > _LONE:  # they are counts, but for any that the file is sorted by
        found[found] = np.ptp(np.sign(np.diff(sheet.view.values[:, found], axis=0)), axis=0) == 0
    found &= sheet.free & sheet.offered & ~sheet.hinted("measure")
    for j, _, column in sheet.each(found):
        found[j] = _is_serial(column[~np.isnan(column)], sheet.labels[~np.isnan(column)])
    reason = "Left out as serial numbers: they never repeat, and they follow the class."
    yield from sheet.roles(found, "id", reason)


def _is_serial(column: Floats, labels: Ints) -> bool:
    order = np.argsort(column)
    changes, steps = np.diff(labels[order]) != 0, np.diff(column[order])
    apart, rising = changes.sum() <= labels.max(), np.ptp(np.sign(np.diff(column))) == 0
    ranks = np.mean(steps == 1) > 0.9 and not (apart and rising)
    if ranks or association(_quarters(column), labels).p > CHANCE:
        return False
    runs_on = apart and steps[changes].max() < _WIDE_MARGIN * steps[~changes].mean()
    overall, by_class = _evenness(column, labels)
    doubt = 4 * (np.median(steps) > _LARGE_STEP)  # large counts are distinct as a matter of course
    enough = 1 - 3 * rising if runs_on else 6 - 2 * rising
    return bool(overall > enough + doubt or (apart and by_class > 7 + doubt))


def _quarters(column: Floats) -> Ints:
    return np.searchsorted(np.nanquantile(column, [0.25, 0.5, 0.75]), column)


def _evenness(values: Floats, classes: Ints) -> tuple[float, float]:
    """The log odds that values are uniform, overall or in each class, and not normal in each."""
    parts = [values[classes == k] for k in np.unique(classes)]
    if min(map(len, parts)) < 3:
        return -np.inf, -np.inf
    densities = [
        len(x) / x.std() * np.exp(-(((values - x.mean()) / x.std()) ** 2) / 2) for x in parts
    ]
    normal = np.log(np.sum(densities, axis=0) / np.sqrt(2 * np.pi)).sum()
    overall, by_class = (
        sum(len(x) * np.log(len(x) / np.ptp(x)) for x in some) for some in ([values], parts)
    )
    return float(overall - normal), float(by_class - normal)


def follow_up(sheet: Sheet, rows: Rows) -> Iterator[ColumnRole]:
    """Follow-up ends at the event, so its length gives a status away."""
    assert rows.labels is not None
    status = names_status([str(rows.options.label), *set(rows.labels)])
    times = ~sheet.text & sheet.free & (sheet.levels > 5) & (np.fmin.reduce(sheet.view.values) >= 0)
    found = times & sheet.hinted("follow-up", "time") & status
    for j, name, column in sheet.each(times & sheet.hinted("time") & ~found):
        bare = name.lower() == "time" and sheet.labels.max() == 1  # the label may be a status too
        found[j] = bare and association(_quarters(column), sheet.labels).p < CHANCE / 10
    if telling := [name for _, name, _ in sheet.each(found & sheet.offered)]:
        raise InputError(
            f"{listed(telling)} looks like follow-up time. That ends at the event, so it would "
            f"give {rows.options.label!r} away, and it is not known when a prediction is needed. "
            f"Add --ignore {as_option(telling)}; or, if it is known beforehand, "
            f"--keep {as_option(telling)}."
        )
    reason = "Not used, so a case that was followed only briefly counts as one with no event."
    for _, name, _ in sheet.each(found):
        yield ColumnRole(name, "follow-up time", reason)
    reason = "Left out as follow-up time, which is not known when a prediction is needed."
    named = times & sheet.hinted("follow-up")
    yield from sheet.roles(named & sheet.offered, "follow-up time", reason)


def drift(sheet: Sheet, rows: Rows, units: Ints) -> Iterator[Finding]:
    """Neighbouring rows that are alike within a class, in a file that is sorted by class."""
    if rows.hold_out is not None or rows.sites is not None:
        return
    labels = sheet.labels[units]
    in_class = np.diff(labels) == 0
    if len(units) < _FEWEST or np.sum(~in_class) > max(labels.max(), _SORTED * len(units)):
        return
    ranks = sheet.ranks[units]
    steps = np.diff(ranks, axis=0)[in_class]
    one_way = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    if (one_way & steps.any(axis=0)).any():  # the file is sorted by that feature too
        return
    if likeness(ranks, np.arange(len(units)) // _NEIGHBOURS, labels).beyond(0.03, CHANCE / 10):
        yield Finding(
            "drift",
            "The file is sorted by class, and neighbouring rows are alike within a class too. If "
            "the cases were measured in this order, drift may explain the score: only classes "
            "measured in mixed order can rule that out. If neighbours share a subject or a batch, "
            "add a column that says so.",
        )
