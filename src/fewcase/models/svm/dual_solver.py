"""The soft-margin linear SVM in any dimension, solved exactly by an active-set method.

The unknowns are signed multipliers a_i with Σ a_i = 0, and f(x) = Σ a_i ⟨x_i, x⟩ + b. The *free*
cases lie on their margins. Each round takes the case that is most on the wrong side of its margin
and moves its multiplier, while the free ones follow so as to stay on theirs. Unlike sequential
minimal optimisation, this takes no longer when features are correlated or cases nearly coincide.
"""

import warnings

import numpy as np
from numba import njit
from sklearn.exceptions import ConvergenceWarning

from fewcase.core.arrays import Floats, Ints

_TOLERANCE = 1e-10
_ROUNDS_PER_CASE = 200


def fit_planes(rows: Floats, dual: bool, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
    """Fit one SVM to each row of `signs`; `signs` and `costs` are as in `fit_lines`.

    `rows` has shape (1 or n_problems, n_cases, width), training cases first, and holds features
    or, if `dual`, inner products with the training cases. Returns ⟨w, x⟩ for every case, and b.
    """
    rows, n = np.ascontiguousarray(rows), signs.shape[1]
    train = rows[:, :n]
    norms = np.einsum("kii->ki", train).copy() if dual else np.vecdot(train, train)
    bounds = np.stack([-costs[:, :1] * (signs < 0), costs[:, 1:] * (signs > 0)], axis=1)
    multipliers, wishes = np.zeros(signs.shape), signs.astype(np.float64)
    factor = np.empty((min(n, rows.shape[2] + 1) + 1,) * 2)
    for k in range(len(signs)):
        own = k % len(rows)
        if not _solve(train[own], dual, norms[own], bounds[k], multipliers[k], wishes[k], factor):
            message = "The SVM did not converge. Standardise the features or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
    if len(rows) == 1:
        linear = (multipliers if dual else multipliers @ train[0]) @ rows[0].T
    else:
        linear = (multipliers[:, None] @ train @ rows.mT)[:, 0]
    # With every multiplier at a bound, up to rounding, b has an interval. Take its middle.
    slack = 1e-10 * np.abs(multipliers).max(axis=1, keepdims=True)
    wishes = signs - linear[:, :n]
    low = np.where(multipliers < bounds[:, 1] - slack, wishes, -np.inf).max(axis=1)
    high = np.where(multipliers > bounds[:, 0] + slack, wishes, np.inf).min(axis=1)
    return linear, (low + high) / 2


@njit(cache=True, nogil=True, error_model="numpy")
def _solve(
    rows: Floats, dual: bool, norms: Floats, bounds: Floats, a: Floats, wish: Floats, R: Floats
) -> bool:
    """Optimise `a` in place. A case's `wish` is the b that would put it on its margin.

    RᵀR holds the free cases' inner products plus `lift`. That constant changes nothing while
    Σ a_i = 0, and makes the matrix invertible.
    """
    n, floor, ceiling = len(a), bounds[0], bounds[1]
    free, moved, weights = np.empty(len(R), np.int64), np.zeros(n), np.zeros(rows.shape[1])
    v, ones, follow = np.zeros(len(R)), np.zeros(len(R)), np.zeros(len(R))
    lift = b = size = 0.0
    for i in range(n):
        lift += norms[i] / n
    lift = lift if lift > 0 else 1.0
    count = int(np.int64(0))  # a literal 0 would make Numba compile the helpers twice
    for _ in range(_ROUNDS_PER_CASE * n):
        j, excess = 0, _TOLERANCE + 1e-15 * size
        for i in range(n):
            rise = wish[i] - b if a[i] < ceiling[i] else 0.0
            fall = b - wish[i] if a[i] > floor[i] else 0.0
            if max(rise, fall) > excess and not _among(free, count, i):
                j, excess = i, max(rise, fall)
        if excess == _TOLERANCE + 1e-15 * size:
            return True
        way = 1.0 if wish[j] > b else -1.0
        while True:
            if count == 0:
                b += way * excess
                R[0, 0] = np.sqrt(norms[j] + lift)
                free[0], ones[0], count = j, 1 / R[0, 0], 1
                break
            for k in range(count):
                v[k] = lift + (rows[j, free[k]] if dual else _dot(rows[j], rows[free[k]]))
            pivot, gap, shift = _direction(R, count, v, ones, follow, norms[j] + lift)
            curvature = pivot + gap * shift
            # The step ends when j reaches its margin or its bound, or a free case its bound.
            step, blocker = (ceiling[j] - a[j] if way > 0 else a[j] - floor[j]), j
            if pivot > 0 and count < len(R) - 1 and excess < step * curvature:
                step, blocker = excess / curvature, -1
            place = count
            for k in range(count):
                i, rate = free[k], -way * follow[k]
                room = max(ceiling[i] - a[i] if rate > 0 else a[i] - floor[i], 0.0)
                if room < step * abs(rate) and abs(rate) > 1e-12:
                    step, blocker, place = room / abs(rate), i, k
            free[count], follow[count] = j, -1.0
            for k in range(count + 1):
                i, change = free[k], -way * step * follow[k]
                a[i] += change
                moved[i] += change
                if i == blocker:
                    a[i] = ceiling[i] if way * follow[k] < 0 else floor[i]
            b += way * step * shift
            excess -= step * curvature
            if blocker == -1:
                for k in range(count):
                    R[k, count] = v[k]
                R[count, count] = np.sqrt(pivot)
                ones[count] = gap / R[count, count]
                count += 1
            if blocker == -1 or blocker == j:
                break
            count -= 1
            _release(R, count, place, ones, free)
        size = max(size, _update(rows, dual, moved, weights, wish) * lift)
    return False


@njit(cache=True, nogil=True)
def _among(cases: Ints, count: int, case: int) -> bool:
    found = False
    for k in range(count):
        found |= cases[k] == case
    return found


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@njit(cache=True, nogil=True, fastmath={"contract"})
def _subtract(amount: float, x: Floats, out: Floats) -> None:
    for i in range(len(x)):
        out[i] -= amount * x[i]


@njit(cache=True, nogil=True, error_model="numpy")
def _direction(
    R: Floats, count: int, v: Floats, ones: Floats, follow: Floats, norm: float
) -> tuple[float, float, float]:
    """How far the free multipliers fall (`follow`) and b rises as another one rises by 1.

    `v` enters as that case's products with the free ones and leaves as its column of R; `ones` is
    R⁻ᵀ·1. Returns its squared pivot, its entry of `ones` times that pivot's root, and b's rise.
    """
    for k in range(count):
        v[k] /= R[k, k]
        _subtract(v[k], R[k, k + 1 : count], v[k + 1 : count])
    gap = 1 - _dot(ones[:count], v)
    shift = gap / _dot(ones[:count], ones)
    for k in range(count - 1, -1, -1):
        later = _dot(R[k, k + 1 : count], follow[k + 1 : count])
        follow[k] = (v[k] + shift * ones[k] - later) / R[k, k]
    pivot = norm - _dot(v[:count], v)
    return (pivot if pivot > 1e-15 * norm else 0.0), gap, shift


@njit(cache=True, nogil=True, error_model="numpy")
def _release(R: Floats, count: int, place: int, ones: Floats, free: Ints) -> None:
    """Drop the free case at `place`, leaving `count`, and rotate R back to a triangle."""
    for row in range(count + 1):
        for column in range(max(place, row - 1), count):
            R[row, column] = R[row, column + 1]
    for k in range(place, count):
        free[k] = free[k + 1]
        length = np.sqrt(R[k, k] * R[k, k] + R[k + 1, k] * R[k + 1, k])
        cos, sin = R[k, k] / length, R[k + 1, k] / length
        for column in range(k, count):
            top, bottom = R[k, column], R[k + 1, column]
            R[k, column], R[k + 1, column] = cos * top + sin * bottom, cos * bottom - sin * top
        ones[k], ones[k + 1] = cos * ones[k] + sin * ones[k + 1], cos * ones[k + 1] - sin * ones[k]


@njit(cache=True, nogil=True)
def _update(rows: Floats, dual: bool, moved: Floats, weights: Floats, wish: Floats) -> float:
    """Bring the wishes up to date, clear `moved`, and return how far the multipliers moved."""
    distance = 0.0
    for i in range(len(moved)):
        if moved[i] != 0:
            _subtract(moved[i], rows[i], wish if dual else weights)
            distance += abs(moved[i])
            moved[i] = 0.0
    if not dual:
        for i in range(len(wish)):
            wish[i] += _dot(weights, rows[i])
        for column in range(len(weights)):
            weights[column] = 0.0
    return distance
