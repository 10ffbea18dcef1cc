"""The proxy learning curve of Salazar, Vergara and Vidal (2023).

It is the mean square error of a Gaussian class's estimated log density at a new case of that
class, and depends only on the cases per class, N, and the number of features, M.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.core.wording import listed
from fewcase.theory.log_determinant import log_determinant_mean, log_determinant_variance

Formula = Literal["exact", "published"]

STEEP_DROP = 12.0
"""The drop, in decibels, that the paper takes for the end of the steep descent."""

_LARGEST_SIZE = 10**15


@dataclass(frozen=True)
class ProxySize:
    """The cases at which the proxy has fallen by `drop` decibels."""

    per_subclass: int
    per_class: int
    total: int
    drop: float
    formula: Formula


def first_size(n_features: int) -> int:
    """The fewest cases per class for which the proxy is finite."""
    return n_features + 5


def proxy_bias(n: ArrayLike, n_features: ArrayLike) -> Floats:
    """How far the estimated log density lies below the true one on average (eq. 16).

    Parameters
    ----------
    n : array-like
        Cases per class, above `n_features + 4`.
    n_features : array-like
        The number of features. Broadcasts with `n`.

    Returns
    -------
    float or ndarray
        The bias, in natural logarithms.

    Examples
    --------
    >>> from fewcase.theory import proxy
    >>> proxy.proxy_bias([20, 47], 7).round(2)
    array([1.99, 0.5 ])
    """
    N, M = _checked(n, n_features)
    return np.asarray((log_determinant_mean(N, M) + M * _inflation(N, M)) / 2)[()]


def proxy_variance(n: ArrayLike, n_features: ArrayLike, formula: Formula = "exact") -> Floats:
    """The variance of the estimated log density's error (eq. 27).

    Parameters
    ----------
    n : array-like
        Cases per class, above `n_features + 4`.
    n_features : array-like
        The number of features. Broadcasts with `n`.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.

    Returns
    -------
    float or ndarray
        The variance at each size.

    Examples
    --------
    >>> from fewcase.theory import proxy
    >>> proxy.proxy_variance([20, 47], 7).round(2)
    array([13.52,  1.57])
    """
    if formula not in get_args(Formula):
        raise InputError(f"There is no formula {formula!r}. Choose {listed(get_args(Formula))}.")
    N, M = _checked(n, n_features)
    c, k = 1 + 1 / N, (N - 1) / (N - M - 2)
    # The terms of order one cancel; they have been cancelled by hand.
    if formula == "exact":
        distance = (
            k / N
            + _inflation(N, M) ** 2 / 2
            + (c * k) ** 2 * (M + 2) / (2 * (N - M - 4))
            - c * k / (N - M - 2)
        )
    else:
        distance = (
            ((M + 1) / (N - M - 2)) ** 2 / 2
            + k**2 / (2 * N)
            + k**2 * (c + 2 * c**2) / (4 * (N - M - 4))
        )
    return np.asarray(M * distance + log_determinant_variance(N, M) / 4)[()]


def proxy_mse(n: ArrayLike, n_features: ArrayLike, formula: Formula = "exact") -> Floats:
    """The proxy learning curve (eq. 30): the mean square error of an estimated log density.

    Parameters
    ----------
    n : array-like
        Cases per class, above `n_features + 4`.
    n_features : array-like
        The number of features. Broadcasts with `n`.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.

    Returns
    -------
    float or ndarray
        `proxy_variance` plus the square of `proxy_bias`.

    Examples
    --------
    >>> import fewcase
    >>> fewcase.proxy_mse([20, 47], 7).round(2)
    array([17.48,  1.82])
    """
    return proxy_variance(n, n_features, formula) + proxy_bias(n, n_features) ** 2


def proxy_bound(counts: ArrayLike, n_features: int, formula: Formula = "exact") -> Floats:
    """The proxy for unequal classes or subclasses, which is that of the smallest (eq. 33).

    Parameters
    ----------
    counts : array-like
        The cases in each class or subclass, along the last axis.
    n_features : int
        The number of features.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.

    Returns
    -------
    float or ndarray
        The mean square error.

    Examples
    --------
    >>> from fewcase.theory import proxy
    >>> float(proxy.proxy_bound([47, 200], 7).round(2))
    1.82
    """
    return proxy_mse(np.min(counts, axis=-1), n_features, formula)


def proxy_drop(n: ArrayLike, n_features: int, formula: Formula = "exact") -> Floats:
    """How far the proxy has fallen from its first finite value, at `n_features + 5` cases.

    Parameters
    ----------
    n : array-like
        Cases per class, above `n_features + 4`.
    n_features : int
        The number of features.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.

    Returns
    -------
    float or ndarray
        In the paper's decibels: 10 log10 of the ratio of *root* mean square errors.

    Examples
    --------
    >>> from fewcase.theory import proxy
    >>> proxy.proxy_drop([12, 47], 7).round(1)
    array([ 0. , 12.6])
    """
    mse = proxy_mse(n, n_features, formula)
    return 5 * np.log10(proxy_mse(first_size(n_features), n_features, formula) / mse)


def proxy_reduction(n: ArrayLike, n_features: int, formula: Formula = "exact") -> Floats:
    """The share of the root mean square error at `n_features + 5` cases that is gone at `n`.

    Parameters
    ----------
    n : array-like
        Cases per class, above `n_features + 4`.
    n_features : int
        The number of features.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.

    Returns
    -------
    float or ndarray
        From 0 to 1.

    Examples
    --------
    >>> from fewcase.theory import proxy
    >>> proxy.proxy_reduction([12, 47], 7).round(2)
    array([0.  , 0.94])
    """
    return 1 - np.power(10.0, -proxy_drop(n, n_features, formula) / 10)


def proxy_size(
    n_features: int,
    drop: float = STEEP_DROP,
    formula: Formula = "exact",
    *,
    n_classes: int = 2,
    n_components: int = 1,
) -> ProxySize:
    """The fewest cases at which the proxy has fallen by `drop` decibels.

    Parameters
    ----------
    n_features : int
        The number of features.
    drop : float, default 12
        As `proxy_drop` measures it. The paper takes 12 for the end of the steep descent.
    formula : {"exact", "published"}
        "exact" agrees with simulation; "published" keeps the slips in the paper's eq. 27.
    n_classes : int, default 2
        The number of classes.
    n_components : int, default 1
        Subclasses in each class.

    Returns
    -------
    ProxySize
        With `per_subclass`, `per_class` and `total`. For a sufficient size, use `plan`.

    Examples
    --------
    >>> import fewcase
    >>> fewcase.proxy_size(7).per_class
    42
    """
    if n_classes < 2 or n_components < 1:
        raise InputError("There must be 2 or more classes, each of 1 or more components.")
    most = float(proxy_drop(_LARGEST_SIZE, n_features, formula))
    if not 0 <= drop <= most:
        raise InputError(f"The drop must be from 0 to {int(most)} decibels; got {drop}.")
    low, high = first_size(n_features) - 1, _LARGEST_SIZE
    while high - low > 1:
        sizes = np.unique(np.geomspace(low + 1, high, 64).round().astype(np.int64))
        first = int(np.searchsorted(proxy_drop(sizes, n_features, formula), drop - 1e-12))
        low, high = int(sizes[first - 1]) if first else low, int(sizes[first])
    return ProxySize(high, high * n_components, high * n_components * n_classes, drop, formula)


def _checked(n: ArrayLike, n_features: ArrayLike) -> tuple[Floats, Floats]:
    N, M = np.broadcast_arrays(np.asarray(n, dtype=float), np.asarray(n_features, dtype=float))
    whole = np.isfinite(M) & (M >= 1) & (np.floor(M) == M)
    if not whole.all():
        raise InputError(f"The number of features must be 1, 2, 3, ...; got {M[~whole][0]:g}.")
    invalid = ~(np.isfinite(N) & (N > M + 4))
    if invalid.any():
        raise InputError(
            f"With {M[invalid][0]:.0f} features the proxy needs {M[invalid][0] + 5:.0f} or more "
            f"cases per class (N > M + 4); got {N[invalid][0]:g}."
        )
    return N, M


def _inflation(N: Floats, M: Floats) -> Floats:
    """How much estimation lengthens a new case's squared Mahalanobis distance, as a share."""
    return np.asarray((M + 2 - 1 / N) / (N - M - 2))
