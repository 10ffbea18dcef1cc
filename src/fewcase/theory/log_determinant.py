"""The mean and variance of a sample covariance's log determinant.

They are sums of digamma and trigamma values, here in a closed form that keeps its digits.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, polygamma

from fewcase.core.arrays import Floats

# Stirling's series is ψ(x) = ln x - 1/(2x) + Σ coefficient / x^power; it is exact to rounding from
# x = 20 on.
_POWERS = np.array([2, 4, 6, 8, 10, 12])
_COEFFICIENTS = np.array([-1 / 12, 1 / 120, -1 / 252, 1 / 240, -1 / 132, 691 / 32760])
_SERIES_FROM = 20.0


def log_determinant_mean(n: ArrayLike, n_features: ArrayLike) -> Floats:
    """E ln|S| for `n` unit normal cases: Σ ψ((n - m)/2) - M ln((n - 1)/2), over m = 1 to M."""
    centre = (np.asarray(n) - 1) / 2
    return np.asarray(sum(_digamma_sum(*run, centre) for run in _runs(n, n_features)))


def log_determinant_variance(n: ArrayLike, n_features: ArrayLike) -> Floats:
    """Var ln|S|: Σ ψ'((n - m)/2), over m = 1 to M."""
    return np.asarray(sum(_trigamma_sum(*run) for run in _runs(n, n_features)))


def _runs(n: ArrayLike, n_features: ArrayLike) -> list[tuple[Floats, Floats]]:
    """(n - m)/2 for m = 1 to M, as two runs in steps of one: (start, count)."""
    lowest, half = np.subtract(n, n_features) / 2, np.divide(n_features, 2)
    return [(lowest, np.ceil(half)), (lowest + 0.5, np.floor(half))]


def _digamma_sum(start: Floats, count: Floats, centre: Floats) -> Floats:
    """Σ [ψ(start + j) - ln centre] over j = 0 to count - 1."""
    end, ratio = start + count, count / start
    beyond_log = count / (2 * start * end) + _remainder(end) - _remainder(start)
    last = np.log1p((end - centre) / centre) - 1 / (2 * end) + _remainder(end)
    return np.asarray(
        start * _log1p_less_x(ratio) - np.log1p(ratio) + (start - 1) * beyond_log + count * last
    )


def _trigamma_sum(start: Floats, count: Floats) -> Floats:
    """Σ ψ'(start + j) over j = 0 to count - 1."""

    def tail(x: Floats) -> Floats:
        return np.asarray(_remainder(x) + (x - 1) * _remainder_slope(x) - 1 / (2 * x**2))

    end = start + count
    return np.asarray(np.log1p(count / start) + count / (start * end) + tail(end) - tail(start))


def _remainder(x: Floats) -> Floats:
    """ψ(x) - ln x + 1/(2x)."""
    series = (1 / x[..., None]) ** _POWERS @ _COEFFICIENTS
    direct = digamma(x) - np.log(x) + 1 / (2 * x)
    return np.asarray(np.where(x < _SERIES_FROM, direct, series))


def _remainder_slope(x: Floats) -> Floats:
    series = (1 / x[..., None]) ** (_POWERS + 1) @ (-_POWERS * _COEFFICIENTS)
    direct = polygamma(1, x) - 1 / x - 1 / (2 * x**2)
    return np.asarray(np.where(x < _SERIES_FROM, direct, series))


def _log1p_less_x(x: Floats) -> Floats:
    powers = np.arange(2, 11)
    series = (-x[..., None]) ** powers @ (-1 / powers)
    return np.where(x < 0.01, series, np.log1p(x) - x)
