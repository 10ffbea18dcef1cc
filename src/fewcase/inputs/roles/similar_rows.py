"""Near copies and replicates: a few rows that are far closer to each other than to any other row.

Among independent rows, the distances to a row's first, second and later neighbours grow smoothly,
at a rate that the local dimension sets (Levina and Bickel, 2004). After the last replicate they jump.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.design import Grouping
from fewcase.inputs.roles.neighbours import ALL_PAIRS_UP_TO, Neighbours, Points, some

MOST_REPLICATES = 20
_FEWEST_ROWS, _FEWEST_GROUPS, _PROBED = 8, 8, 100
_APART, _WELL_APART, _COPY = 1.25, 1.6, 5.0
"""How many times further the next row must be."""
_WEAK, _STRONG = 3.0, 7.0
"""Evidence is minus the logarithm of a p-value."""
_MANY_FEATURES = 25
_COMMON = {False: ((_WEAK, 0.5), (5.0, 0.28)), True: ((_WEAK, 0.25), (4.5, 0.15))}
"""The evidence that is enough where such a share of the rows has it. Among many features, chance
seldom brings a jump at all."""
_REACHES, _MARGIN = (0.3, 0.5, 0.7), 0.5


def similar_rows(features: Floats, rows: Ints, known: Grouping) -> Grouping:
    """Sets among `rows`, which are distinct. Likeness inside their `known` groups is expected."""
    alone, rng = Grouping.of(np.arange(len(rows))), np.random.default_rng(0)
    if len(rows) < _FEWEST_ROWS or known.count == 1:
        return alone
    plain = Points.of(features, rows, rng)
    spaces = [plain, *plain.whitened(rng)]
    if len(rows) > ALL_PAIRS_UP_TO / 2:
        spaces = _most_promising(spaces, known, rng)
    wide = plain.values.shape[1] >= _MANY_FEATURES
    found = (_sets(points.neighbours(rng), known, wide) for points in spaces)
    return min([alone, *found], key=lambda sets: sets.count)


def _most_promising(
    spaces: list[Points], known: Grouping, rng: np.random.Generator
) -> list[Points]:
    """Searching many rows is slow, so a sample shows where to search, and whether at all."""
    every = np.arange(len(known.ids))
    probed, counts = some(len(every), _PROBED, rng), []
    for points in spaces:
        near = points.nearest(probed, every)
        evidence = _evidence(near, MOST_REPLICATES, _APART)
        new = known.ids[near.rows[:, : evidence.shape[1]]] != known.ids[probed, None]
        counts.append(np.count_nonzero((evidence * new).max(axis=1) > _STRONG))
    worthwhile = len(every) <= ALL_PAIRS_UP_TO or max(counts) >= 3
    return [spaces[np.argmax(counts)]] if worthwhile else []


def _evidence(near: Neighbours, most: int, apart: float) -> Floats:
    """That each of a row's first neighbours comes before a jump, with up to `most` rows in a set."""
    distances, count = near.log_distances, near.rows.shape[1]
    inside = np.arange(1, min(most, count - 2))
    jumps = distances[:, inside] - distances[:, inside - 1]
    beyond = (distances[:, -1:] - distances)[:, ::-1].cumsum(axis=1)[:, ::-1][:, inside]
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


def _sets(near: Neighbours, known: Grouping, wide: bool) -> Grouping:
    """Sets that are common in the table, or else single ones that are beyond doubt."""
    n = len(known.ids)
    certain, few = _STRONG + log(n), int(np.clip(n // 4, 2, 5))
    copies = _Pairs.of(near, known, min(MOST_REPLICATES, n // 4), _COPY).above(certain)
    # Classes and sites are apart too, but they are few and large.
    for most, fewest_sets in ((min(MOST_REPLICATES, n // 3), 4), (few, 2 if wide else 3)):
        pairs = _Pairs.of(near, known, most, _APART)
        seen = ((linked(n, pairs.above(evidence)), share) for evidence, share in _COMMON[wide])
        if any(_are_common(sets, share, fewest_sets) for sets, share in seen):
            # Beside clear sets, those that only just qualify are mostly chance.
            typical = np.median(pairs.evidence[pairs.evidence > _WEAK])
            ends = _completed(near, pairs.above(max(_WEAK, typical / 2)))
            if _leave_enough(sets := linked(n, np.hstack([copies, ends])), known):
                return sets
            if most == few:
                return linked(n, copies)
    ends = _Pairs.of(near, known, few, _WELL_APART).above(certain)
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
    within = np.median(near.log_distances[inside])
    between = np.median(near.log_distances[seen, inside[seen].argmin(axis=1)])
    furthest = np.quantile(near.log_distances[inside], 0.95) + _MARGIN
    for reach in _REACHES:  # step by step, so that a chain of rows undoes only the last step
        radius = min(within + reach * (between - within), furthest)
        first, place = np.nonzero(near.log_distances < radius)
        more = np.array([first, near.rows[first, place]])
        wider = linked(n, np.hstack([ends, more]))
        small = wider.sizes[wider.ids[first]] <= min(2 * sets.sizes.max() + 2, n / 3)
        ends = np.hstack([ends, more[:, small]])
    return ends


def linked(count: int, ends: Ints) -> Grouping:
    """The connected components of a graph. SciPy's would add its import to every `fit`."""
    roots = np.arange(count)
    while (apart := roots[ends[0]] != roots[ends[1]]).any():
        low, high = np.sort(roots[ends[:, apart]], axis=0)
        np.minimum.at(roots, high, low)
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return Grouping.of(roots)


def joined(first: Grouping, second: Grouping) -> Grouping:
    """The finest groups that keep both whole."""
    both = linked(first.count + second.count, np.array([first.ids, first.count + second.ids]))
    return Grouping.of(both.ids[first.ids])
