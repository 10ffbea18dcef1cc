"""Each row's nearest rows, whatever the features' units, skew, correlations and gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches

NEIGHBOURS = 48
ALL_PAIRS_UP_TO = 2000
_MOST_FEATURES, _SAMPLED_ROWS, _LEAF, _CELLS_AT_ONCE = 400, 400, 500, 2**22
_FACTORS = (2, 5, 20)


@dataclass(frozen=True)
class Neighbours:
    """Shape (n_rows, n_neighbours), the nearest first."""

    rows: Ints
    log_distances: Floats


@dataclass(frozen=True)
class Points:
    """Rows as points, between which the distance is Euclidean over the features that both have."""

    values: Floats
    """0 in a gap."""
    known: Floats | None
    """1 for a value and 0 for a gap, if there are gaps."""
    step: float
    """The smallest squared difference that a typical feature can show. No rows are closer."""

    @classmethod
    def of(cls, features: Floats, rows: Ints, rng: np.random.Generator) -> "Points":
        """Long tails are drawn in by asinh. Ranks would magnify noise on a value that is common."""
        columns = some(features.shape[1], _MOST_FEATURES, rng)
        values = features[np.ix_(rows, columns)].astype(np.float64, copy=False)
        sample = some(len(rows), 5 * _SAMPLED_ROWS, rng)
        varies = np.fmax.reduce(values[sample]) > np.fmin.reduce(values[sample])
        values = values if varies.all() else values[:, varies]
        ordered = np.sort(values[sample], axis=0)
        centre = _medians(ordered)
        away = np.sort(np.abs(ordered - centre), axis=0)
        scale = 2 * np.maximum(_medians(away), np.nanmean(away, axis=0) / 10)
        values, ordered = (np.arcsinh((each - centre) / scale) for each in (values, ordered))
        # Two rows do not become alike just by sharing one rare value.
        span = np.nanmax(ordered, axis=0) - ordered[0]
        spread = np.maximum(np.nanstd(ordered, axis=0), span / 6)
        values = (values - np.nanmean(ordered, axis=0)) / spread
        steps = np.diff(ordered, axis=0) / spread
        smallest = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
        step = float(np.median(smallest)) ** 2 if varies.any() else 1.0
        gaps = np.isnan(values)
        values[gaps] = 0
        return cls(values, (~gaps).astype(float) if gaps.any() else None, max(step, 1e-10))

    def whitened(self, rng: np.random.Generator) -> Iterator["Points"]:
        """With the leading principal components shrunk to the size of the next, a few or many.

        Correlated features otherwise act as a few, in which unrelated rows are often close.
        """
        sample = self.values[some(len(self.values), _SAMPLED_ROWS, rng)]
        most = min(len(sample) // 4, sample.shape[1] // 2)
        _, sizes, axes = np.linalg.svd(sample, full_matrices=False)
        for count in sorted({min(each, most) for each in _FACTORS} - {0}):
            surplus = 1 - sizes[count] / np.maximum(sizes[:count], 1e-12)
            values = self.values - (self.values @ axes[:count].T * surplus) @ axes[:count]
            yield replace(self, values=values if self.known is None else values * self.known)

    def nearest(self, rows: Ints, among: Ints) -> Neighbours:
        """For each of `rows`, which are all `among` the others."""
        count, found, distances = min(NEIGHBOURS, len(among) - 1), [], []
        others = self.values[among]
        squares = others**2
        lengths, known = squares.sum(axis=1), None if self.known is None else self.known[among]
        for part in batches(len(rows), max(1, _CELLS_AT_ONCE // len(among))):
            places = np.searchsorted(among, rows[part])
            squared = -2 * others[places] @ others.T
            if known is None:
                squared += lengths
                squared += lengths[places, None]
            else:
                squared += squares[places] @ known.T + known[places] @ squares.T
                both = known[places] @ known.T
                # A few shared features agree by chance, so each that is not shared adds a little.
                doubt = 2 * (1 - both / others.shape[1]) ** 3 * squares.mean()
                squared = (squared / np.maximum(both, 1) + doubt) * others.shape[1]
            squared[np.arange(len(places)), places] = np.inf
            near = _smallest(squared, count)
            found.append(among[near])
            distances.append(np.take_along_axis(squared, near, axis=1))
        return Neighbours(np.vstack(found), np.log(np.vstack(distances).clip(0) + self.step) / 2)

    def neighbours(self, rng: np.random.Generator) -> Neighbours:
        """Of every row. Among many, they are sought in the leaves of random projection trees."""
        every = np.arange(len(self.values))
        if len(every) <= ALL_PAIRS_UP_TO:
            return self.nearest(every, every)
        rows = np.zeros((len(every), NEIGHBOURS), dtype=np.intp)
        distances = np.full(rows.shape, np.inf)
        for _ in range(round(2 * np.log2(len(every) / _LEAF)) + 2):
            for leaf in self._leaves(every, rng):
                new = self.nearest(leaf, leaf)
                both = np.hstack([rows[leaf], new.rows])
                far = np.hstack([distances[leaf], new.log_distances])
                order = np.argsort(both + np.isinf(far) * len(every), axis=1)
                both, far = (np.take_along_axis(each, order, axis=1) for each in (both, far))
                far[:, 1:][both[:, 1:] == both[:, :-1]] = np.inf  # found before
                near = _smallest(far, NEIGHBOURS)
                rows[leaf], distances[leaf] = (np.take_along_axis(a, near, 1) for a in (both, far))
        return Neighbours(rows, distances)

    def _leaves(self, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        if len(rows) <= _LEAF:
            yield np.sort(rows)
            return
        first, second = self.values[rng.choice(rows, 2, replace=False)]
        for half in np.array_split(rows[np.argsort(self.values[rows] @ (first - second))], 2):
            yield from self._leaves(half, rng)


def some(count: int, most: int, rng: np.random.Generator) -> Ints:
    """All of `count` places, or a sorted sample of them."""
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def _medians(ordered: Floats) -> Floats:
    """Of sorted columns, whose gaps come last."""
    middle = np.count_nonzero(ordered == ordered, axis=0) // 2
    return np.asarray(ordered[middle, np.arange(ordered.shape[1])])


def _smallest(values: Floats, count: int) -> Ints:
    """The places of each row's smallest values, in order."""
    places = np.argpartition(values, count - 1, axis=1)[:, :count]
    return np.take_along_axis(places, np.take_along_axis(values, places, 1).argsort(axis=1), 1)
