"""The one step that gives each column its role, from its values first and its name second."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import ColumnRole, Rows
from fewcase.core.design import Grouping
from fewcase.core.keywords import flag
from fewcase.core.result import Finding
from fewcase.core.views import View
from fewcase.core.wording import as_option, listed
from fewcase.inputs.roles import timing
from fewcase.inputs.roles.gaps import uneven_gaps
from fewcase.inputs.roles.groups import independent_rows
from fewcase.inputs.roles.related import with_groups_whole
from fewcase.inputs.roles.restated import check_restated
from fewcase.inputs.roles.shared import shared_values
from fewcase.inputs.roles.sheet import Sheet
from fewcase.inputs.roles.sites import with_sites

CODES = {
    "subject": "grouped-rows",
    "group": "grouped-rows",
    "site": "site-column",
    "date": "date-column",
    "id": "id-column",
    "metadata": "metadata-column",
    "constant": "constant-column",
    "follow-up time": "follow-up-column",
    "uneven gaps": "missing-by-class",
}
"""For each role that is given unasked, the code of its finding."""


def with_roles(
    rows: Rows, confounds: Sequence[str] = (), files: str | None = None
) -> tuple[Rows, View]:
    """The rows with their groups, sites and `columns`; and the features that are left.

    Every test sees every column, also those of --ignore and --labels; only --keep exempts one. Of
    several roles for a column, the first stands. `files` is a column of scans or recordings, and
    then the table's own columns are not features.
    """
    labels = rows.labels
    assert labels is not None
    sheet = Sheet.of(replace(rows, reserved=[*rows.reserved, *confounds]), files is None)
    shared = shared_values(sheet, rows, files)
    rows = with_sites(with_groups_whole(rows, shared), shared, confounds)
    counted, roles = independent_rows(rows), list(rows.columns)
    _add(roles, _given(rows, confounds, files))
    _add(roles, chain(timing.dates(sheet, rows), _without_labels(sheet)))
    _add(roles, chain(timing.serial_numbers(sheet), timing.follow_up(sheet, rows)))
    _add(roles, _unused(sheet, rows, files))
    if not rows.options.keep_gaps:
        _add(roles, _uneven(sheet, _features(sheet, roles), counted))
    features = _features(sheet, roles)
    check_restated(sheet, features & sheet.free, labels, counted)
    rows = rows.noting(*_findings(roles), *timing.drift(sheet, rows, counted))
    return replace(rows, columns=roles), sheet.view.columns(np.flatnonzero(features))


def with_subjects_found(rows: Rows, files: str | None = None) -> Rows:
    """Only the groups, however few, for cases whose features are settled, such as a cohort's."""
    shared = shared_values(Sheet.of(rows, files is None), rows, files)
    found = with_groups_whole(rows, shared, fewest=0)
    return found.noting(*_findings(found.columns))


def _add(roles: list[ColumnRole], found: Iterable[ColumnRole]) -> None:
    settled = {role.name for role in roles if not role.feature}
    for role in found:
        if role.name not in settled:
            roles.append(role)
            settled.add(role.name)


def _features(sheet: Sheet, roles: Iterable[ColumnRole]) -> Bools:
    return sheet.offered & ~sheet.named(role.name for role in roles if not role.feature)


def _given(rows: Rows, confounds: Sequence[str], files: str | None) -> Iterator[ColumnRole]:
    for option in ("label", "subject", "hold_out", "block"):
        if (name := getattr(rows.options, option)) is not None:
            yield ColumnRole(
                str(name), option.replace("_", "-"), f"Named in {flag(option)}.", asked=True
            )
    yield from (
        ColumnRole(name, "confound", "Named in --confounds.", asked=True) for name in confounds
    )
    if files is not None and files in rows.table:
        yield ColumnRole(files, "files", "The features come from these files.")
    if rows.options.id is not None:
        yield ColumnRole(
            rows.options.id, "id", "Named in --id, or shared with --labels.", asked=True
        )


def _without_labels(sheet: Sheet) -> Iterator[ColumnRole]:
    open_ = sheet.offered & sheet.free
    reason = "Left out as a record of how the features were extracted."
    yield from sheet.roles(open_ & sheet.hinted("metadata"), "metadata", reason)
    yield from sheet.roles(open_ & sheet.ids, "id", "Left out as IDs or row numbers.")
    for _, name, _ in sheet.each(sheet.offered & (sheet.levels < 2)):
        yield ColumnRole(name, "constant", "Left out as empty or constant.")


def _uneven(sheet: Sheet, features: Bools, counted: Ints) -> Iterator[ColumnRole]:
    missing, uneven = np.isnan(sheet.view.values)[counted] & sheet.free, features.copy()
    uneven[features] = uneven_gaps(missing[:, features], sheet.labels[counted])
    reason = "Left out as missing far more often in one class, which would give it away."
    for _, name, _ in sheet.each(uneven):
        yield ColumnRole(name, "uneven gaps", reason, "--keep-gaps")


def _unused(sheet: Sheet, rows: Rows, files: str | None) -> Iterator[ColumnRole]:
    if rows.subjects is not None and files:  # the reader of recordings may have found them
        for _, name, column in sheet.each(sheet.hinted("subject")):
            if np.array_equal(Grouping.of(column).ids, Grouping.of(rows.subjects).ids):
                yield ColumnRole(name, "subject", "Named in the table as the subject.", asked=True)
    for name in rows.options.ignore:
        yield ColumnRole(name, "ignored", "Named in --ignore.", asked=True)
    reason = f"It stands beside the {'files' if files else 'labels'}, not among the features."
    yield from sheet.roles(~sheet.offered & sheet.free, "ignored", reason)


def unasked(roles: Iterable[ColumnRole]) -> Iterator[tuple[str, Finding]]:
    """The roles that no option gave, with one finding for all the columns that share a reason."""
    alike: dict[tuple[str, str], list[ColumnRole]] = {}
    for each in roles:
        if each.role in CODES and not each.asked:
            alike.setdefault((each.role, each.reason), []).append(each)
    for (role, reason), some in alike.items():
        names, option = [each.name for each in some], some[0].option
        if option == f"--keep {as_option(names[:1])}":
            option = f"--keep {as_option(names)}"
        total = f" ({len(names):,} columns)" if len(names) > 8 else ""
        override = f" To override this, add {option}." if option else ""
        message = f"{listed(names)}{total}: {reason[0].lower()}{reason[1:]}{override}"
        yield role, Finding(CODES[role], message)


def _findings(roles: Iterable[ColumnRole]) -> list[Finding]:
    return [finding for _, finding in unasked(roles)]
