"""The soft-margin SVM on one feature, solved exactly by sorting."""

import numpy as np
from numba import njit

from fewcase.core.arrays import Floats, Ints


def fit_lines(z: Floats, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
    """Minimise w²/2 + Σ cost_i · max(0, 1 - sign_i · (w·z_i + b)) for each row of `signs`.

    `signs` has shape (n_problems, n_train), with 0 for a case to leave out, and the training
    cases come first in each row of `z`. `costs` has shape (n_problems, 2), negative class first.
    Returns w and b. Where an interval of b is optimal, b is its middle.
    """
    counts = side_counts(signs)
    sides = np.full((len(signs), 2, counts.max() + 1), np.inf)
    _split(z, signs, sides)
    # NumPy sorts short rows with vector instructions, several times faster than Numba can.
    sides.sort(axis=-1)
    lines = np.empty((2, len(signs)))
    _solve(sides, counts, costs, lines)
    return lines[0], lines[1]


def side_counts(signs: Ints) -> Ints:
    """The number of negative and of positive cases in each row, shape (n_problems, 2)."""
    counts = np.empty((len(signs), 2), dtype=np.int64)
    _count(signs, counts)
    return counts


@njit(cache=True, nogil=True)
def _count(signs: Ints, counts: Ints) -> None:
    for row in range(len(signs)):
        negatives = positives = 0
        for i in range(signs.shape[1]):
            negatives += signs[row, i] < 0
            positives += signs[row, i] > 0
        counts[row, 0], counts[row, 1] = negatives, positives


@njit(cache=True, nogil=True)
def _split(z: Floats, signs: Ints, sides: Floats) -> None:
    for row in range(len(signs)):
        negatives = positives = np.uint64(0)
        for i in range(signs.shape[1]):
            # Writing to both sides and advancing one avoids a branch that cannot be predicted.
            sides[row, 0, negatives] = sides[row, 1, positives] = z[row, i]
            negatives += np.uint64(signs[row, i] < 0)
            positives += np.uint64(signs[row, i] > 0)
        sides[row, 0, negatives] = sides[row, 1, positives] = np.inf


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _mean(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total / len(values)


@njit(cache=True, nogil=True)
def _solve(sides: Floats, counts: Ints, costs: Floats, lines: Floats) -> None:
    for row in range(len(sides)):
        negatives, positives = sides[row, 0, : counts[row, 0]], sides[row, 1, : counts[row, 1]]
        # The slope is zero or has the sign of the difference between the class means.
        if _mean(positives) >= _mean(negatives):
            w, b = _sweep(negatives, positives, costs[row, 0], costs[row, 1])
        else:
            w, b = _sweep(positives, negatives, costs[row, 1], costs[row, 0])
            w, b = -w, -b
        lines[0, row], lines[1, row] = w, b


@njit(cache=True, nogil=True)
def _sweep(
    lower: Floats, upper: Floats, lower_cost: float, upper_cost: float
) -> tuple[float, float]:
    """Pour equal dual mass into both sorted classes, starting where they overlap most.

    Each unit of mass adds the gap between the two cases being filled to w, and 2 - w·gap to the
    dual objective, so the optimum is where w·gap reaches 2.
    """
    top = len(lower) - 1
    i = j = 0
    w = mass = last_upper = last_lower = 0.0
    while i < len(upper) and j <= top:
        gap = upper[i] - lower[top - j]
        if w * gap >= 2 and gap > 0:
            break
        last_upper, last_lower = upper[i], lower[top - j]
        upper_full, lower_full = (i + 1) * upper_cost, (j + 1) * lower_cost
        full = min(upper_full, lower_full)
        w += (full - mass) * gap
        if w * gap > 2 and gap > 0:
            w = 2 / gap
            break
        mass = full
        if upper_full <= full * (1 + 1e-12):
            i += 1
        if lower_full <= full * (1 + 1e-12):
            j += 1
    w = max(w, 0.0)
    # Cases with mass lie on or inside the margin, and those with room left on or outside it.
    low, high = -1 - w * last_lower, 1 - w * last_upper
    if i < len(upper):
        low = max(low, 1 - w * upper[i])
    if j <= top:
        high = min(high, -1 - w * lower[top - j])
    return w, (low + high) / 2
