import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture
from support import gaussian_cases

from fewcase import GaussianClassifier, InputError, MixtureClassifier
from fewcase.core.decisions import Fold

CORNERS = np.array([[2, 2], [2, -2], [-2, -2], [-2, 2]])


def crossed(per_corner, features=2, seed=0):
    """Each class holds two opposite corners, which no line separates."""
    X, corner = gaussian_cases([per_corner] * 4, features, shift=0, seed=seed)
    X[:, :2] += CORNERS[corner]
    return X, corner % 2, corner


def test_em_agrees_with_scikit_learn():
    X, y, _ = crossed(300)
    new = crossed(50, seed=1)[0]
    densities = [
        GaussianMixture(2, random_state=0).fit(X[y == k]).score_samples(new) for k in (0, 1)
    ]
    found = MixtureClassifier(shrinkage=0).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(found, softmax(densities, axis=0).T, atol=0.01)


def test_labelled_subclasses_give_the_plain_estimates():
    X, corner = gaussian_cases((8, 12, 20, 9, 15), 3)
    y = corner % 2
    densities = np.zeros((len(X), 2))
    for c in range(5):
        cases, share = X[corner == c], np.mean(corner[y == c % 2] == c)
        densities[:, c % 2] += share * multivariate_normal(cases.mean(0), np.cov(cases.T)).pdf(X)
    model = MixtureClassifier(shrinkage=0).fit(X, y, subclasses=corner.astype(str))
    expected = densities / densities.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert model.n_components_.tolist() == [3, 2]


def test_the_number_of_components_is_chosen_for_each_class():
    X, blob = gaussian_cases([60] * 4, 2, shift=0)
    model = MixtureClassifier("auto").fit(X + 2 * CORNERS[blob], blob > 0)
    assert model.n_components_.tolist() == [1, 3]


def test_one_component_is_qda():
    X, y = gaussian_cases((12, 7, 20), 9)
    expected = GaussianClassifier("class").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(MixtureClassifier(1).fit(X, y).predict_proba(X), expected, atol=1e-8)


def test_subclasses_are_found_with_fewer_cases_than_features():
    def wide(per_corner, seed):
        X, corner = gaussian_cases([per_corner] * 4, 60, shift=0, seed=seed)
        return X + np.repeat(CORNERS[corner], 30, axis=1) / 3, corner % 2

    assert MixtureClassifier().fit(*wide(8, 0)).score(*wide(100, 1)) > 0.95


@pytest.mark.parametrize("n_components", [2, 3, "auto"])
@pytest.mark.parametrize("features", [2, 50])
def test_a_batch_of_labellings_equals_one_fit_for_each(n_components, features):
    X, y, _ = crossed(12, features)
    rng = np.random.default_rng(0)
    labels = np.array([y[:40], *(rng.permutation(y)[:40] for _ in range(5)), np.arange(40) < 1])
    model = MixtureClassifier(n_components, priors=[0.3, 0.7])
    fold = next(model.prepare(X, [Fold(np.arange(40), np.arange(40, 48))], None))
    expected = [model.fit(X[:40], row).predict_proba(X[40:]) for row in labels]
    np.testing.assert_allclose(fold.decide(labels, 2, scored=True).scores, expected, atol=1e-7)


@pytest.mark.parametrize("shrinkage", ["auto", 0])
def test_repeated_cases_do_no_harm(shrinkage):
    X, y = np.repeat([[0.0, 1], [1, 0], [1, 1]], 8, axis=0), np.repeat([0, 1, 1], 8)
    assert MixtureClassifier(3, shrinkage).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("n_components", [0, 1.5, "bic"])
def test_bad_numbers_of_components_are_refused(n_components):
    with pytest.raises(InputError, match="n_components"):
        MixtureClassifier(n_components).fit(*gaussian_cases())
