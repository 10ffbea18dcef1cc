import mpmath
import numpy as np
import pytest

from fewcase import InputError, proxy_mse
from fewcase.theory.proxy import (
    proxy_bias,
    proxy_bound,
    proxy_drop,
    proxy_reduction,
    proxy_size,
    proxy_variance,
)


@pytest.mark.parametrize(
    ("n", "features", "published", "exact"),
    [
        (12, 7, 185.439539, 596.730049),
        (47, 7, 0.824066, 1.823777),
        (50, 10, 2.000635, 4.349264),
        (200, 10, 0.148339, 0.439406),
        (100, 30, 23.901420, 38.564205),
    ],
)
def test_known_values(n, features, published, exact):
    assert proxy_mse(n, features) == pytest.approx(exact, abs=1e-6)
    assert proxy_mse(n, features, formula="published") == pytest.approx(published, abs=1e-6)


def test_the_exact_formula_and_not_the_published_one_matches_simulation():
    n, features, runs = 30, 3, 60_000
    rng = np.random.default_rng(0)
    train, new = rng.normal(size=(runs, n, features)), rng.normal(size=(runs, features))
    means = train.mean(axis=1)
    centred = train - means[:, None]
    covariance = centred.mT @ centred / (n - 1)
    distance = np.einsum("ri,rij,rj->r", new - means, np.linalg.inv(covariance), new - means)
    error = (np.linalg.slogdet(covariance)[1] + distance - (new**2).sum(axis=1)) / 2
    margin = 4 / np.sqrt(runs)
    assert abs(error.mean() - proxy_bias(n, features)) < margin * error.std()
    assert abs(np.mean(error**2) - proxy_mse(n, features)) < margin * np.std(error**2)
    assert np.mean(error**2) > 1.5 * proxy_mse(n, features, "published")


def textbook_terms(n, features):
    """Bias and both variances, summed term by term."""
    N, M = mpmath.mpf(n), features
    c, k = 1 + 1 / N, (N - 1) / (N - M - 2)
    halves = [(N - m) / 2 for m in range(1, M + 1)]
    # Both functions step down by recurrence, which keeps 100,000 features quick.
    psi, slope = [[mpmath.psi(order, x) for x in halves[:2]] for order in (0, 1)]
    for x in halves[2:]:
        psi.append(psi[-2] - 1 / x)
        slope.append(slope[-2] + 1 / x**2)
    bias = (mpmath.fsum(psi) + M * mpmath.log(2 / (N - 1)) + k * c * M - M) / 2
    common = M / mpmath.mpf(2) + mpmath.fsum(slope) / 4 - M * k
    exact = c**2 * k**2 * M * (1 + (M + 2) / (N - M - 4)) / 2 - c * k * M / (N - M - 2)
    published = k**2 * (M * c + 2 * M * c**2) / (N - M - 4) / 4 + k**2 * M * c / 2
    return [float(term) for term in (bias, common + exact, common + published)]


@pytest.mark.parametrize(
    ("n", "features"),
    [(m + extra, m) for m in (1, 2, 7, 301) for extra in (4.5, 5, 38, 4000, 10**9)]
    + [(100_005, 100_000), (10**9, 100_000)],
)
def test_digits_survive_large_sizes(n, features):
    with mpmath.workdps(50):
        expected = textbook_terms(n, features)
    variances = [proxy_variance(n, features, formula) for formula in ("exact", "published")]
    np.testing.assert_allclose([proxy_bias(n, features), *variances], expected, rtol=1e-11)


def test_sizes_and_features_broadcast():
    table = proxy_mse([[40], [90], [500]], [3, 20])
    assert table[1, 1] == pytest.approx(proxy_mse(90, 20))
    assert (np.diff(table, axis=0) < 0).all()
    assert isinstance(proxy_mse(40, 3), float)


def test_decibels_are_the_papers():
    np.testing.assert_allclose(
        proxy_drop([12, 32, 47], 7, "published"), [0, 9.84, 11.76], atol=0.01
    )
    assert proxy_reduction(50, 7, "published") == pytest.approx(0.94, abs=0.005)
    sizes = [proxy_size(7, d, f).per_class for f in ("published", "exact") for d in (10, 12)]
    assert sizes == [33, 50, 28, 42]


@pytest.mark.parametrize("features", [1, 13, 100_000])
@pytest.mark.parametrize("drop", [4, 12, 40])
def test_the_size_is_the_first_past_the_drop(features, drop):
    n = proxy_size(features, drop).per_class
    assert proxy_drop(n - 1, features) < drop <= proxy_drop(n, features)


def test_the_smallest_class_counts_and_subclasses_multiply():
    assert proxy_bound([200, 47, 90], 7) == proxy_mse(47, 7)
    size = proxy_size(7, n_classes=3, n_components=2)
    assert (size.per_subclass, size.per_class, size.total) == (42, 84, 252)
    assert proxy_size(7, drop=0).per_class == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: proxy_mse([50, 11], 7), "12 or more"),
        (lambda: proxy_mse(np.nan, 7), "12 or more"),
        (lambda: proxy_mse(50, 0), "number of features"),
        (lambda: proxy_mse(50, 2.5), "number of features"),
        (lambda: proxy_mse(50, 7, "paper"), "'exact', 'published'"),
        (lambda: proxy_size(7, -1), "from 0 to"),
    ],
)
def test_impossible_values_name_the_range(call, message):
    with pytest.raises(InputError, match=message):
        call()
