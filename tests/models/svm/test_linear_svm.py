import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import gaussian_cases

from fewcase import InputError, LinearSVM


@pytest.mark.parametrize("class_weight", ["balanced", None, {0: 0.5, 1: 3.0}])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("features", [4, 100])
def test_scores_are_those_of_libsvm(features, standardize, class_weight):
    X, y = gaussian_cases((40, 20), features)
    X *= np.linspace(0.5, 3, features)
    ours = LinearSVM(0.3, standardize, class_weight).fit(X[:45], y[:45])
    svm = SVC(kernel="linear", C=0.3, class_weight=class_weight, tol=1e-8)
    theirs = make_pipeline(StandardScaler(with_std=standardize), svm).fit(X[:45], y[:45])
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)


def test_each_pair_of_classes_has_the_plane_of_libsvm():
    X, y = gaussian_cases((20, 12, 15), 4)
    ours = LinearSVM(standardize=False).fit(X + 3, y)
    theirs = SVC(kernel="linear", class_weight="balanced", tol=1e-8).fit(X + 3, y)
    np.testing.assert_allclose(ours.coef_, -theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.intercept_, -theirs.intercept_, atol=1e-3)


def test_a_class_that_wins_all_its_duels_is_predicted():
    X, y = gaussian_cases((20, 12, 15, 15), 4)
    model = LinearSVM().fit(X, y)
    clear = model.decision_function(X).max(axis=1) > 0
    svm = make_pipeline(StandardScaler(), SVC(kernel="linear", class_weight="balanced", tol=1e-8))
    assert clear.mean() > 0.8
    np.testing.assert_array_equal(model.predict(X)[clear], svm.fit(X, y).predict(X)[clear])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "positive number"),
        ({"C": np.nan}, "positive number"),
        ({"class_weight": "equal"}, "'balanced', None"),
        ({"class_weight": {0: 1.0}}, "each of the classes"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        LinearSVM(**settings).fit(*gaussian_cases())
