"""The panel's compiled loops: clipping, and forward selection for a batch of labellings."""

import numpy as np
from numba import njit

from fewcase.core.arrays import Floats, Ints

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_TIE = 1e-10
_BLOCK = 128  # columns at a time, to stay in the cache


@_compiled
def clipping_bounds(train: Floats, reach: float, rounds: int) -> Floats:
    """Each column's mean ± `reach` standard deviations: shape (2, n_columns).

    Wild values inflate both, so each round takes them from the values as the last round clipped.
    """
    n, width = train.shape
    bounds = np.empty((2, width))
    for start in range(0, width, _BLOCK):
        own = train[:, start : start + _BLOCK].copy()
        low, high = np.full(own.shape[1], -1e300), np.full(own.shape[1], 1e300)
        for _ in range(rounds):
            total, squares = np.zeros(len(low)), np.zeros(len(low))
            for case in range(n):
                for j in range(len(low)):
                    value = min(max(own[case, j], low[j]), high[j])
                    total[j] += value
                    squares[j] += value * value
            for j in range(len(low)):
                mean = total[j] / n
                spread = np.sqrt(max(squares[j] / n - mean * mean, 0.0))
                low[j], high[j] = mean - reach * spread, mean + reach * spread
        bounds[0, start : start + _BLOCK], bounds[1, start : start + _BLOCK] = low, high
    return bounds


@_compiled
def forward_selection(
    train: Floats,
    test: Floats,
    starts: Ints,
    chances: Floats,
    sums: Floats,
    n_listed: int,
    ridge: float,
    doubt: float,
    chosen: Ints,
    logits: Floats,
    weights: Floats,
) -> None:
    """Add, one at a time, the feature that most separates the classes given those already in.

    `train` and `test` have a row for each column, standardised on `train`. Feature f has the
    columns from `starts[f]` to `starts[f + 1]`. `chances` is class membership, (n_labellings,
    n_classes, n_train). The squares of `sums`, (n_labellings, n_classes - 1, n_columns), add up to
    each column's strength alone, and only the `n_listed` strongest features are tried.

    Fills `chosen`, (n_labellings, size); `logits` of the last few sizes, (n_labellings, n_sizes,
    n_test, n_classes); and the last labelling's `weights`, (n_columns + 1, n_classes), whose last
    row is the intercepts.
    """
    (n_labellings, n_classes, n_train), size = chances.shape, chosen.shape[1]
    widths = np.sort(starts[1:] - starts[:-1])
    room, depth = widths[-n_listed:].sum(), widths[-size:].sum()
    strength, listed = np.empty(len(train), np.float32), np.empty(n_listed, np.intp)
    columns, owners = np.empty(room, np.intp), np.empty(room, np.intp)
    entered, shares = np.empty(depth, np.intp), np.empty(n_classes)
    # The covariance is factorised as columns enter. `gaps` and `left` are what those leave
    # unexplained of each candidate's class means and variance.
    means, gaps = np.empty((n_classes, room)), np.empty((n_classes, room))
    within, left, cost = np.empty(room), np.empty(room), np.empty(room)
    factor, whitened = np.empty((depth, room)), np.empty((depth, n_classes))
    distances, solved = np.empty((n_classes, n_classes)), np.empty((depth, n_classes))
    for labelling in range(n_labellings):
        _strongest(sums[labelling], starts, strength, listed)
        count = 0
        for feature in listed:
            for column in range(starts[feature], starts[feature + 1]):
                columns[count], owners[count] = column, feature
                count += 1
        within[:] = 1
        for k in range(n_classes):
            shares[k] = chances[labelling, k].sum() / n_train
            for c in range(count):
                mean = _dot(train, columns[c], chances[labelling], k) / (shares[k] * n_train)
                gaps[k, c] = means[k, c] = mean
                within[c] -= shares[k] * mean * mean
        for c in range(count):
            within[c] = max(within[c], 1e-9)
            left[c] = within[c] + ridge
        distances[:] = 0
        n_entered = 0
        for step in range(size):
            feature = chosen[labelling, step] = _best(gaps, left, distances, owners, count, cost)
            for new in range(count):
                if owners[new] != feature:
                    continue
                owners[new], pivot = -1, np.sqrt(left[new])
                for k in range(n_classes):
                    whitened[n_entered, k] = gaps[k, new] / pivot
                    for other in range(k):
                        gap = whitened[n_entered, k] - whitened[n_entered, other]
                        distances[k, other] += gap * gap
                for c in range(count):
                    if owners[c] < 0 or (step == size - 1 and owners[c] != feature):
                        continue
                    shared = _dot(train, columns[c], train, columns[new]) / n_train
                    for k in range(n_classes):
                        shared -= shares[k] * means[k, c] * means[k, new]
                    # A correlation that chance could give is mostly ignored.
                    shared *= shared**2 / (shared**2 + doubt * within[c] * within[new])
                    for earlier in range(n_entered):
                        shared -= factor[earlier, c] * factor[earlier, new]
                    factor[n_entered, c] = shared = shared / pivot
                    left[c] = max(left[c] - shared * shared, ridge)
                    for k in range(n_classes):
                        gaps[k, c] -= shared * whitened[n_entered, k]
                factor[n_entered, new], entered[n_entered] = pivot, new
                n_entered += 1
            place = step - size + logits.shape[1]
            if place < 0:
                continue
            weights[-1] = 0
            logits[labelling, place] = 0
            for row in range(n_entered - 1, -1, -1):
                for k in range(n_classes):
                    weight = whitened[row, k]
                    for later in range(row + 1, n_entered):
                        weight -= factor[row, entered[later]] * solved[later, k]
                    solved[row, k] = weight = weight / factor[row, entered[row]]
                    offset, column = whitened[row, k] ** 2 / 2, columns[entered[row]]
                    weights[-1, k] -= offset
                    if labelling == n_labellings - 1:
                        weights[column, k] = weight
                    for case in range(test.shape[1]):
                        logits[labelling, place, case, k] += weight * test[column, case] - offset


@njit(inline="always", fastmath=True)
def _dot(first: Floats, i: int, second: Floats, j: int) -> float:
    total = 0.0
    for case in range(first.shape[1]):
        total += first[i, case] * second[j, case]
    return total


@_compiled
def _strongest(sums: Floats, starts: Ints, strength: Floats, listed: Ints) -> None:
    """Fill `listed` with the strongest features. One of words is as strong as its best word."""
    n_features, last = len(starts) - 1, len(listed) - 1
    if n_features == len(listed):
        for feature in range(n_features):
            listed[feature] = feature
        return
    strength[:] = 0
    for k in range(len(sums)):
        for column in range(len(strength)):
            strength[column] += sums[k, column] * sums[k, column]
    if n_features < len(strength):
        for feature in range(n_features):
            strength[feature] = strength[starts[feature] : starts[feature + 1]].max()
    # Each of these interleaved runs has a feature at or above the floor, so few need sorting.
    tops = strength[: len(listed)].copy()
    for start in range(len(listed), n_features - last, len(listed)):
        run = strength[start : start + len(listed)]
        for place in range(len(listed)):
            tops[place] = run[place] if run[place] > tops[place] else tops[place]
    floor, count = tops.min(), 0
    for feature in range(n_features):
        own = strength[feature]
        if own < floor or (count > last and own == floor):
            continue
        place = min(count, last)
        while place and tops[place - 1] < own:
            tops[place], listed[place] = tops[place - 1], listed[place - 1]
            place -= 1
        tops[place], listed[place] = own, feature
        count += 1
        if count > last:
            floor = tops[last]


@_compiled
def _best(
    gaps: Floats, left: Floats, distances: Floats, owners: Ints, count: int, cost: Floats
) -> int:
    """The feature that leaves the least sum of 1 / (4 + D²) over the pairs of classes.

    D is their Mahalanobis distance, so classes that are already apart count for little.
    """
    cost[:] = 0
    for k in range(len(gaps)):
        for other in range(k):
            apart = 4 + distances[k, other]
            for c in range(count):
                cost[c] += left[c] / (apart * left[c] + (gaps[k, c] - gaps[other, c]) ** 2)
    best, least = -1, 1e9
    for c in range(count):
        if owners[c] >= 0 and cost[c] < least + (_TIE if owners[c] < best else -_TIE):
            best, least = owners[c], cost[c]
    return best
