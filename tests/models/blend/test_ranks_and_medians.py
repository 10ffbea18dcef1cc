"""The quick ways to rank and to fill gaps, against their definitions."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

from fewcase.core.views import View
from fewcase.models.blend.kernels import joined_order, table_order
from fewcase.models.blend.loops import centred_ranks, compare_with
from fewcase.steps.encoding import Encoder


@pytest.mark.parametrize("seed", range(20))
def test_standings_count_those_below_less_those_above(seed):
    rng = np.random.default_rng(seed)
    n, n_features = rng.integers(2, 40, size=2)
    X, m = (rng.normal(size=(n, n_features)) * 10.0 ** (seed % 3)).round(), rng.integers(1, n + 1)
    expected = np.sign(X[:, None] - X[:m]).sum(axis=1)
    order = table_order(X)
    np.testing.assert_array_equal(centred_ranks(X, m), expected)
    np.testing.assert_array_equal(compare_with(order, order[:m]), expected)
    np.testing.assert_array_equal(joined_order(table_order(X[:-1]), X[:-1], X[-1]), order)


@pytest.mark.parametrize("seed", range(20))
def test_gaps_get_the_training_median(seed):
    rng = np.random.default_rng(seed)
    X, n_train = rng.normal(size=(12, 30)), rng.integers(1, 12)
    X[rng.random(X.shape) < rng.random(30)] = np.nan
    given = X.copy()
    expected = (
        SimpleImputer(strategy="median", keep_empty_features=True).fit(X[:n_train]).transform(X)
    )
    expected[:, np.isnan(X[:n_train]).all(axis=0)] = 0
    np.testing.assert_allclose(Encoder.of(View(X[:n_train])).encoded(X), expected)
    np.testing.assert_array_equal(X, given)
