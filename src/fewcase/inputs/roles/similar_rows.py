"""Near copies and replicates: a few rows that are far closer to each other than to any other row.

Among independent rows, the distances to a row's first, second and later neighbours grow smoothly,
at a rate that the local dimension sets (Levina and Bickel, 2004). After a row's last replicate they
jump. The *evidence* of a jump is on the scale of minus the logarithm of a p-value, with thresholds
set by simulation.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.design import Grouping
from fewcase.inputs.roles.groups import joined, linked
from fewcase.inputs.roles.neighbours import ALL_PAIRS_UP_TO, Neighbours, Points, some

_MOST_REPLICATES, _FEWEST_ROWS, _FEWEST_GROUPS, _PROBED = 20, 8, 7, 100
_WELL_APART, _COPY = 1.6, 5.0
"""How many times further the next row must be, for a set that stands alone and for a near copy."""
_STRONG = 7.0
_REACHES = (0.3, 0.5, 0.7)
"""Of the way from the distance between replicates to that of the nearest other row."""


@dataclass(frozen=True)
class _Standard:
    """What shows that replicates are common in a table."""

    apart: float
    shares: dict[float, float]
    """For an amount of evidence, the share of the rows that must have it."""
    fewest_sets: int

    @classmethod
    def among(cls, features: int) -> "_Standard":
        """The more features there are, the smaller and rarer are the jumps that chance brings."""
        apart = 1 + max(0.15, 2 / max(features, 1))
        if features < 25:
            return cls(apart, {3.0: 0.5, 5.0: 0.28}, 3)
        return cls(apart, {2.3: 0.4, 3.0: 0.25, 4.5: 0.15}, 2)


def similar_rows(features: Floats, rows: Ints, known: Grouping) -> Grouping:
    """Sets among `rows`, which are distinct. Likeness inside their `known` groups is expected."""
    alone, rng = Grouping.of(np.arange(len(rows))), np.random.default_rng(0)
    if len(rows) < _FEWEST_ROWS or known.count == 1:
        return alone
    plain = Points.of(features, rows, rng)
    spaces = [plain, *plain.whitened(rng)]
    standard = _Standard.among(plain.values.shape[1])
    if len(rows) > ALL_PAIRS_UP_TO / 2:
        spaces = _most_promising(spaces, known, standard, rng)
    found = (_sets(points.neighbours(rng), known, standard) for points in spaces)
    return min([alone, *found], key=lambda sets: sets.count)


def _most_promising(
    spaces: list[Points], known: Grouping, standard: _Standard, rng: np.random.Generator
) -> list[Points]:
    """Searching many rows is slow, so a sample shows where to search, and whether at all."""
    every = np.arange(len(known.ids))
    probed, counts = some(len(every), _PROBED, rng), []
    for points in spaces:
        near = points.nearest(probed, every)
        evidence = _evidence(near, _MOST_REPLICATES, standard.apart)
        new = known.ids[near.rows[:, : evidence.shape[1]]] != known.ids[probed, None]
        counts.append(np.count_nonzero((evidence * new).max(axis=1) > _STRONG))
    worthwhile = len(every) <= ALL_PAIRS_UP_TO or max(counts) >= 3
    return [spaces[np.argmax(counts)]] if worthwhile else []


def _evidence(near: Neighbours, most: int, apart: float) -> Floats:
    """That each of a row's first neighbours comes before a jump, in a set of up to `most` rows."""
    distances, count = near.log_distances, near.rows.shape[1]
    inside = np.arange(1, min(most, count - 2))
    jumps = distances[:, inside] - distances[:, inside - 1]
    beyond = (distances[:, -1:] - distances)[:, ::-1].cumsum(axis=1)[:, ::-1][:, inside]
    # A p-value would weigh the jump by the size of the set, which would favour large clusters.
    evidence = (count - inside - 1) * np.log1p(inside**0.75 * jumps / np.maximum(beyond, 1e-9))
    evidence[jumps < log(apart)] = 0
    return np.asarray(np.maximum.accumulate(evidence[:, ::-1], axis=1)[:, ::-1])


@dataclass(frozen=True)
class _Pairs:
    """Rows of different known groups, each of which has the other before a jump."""

    ends: Ints
    """Shape (2, n_pairs)."""
    evidence: Floats
    """The weaker of the two rows'."""

    @classmethod
    def of(cls, near: Neighbours, known: Grouping, most: int, apart: float) -> "_Pairs":
        evidence, n = _evidence(near, most, apart), len(known.ids)
        first, place = evidence.nonzero()
        second, evidence = near.rows[first, place], evidence[first, place]
        _, one, other = np.intersect1d(first * n + second, second * n + first, True, True)
        new = known.ids[first[one]] != known.ids[second[one]]
        ends = np.array([first[one], second[one]])
        return cls(ends[:, new], np.minimum(evidence[one], evidence[other])[new])

    def above(self, evidence: float) -> Ints:
        return self.ends[:, self.evidence > evidence]


def _sets(near: Neighbours, known: Grouping, standard: _Standard) -> Grouping:
    """Sets that are common in the table, or else single ones that are beyond doubt."""
    n, shares = len(known.ids), standard.shares
    certain, weakest, few = _STRONG + log(n), min(shares), int(np.clip(n // 4, 2, 5))
    copies = _Pairs.of(near, known, min(_MOST_REPLICATES, n // 4), _COPY).above(certain)
    ends = _Pairs.of(near, known, few, _WELL_APART).above(certain)
    # Classes and sites are apart too, but they are few and large. If they are, look inside them.
    for most, fewest_sets in ((min(_MOST_REPLICATES, n // 3), 4), (few, standard.fewest_sets)):
        pairs = _Pairs.of(near, known, most, standard.apart)
        if any(_are_common(linked(n, pairs.above(e)), shares[e], fewest_sets) for e in shares):
            # Beside clear sets, those that only just qualify are mostly chance.
            typical = float(np.median(pairs.evidence[pairs.evidence > weakest]))
            found = _completed(near, pairs.above(max(weakest, typical / 2)))
            if most == few or _leave_enough(linked(n, found), known):
                ends = found
                break
    sets = linked(n, np.hstack([copies, ends]))
    return sets if _leave_enough(sets, known) else linked(n, copies)


def _are_common(sets: Grouping, share: float, fewest_sets: int) -> bool:
    sizes = sets.sizes[sets.sizes > 1]
    return len(sizes) >= fewest_sets and sizes.sum() >= share * len(sets.ids)


def _leave_enough(sets: Grouping, known: Grouping) -> bool:
    return joined(known, sets).count >= _FEWEST_GROUPS


def _completed(near: Neighbours, ends: Ints) -> Ints:
    """The clear sets show how close replicates are. This adds the other pairs that are as close."""
    n = len(near.rows)
    sets = linked(n, ends)
    inside: Bools = sets.ids[near.rows] == sets.ids[:, None]
    seen = np.flatnonzero(inside.any(axis=1) & ~inside.all(axis=1))
    if not len(seen):
        return ends
    within = np.median(near.log_distances[inside])
    between = np.median(near.log_distances[seen, inside[seen].argmin(axis=1)])
    furthest = np.quantile(near.log_distances[inside], 0.95) + log(_WELL_APART)
    for reach in _REACHES:  # step by step, so that a chain of rows undoes only the last step
        radius = min(within + reach * (between - within), furthest)
        first, place = np.nonzero(near.log_distances < radius)
        more = np.array([first, near.rows[first, place]])
        wider = linked(n, np.hstack([ends, more]))
        small = wider.sizes[wider.ids[first]] <= min(2 * sets.sizes.max() + 2, n / 3)
        ends = np.hstack([ends, more[:, small]])
    return ends
