import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.metrics import recall_score
from support import gaussian_cases

from fewcase import GaussianClassifier, InputError
from fewcase.core.decisions import Fold

COVARIANCES = ["pooled", "class", "diagonal"]


def textbook_probabilities(X, y, new, covariance, weight, priors):
    """Full covariance matrices and SciPy's density."""
    X, new = (X - X.mean(axis=0)) / X.std(axis=0), (new - X.mean(axis=0)) / X.std(axis=0)
    classes = [X[y == k] for k in np.unique(y)]
    dof, identity = len(X) - len(classes), np.eye(X.shape[1])
    within = sum((len(cases) - 1) * np.cov(cases.T) for cases in classes)
    densities = []
    for cases in classes:
        own, sphere = np.cov(cases.T), np.diag(within).mean() / dof
        plain, target = {
            "pooled": (within / dof, sphere),
            "class": (own, ((len(cases) - 1) * np.diag(own).mean() + sphere) / len(cases)),
            "diagonal": (own * identity, (within + 1) / (dof + 1)),
        }[covariance]
        shrunk = (1 - weight) * plain + weight * target * identity
        densities.append(multivariate_normal(cases.mean(axis=0), shrunk).logpdf(new))
    return softmax(np.transpose(densities) + np.log(priors), axis=1)


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize(("features", "weight"), [(4, 0), (4, 0.3), (15, 0.3), (60, 0.8)])
def test_probabilities_follow_the_textbook(covariance, features, weight):
    X, y = gaussian_cases((9, 14, 20), features)
    new, priors = gaussian_cases((5, 5, 5), features, seed=1)[0], [0.5, 0.2, 0.3]
    model = GaussianClassifier(covariance, weight, priors).fit(X, y)
    expected = textbook_probabilities(X, y, new, covariance, weight, priors)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-6)


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("features", [3, 40])
def test_a_batch_of_labellings_equals_one_fit_for_each(covariance, features):
    X, _ = gaussian_cases((10, 10), features)
    rng = np.random.default_rng(0)
    labels = np.array([rng.permutation([0, 1, 2, *rng.integers(3, size=11)]) for _ in range(12)])
    model = GaussianClassifier(covariance)
    fold = next(model.prepare(X, [Fold(np.arange(14), np.arange(14, 20))], None))
    expected = [model.fit(X[:14], y).predict_proba(X[14:]) for y in labels]
    np.testing.assert_allclose(fold.decide(labels, 3, scored=True).scores, expected, atol=1e-8)


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("shrinkage", ["auto", 0])
@pytest.mark.parametrize("counts", [(1, 1), (1, 6), (2, 2, 2)])
@pytest.mark.parametrize("features", [1, 30])
def test_tiny_classes_are_told_apart_when_far_apart(covariance, shrinkage, counts, features):
    X, y = gaussian_cases(counts, features, shift=0)
    X += 50 * y[:, None]
    assert (GaussianClassifier(covariance, shrinkage).fit(X, y).predict(X) == y).all()


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_constant_features_change_nothing(covariance):
    X, y = gaussian_cases()
    padded = np.column_stack([X, np.full(len(X), 0.3)])
    model = GaussianClassifier(covariance)
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(padded, y).predict_proba(padded), expected, atol=1e-8)
    np.testing.assert_allclose(model.fit(padded[:, -1:], y).predict_proba([[0.3]]), [[0.5, 0.5]])


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_small_class_is_not_swamped_by_many_features(covariance):
    X, y = gaussian_cases((10, 40), 1000, shift=0)
    new, truth = gaussian_cases((200, 200), 1000, shift=0, seed=1)
    model = GaussianClassifier(covariance).fit(X + 0.25 * y[:, None], y)
    assert (
        recall_score(truth, model.predict(new + 0.25 * truth[:, None]), average=None).min() > 0.75
    )


def test_a_covariance_for_each_class_sees_a_difference_in_spread():
    X, y = gaussian_cases((15, 15), 20, shift=0)
    new, truth = gaussian_cases((200, 200), 20, shift=0, seed=1)
    model = GaussianClassifier("class").fit(X * (1 + y[:, None]), y)
    assert model.score(new * (1 + truth[:, None]), truth) > 0.9


@pytest.mark.parametrize(
    "parameters", [{"covariance": "full"}, {"shrinkage": 2}, {"shrinkage": None}, {"priors": [1]}]
)
def test_bad_parameters_are_refused_at_fit(parameters):
    with pytest.raises(InputError):
        GaussianClassifier(**parameters).fit(*gaussian_cases())
