"""Identical rows, and whether they are copies or agree by chance, as a few coarse features do."""

from hashlib import sha1

import numpy as np
from scipy.special import pdtr

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.design import Grouping
from fewcase.core.views import View
from fewcase.inputs.roles.neighbours import some

_CELLS_AT_ONCE, _CELLS_COMPARED, _FEWEST_JUDGED, _SAMPLED_ROWS = 1_000_000, 20_000_000, 9, 2000
_IMPOSSIBLE, _UNCOMMON = 1e-4, 3.0
"""Each is how many twins chance would give a row."""


def same_rows(values: Floats) -> Grouping:
    digests: list[bytes] = []
    for batch in np.array_split(values, 1 + values.size // _CELLS_AT_ONCE):
        # Adding zero turns -0 into 0, and `where` gives every NaN the same bits.
        rows = np.where(np.isnan(batch), np.nan, batch + 0.0)
        digests += [sha1(row.tobytes(), usedforsecurity=False).digest() for row in rows]
    return Grouping.of(digests)


def copied_sets(view: View, same: Grouping) -> Bools:
    """For each set of identical rows, whether chance fails to explain it."""
    n, sizes, rng = len(same.ids), same.sizes, np.random.default_rng(0)
    copied, repeated = np.zeros(same.count, dtype=bool), np.flatnonzero(sizes > 1)
    if not len(repeated):
        return copied
    most = max(_FEWEST_JUDGED, _CELLS_COMPARED // view.values.size)
    judged, first = repeated[some(len(repeated), most, rng)], first_rows(same)
    least = _resolution(view, some(n, _SAMPLED_ROWS, rng))
    expected = np.array([_expected_twins(view.values, row, least) for row in first[judged]])
    # As in Benjamini and Hochberg's procedure, many unlikely sets vouch for each other.
    order = np.sort(expected)
    passed = order * n < np.arange(1, len(order) + 1) * len(repeated) / len(judged)
    unlikely = expected <= order[passed].max(initial=-1)
    # Coarse features that go together, such as symptoms, make a few patterns very common.
    lumps = sizes > max(4, n / 20)
    if unlikely.sum() >= max(4, len(judged) / 4):  # rows were copied wholesale
        unlikely |= (expected < _UNCOMMON) & ~lumps[judged]
    else:
        unlikely &= (expected < _IMPOSSIBLE) | ~lumps[judged]
    copied[~lumps & (sizes > 1)] = unlikely.mean() > 0.5  # for those that are too many to judge
    copied[judged] = unlikely
    return copied | (sizes > 1) & (sizes <= 3 * _times_entered(sizes)) & ~lumps


def first_rows(groups: Grouping) -> Ints:
    return np.unique(groups.ids, return_index=True)[1]


def _resolution(view: View, rows: Ints) -> Floats:
    """For each feature, the chance of a value that no other row has."""
    ordered = np.sort(view.values[rows], axis=0)
    steps = np.diff(ordered, axis=0)
    least = 1 / (1 + np.count_nonzero(steps > 0, axis=0))
    smallest = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    finest = smallest / np.fmax(np.fmax.reduce(ordered) - ordered[0], 1e-30)
    finest[list(view.levels)] = 1
    return np.asarray(np.minimum(least, finest))


def _expected_twins(values: Floats, row: int, least: Floats) -> float:
    """How many other rows might have matched this one, had their differing features been redrawn.

    Where features are correlated, a row with a twin by chance also has rows that nearly match it.
    Those were also more likely to match in the remaining features than the features' shares say.
    """
    differs = (values != values[row]) & ~(np.isnan(values) & np.isnan(values[row]))
    others = differs[differs.any(axis=1)]
    # Rows gather at the floor and at the ceiling, as where every answer is "never".
    at_an_end = not ((values < values[row]).any() and (values > values[row]).any())
    if not len(others) or (at_an_end and not others.all(axis=0).any()):
        return np.inf
    shares = 1 - others.mean(axis=0)
    surprise = -np.log(np.maximum(shares, least).clip(1e-300))
    own, common = surprise[shares == 0].sum(), np.where(shares > 0, surprise, 0)
    lacking = np.einsum("ij,j->i", others, common)
    return float(np.exp(-own - lacking * (lacking / max(common.sum(), 1e-9)) ** 0.25).sum())


def _times_entered(sizes: Ints) -> int:
    """How many times much of the table was entered, or 0 if nothing shows that.

    By chance, the sizes of sets follow a mixture of Poisson distributions. Many pairs beside few
    single rows then imply triples, and so on. Rows that were pasted again leave none.
    """
    counts = np.bincount(sizes, minlength=12).astype(float)
    for size in range(2, 11):
        fewer, these, more = counts[size - 1 : size + 2]
        implied = size / (size + 1) * max(these - these**0.5, 0) ** 2 / (fewer + 2 * fewer**0.5 + 2)
        if these * size > sizes.sum() / 5 and pdtr(more, implied) < 1e-3:
            return size
    return 0
