from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.optimize import linprog

from fewcase import InputError
from fewcase.theory.cover import ambiguous_probability, separable_count, separable_probability


def test_the_count_is_the_number_of_separable_labellings():
    points = np.random.default_rng(0).normal(size=(6, 3))
    separable = sum(
        linprog(np.zeros(3), -np.c_[list(signs)] * points, -np.ones(6), bounds=(None, None)).success
        for signs in product([-1, 1], repeat=6)
    )
    assert separable_count(6, 3) == separable


def test_small_sizes_follow_equations_15_to_17():
    n, d = np.mgrid[1:14, 1:16]
    count = np.vectorize(lambda n, d: 2 * sum(comb(n - 1, k) for k in range(d)))
    np.testing.assert_array_equal(np.vectorize(separable_count)(n, d), count(n, d))
    np.testing.assert_allclose(separable_probability(n, d), count(n, d) / 2.0**n)
    np.testing.assert_allclose(ambiguous_probability(n, d), count(n, d - 1) / count(n, d))


@pytest.mark.parametrize(("n", "d"), [(100_000, 2), (100_000, 3000), (5000, 1400), (5000, 2400)])
def test_large_sizes_match_exact_arithmetic(n, d):
    count = separable_count(n, d)
    ambiguous = Fraction(separable_count(n, d - 1), count)
    assert separable_probability(n, d) == pytest.approx(count / 2**n, rel=1e-9, abs=1e-300)
    assert ambiguous_probability(n, d) == pytest.approx(float(ambiguous), rel=1e-9)


def test_the_limits_of_figure_12():
    assert separable_probability(100_000, 50_000) == pytest.approx(0.5)
    d = np.array([20_000, 40_000, 47_000, 60_000])
    limit = np.minimum(1, 1 / (100_000 / d - 1))
    np.testing.assert_allclose(ambiguous_probability(100_000, d), limit, atol=1e-3)


@pytest.mark.parametrize("n", [0, 2.5, np.nan, "ten"])
def test_sizes_must_be_whole_and_positive(n):
    with pytest.raises(InputError, match="whole numbers"):
        separable_probability(n, 3)
