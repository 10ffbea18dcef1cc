import numpy as np
import pytest
from models.svm.svm_reference import baseline_scores
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import RidgeClassifier
from support import gaussian_cases

from fewcase import InputError, ProjectionSVM
from fewcase.core.decisions import Fold

PROJECTIONS = [("pls", 1), ("pls", 3), ("ols", 1)]


@pytest.mark.parametrize("class_weight", ["balanced", None])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("features", [5, 100])
@pytest.mark.parametrize(("projection", "n_components"), PROJECTIONS)
def test_scores_match_the_reference(projection, n_components, features, standardize, class_weight):
    X, y = gaussian_cases((35, 25), features)
    X *= np.linspace(0.5, 3, features)
    model = ProjectionSVM(projection, n_components, 1.0, standardize, class_weight)
    expected = baseline_scores(X[:40], y[:40], X[40:], model)
    scores = model.fit(X[:40], y[:40]).decision_function(X[40:])
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    np.testing.assert_allclose(X[40:] @ model.coef_[0] + model.intercept_, expected, atol=1e-4)


@pytest.mark.parametrize("counts", [(16, 14), (10, 8, 12)])
@pytest.mark.parametrize(("projection", "n_components"), PROJECTIONS)
def test_a_shared_gram_matrix_of_offset_float32_gives_the_plain_fit(
    projection, n_components, counts
):
    X, y = gaussian_cases(counts, 3000)
    X = (X + 1e4).astype(np.float32)
    X[0] *= 1e6  # held out, so it must cost the other cases no precision
    fold = Fold(np.arange(5, 30), np.arange(5))
    labels = np.random.default_rng(0).permuted(np.tile(y[5:], (3, 1)), axis=1)
    model = ProjectionSVM(projection, n_components, standardize=False)
    scores = next(model.prepare(X, [fold], None)).decide(labels, len(counts), scored=True).scores
    for fast, labelling in zip(scores, labels, strict=True):
        plain = model.fit(X[5:], labelling).decision_function(X[1:5])
        np.testing.assert_allclose(fast[1:, 1] if len(counts) == 2 else fast[1:], plain, atol=1e-7)


def test_least_squares_ignores_units_even_unstandardised():
    X, y = load_breast_cancer(return_X_y=True)
    scores = [ProjectionSVM("ols", standardize=s).fit(X, y).decision_function(X) for s in (0, 1)]
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_a_class_between_two_others_is_not_masked():
    X, y = load_iris(return_X_y=True)
    models = [ProjectionSVM("ols"), RidgeClassifier(alpha=1e-9)]
    pairwise, against_the_rest = ((m.fit(X, y).predict(X[y == 1]) == 1).mean() for m in models)
    assert pairwise > against_the_rest + 0.1


def test_components_beyond_the_rank_add_nothing():
    X, y = gaussian_cases(features=2)
    X = np.hstack([X, X])
    two, many = (ProjectionSVM(n_components=k).fit(X, y).decision_function(X) for k in (2, 50))
    np.testing.assert_allclose(two, many, atol=1e-8)


@pytest.mark.parametrize("projection", ["pls", "ols"])
@pytest.mark.parametrize(
    "X", [np.full((4, 2), 0.1), [[0.1, 0.1], [0.7, 0.7], [0.1, 0.7], [0.7, 0.1]]]
)
def test_equal_class_means_give_a_constant_model(projection, X):
    model = ProjectionSVM(projection).fit(X, [0, 0, 1, 1])
    assert not model.decision_function([[5.0, -3.0], [0.0, 1.0]]).any()


@pytest.mark.parametrize("settings", [{"projection": "pca"}, {"n_components": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        ProjectionSVM(**settings).fit(*gaussian_cases())
