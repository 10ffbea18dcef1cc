"""A case entered twice must not be trained on and then tested."""

from dataclasses import replace
from hashlib import sha1

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.cases import Cases
from fewcase.core.design import Grouping
from fewcase.core.result import Finding
from fewcase.core.views import View
from fewcase.inputs.roles.groups import class_numbers

# Each is how many more rows like this one chance would bring.
_IMPOSSIBLE, _UNLIKELY, _UNCOMMON = 1e-4, 0.1, 3.0
_CELLS_AT_ONCE = 1_000_000


def same_rows(values: Floats) -> Grouping:
    digests: list[bytes] = []
    for batch in np.array_split(values, 1 + values.size // _CELLS_AT_ONCE):
        # Adding zero turns -0 into 0, and `where` gives every NaN the same bits.
        rows = np.where(np.isnan(batch), np.nan, batch + 0.0)
        digests += [sha1(row.tobytes(), usedforsecurity=False).digest() for row in rows]
    return Grouping.of(digests)


def with_copies_together(cases: Cases) -> Cases:
    """Tie rows that are identical, unless so few values are possible that chance explains it."""
    same, rows = same_rows(cases.view.values), cases.rows
    if not same.repeats:
        return cases
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    copied = _copied(cases.view, same)
    keys = np.where(copied, same.ids, np.nan)
    if rows.ids is not None and (ids := Grouping.of(rows.ids)).fix(same.ids):
        keys = np.where(copied, same.ids, same.count + ids.ids)  # the same ID too is not chance
    copies = Grouping.of(keys)
    copied = copies.sizes[copies.ids] > 1
    known = _known_groups(cases)
    links = coo_array((np.ones(len(copied)), (known.ids, known.count + copies.ids)))
    links.resize(links.shape[1], links.shape[1])
    count, component = connected_components(links, directed=False)
    if count == known.count:
        return cases
    clash = "" if copies.fix(class_numbers(rows)) else " Some of them differ in their label."
    message = (
        f"{copied.sum():,} rows have the same features as another row. Each such set was kept in "
        f"one fold and counted once.{clash}"
    )
    rows = rows.noting(Finding("identical-rows", message))
    return replace(cases, rows=rows, together=component[known.ids])


def _known_groups(cases: Cases) -> Grouping:
    """What is counted as one already, and must remain so."""
    rows = cases.rows
    for given in (cases.together, rows.subjects, rows.blocks):
        if given is not None:
            return Grouping.of(given)
    if rows.hold_out is not None and Grouping.of(rows.hold_out).fix(class_numbers(rows)):
        return Grouping.of(rows.hold_out)
    return Grouping("group", np.arange(len(rows.table)))


def _copied(features: View, same: Grouping) -> Bools:
    n, size = len(same.ids), same.sizes[same.ids]
    expected = _expected_twins(features, size)
    repeated = size > 1
    chances = -np.expm1(-expected)
    excess = repeated.sum() - chances.sum()
    # Far more repeats than chance allows mean that rows were copied wholesale.
    wholesale = excess > max(n / 5, 4 * np.sqrt(np.sum(chances * (1 - chances))))
    # Coarse features that go together, such as symptoms, make a few patterns very common.
    lump = size > max(4, n / 20)
    limit = np.where(lump, _IMPOSSIBLE, _UNCOMMON if wholesale else _UNLIKELY)
    return np.asarray(repeated & (expected < limit))


def _expected_twins(features: View, size: Ints) -> Floats:
    """For each row, how many others would match it if the columns were shuffled separately."""
    n = len(size)
    expected = np.full(n, n - 1.0)
    for j, column in enumerate(features.values.T):
        levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        # A value seen nowhere else is as likely as the column's resolution allows.
        least = 1 / len(levels)
        numbers = levels[~np.isnan(levels)]
        if j not in features.levels and len(numbers) > 1:
            least = min(least, np.diff(numbers).min() / np.ptp(numbers))
        expected *= np.maximum((counts[level] - size) / np.maximum(n - size, 1), least)
        if expected[size > 1].max() < _IMPOSSIBLE:
            break
    return expected
