"""How often points can be split by a plane (Cover, 1965; eq. 15 to 17 of Górriz et al., 2017).

The planes pass through the origin. For planes with an intercept, add 1 to `n_features`.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError


def separable_count(n: int, n_features: int) -> int:
    """The number of labellings of N points that a plane can separate.

    Parameters
    ----------
    n : int
        The number of points, in general position.
    n_features : int
        Their dimension.

    Returns
    -------
    int
        C(N, d) = 2 Σ_{k<d} binom(N - 1, k), exactly.

    Examples
    --------
    >>> from fewcase.theory import cover
    >>> cover.separable_count(10, 3)
    92
    """
    cases, features = (int(size) for size in _sizes(n, n_features))
    # The binomials are symmetric, so the shorter tail will do.
    terms = min(features, max(cases - features, 0))
    total, term = 0, 1
    for k in range(terms):
        total += term
        term = term * (cases - 1 - k) // (k + 1)
    return 2 * total if terms == features else (1 << cases) - 2 * total


def separable_probability(n: ArrayLike, n_features: ArrayLike) -> Floats:
    """The chance that a plane can separate random labels.

    Parameters
    ----------
    n : array-like
        The number of points, in general position.
    n_features : array-like
        Their dimension. Broadcasts with `n`.

    Returns
    -------
    float or ndarray
        P(N, d) = C(N, d) / 2^N.

    Examples
    --------
    >>> from fewcase.theory import cover
    >>> cover.separable_probability(96, [20, 48, 200]).round(2)
    array([0. , 0.5, 1. ])
    """
    return _share(*_sizes(n, n_features))[()]


def ambiguous_probability(n: ArrayLike, n_features: ArrayLike) -> Floats:
    """The chance that the planes which separate the points disagree on a new one.

    Parameters
    ----------
    n : array-like
        The number of points, in general position.
    n_features : array-like
        Their dimension. Broadcasts with `n`.

    Returns
    -------
    float or ndarray
        C(N, d - 1) / C(N, d).

    Examples
    --------
    >>> from fewcase.theory import cover
    >>> cover.ambiguous_probability(100, [10, 50]).round(2)
    array([0.1 , 0.84])
    """
    cases, features = _sizes(n, n_features)
    whole = _share(cases, features)
    tiny = whole < 1e-200
    ratio = np.array(_share(cases, features - 1) / np.where(tiny, 1.0, whole))
    ratio[tiny] = _tail_ratio(cases[tiny], features[tiny])
    return ratio[()]


def _share(cases: Ints, features: Ints) -> Floats:
    """P(Binomial(N - 1, 1/2) < d)."""
    tail = betainc(np.maximum(cases - features, 1), np.maximum(features, 1), 0.5)
    return np.where(features >= cases, 1.0, np.where(features == 0, 0.0, tail))


def _tail_ratio(cases: Ints, features: Ints) -> Floats:
    """The ratio where both counts underflow, from terms relative to binom(N - 1, d - 1).

    That far into the tail the terms fall geometrically.
    """
    k = features - 1
    term, earlier = np.ones(len(k)), np.zeros(len(k))
    while (term > 1e-18 * earlier).any():
        term = term * np.maximum(k, 0) / (cases - k)
        earlier += term
        k = k - 1
    return earlier / (1 + earlier)


def _sizes(n: ArrayLike, n_features: ArrayLike) -> tuple[Ints, Ints]:
    both = np.array(np.broadcast_arrays(n, n_features))
    if (
        both.dtype.kind not in "iuf"
        or not (np.isfinite(both) & (both >= 1)).all()
        or (both % 1).any()
    ):
        raise InputError(
            f"n and n_features must be whole numbers from 1 up; got {n!r} and {n_features!r}."
        )
    return both[0, ...].astype(np.int64), both[1, ...].astype(np.int64)
