"""The two SVM solvers, against libsvm's objective and against each other."""

import numpy as np
import pytest
from sklearn.svm import SVC

from fewcase.models.svm.dual_solver import fit_planes
from fewcase.models.svm.line_solver import fit_lines

KINDS = {
    "gaussian": lambda X, signs: X,
    "binary": lambda X, signs: (X > 0.5) * 1.0,
    "two tight clusters": lambda X, signs: 1e-5 * X + signs[:, None],
    "repeated cases": lambda X, signs: X[np.arange(len(X)) % 5],
    "constant": lambda X, signs: 0 * X,
}


def problems(kind, features, count=25):
    rng = np.random.default_rng(features)
    for _ in range(count):
        signs = np.append(np.int8([-1, 1]), rng.choice(np.int8([-1, 1, 1, 0]), rng.integers(40)))
        X = KINDS[kind](rng.normal(size=(len(signs), features)), signs)
        sizes = np.array([(signs < 0).sum(), (signs > 0).sum()])
        weights = rng.choice([np.ones(2), sizes.mean() / sizes, rng.uniform(0.2, 5, 2)])
        yield X - X.mean(axis=0), signs, 10.0 ** rng.integers(-2, 2) * weights


def objective(X, signs, costs, w, b):
    hinge = np.maximum(0, 1 - signs * (X @ w + b)) * np.abs(signs)
    return w @ w / 2 + np.where(signs > 0, costs[1], costs[0]) @ hinge


def libsvm_objective(X, signs, costs):
    svm = SVC(kernel="linear", class_weight={-1: costs[0], 1: costs[1]}, tol=1e-6)
    svm.fit(X[signs != 0], signs[signs != 0])
    return objective(X, signs, costs, svm.coef_[0], svm.intercept_[0])


@pytest.mark.parametrize("kind", KINDS)
def test_sorting_is_at_least_as_good_as_libsvm(kind):
    for X, signs, costs in problems(kind, 1):
        w, b = fit_lines(X.T.copy(), signs[None], costs[None])
        assert objective(X, signs, costs, w, b) <= libsvm_objective(X, signs, costs) + 1e-9


@pytest.mark.parametrize("features", [3, 50])
@pytest.mark.parametrize("kind", KINDS)
def test_active_set_is_at_least_as_good_as_libsvm(kind, features):
    for X, signs, costs in problems(kind, features, count=12):
        linear, b = fit_planes((X @ X.T)[None], True, signs[None], costs[None])
        w = np.linalg.lstsq(X, linear[0], rcond=1e-10)[0]
        assert objective(X, signs, costs, w, b) <= libsvm_objective(X, signs, costs) + 1e-7


@pytest.mark.parametrize("kind", KINDS)
def test_both_solvers_find_the_same_line_and_intercept(kind):
    for X, signs, costs in problems(kind, 1, count=100):
        w, b = fit_lines(X.T.copy(), signs[None], costs[None])
        linear, intercept = fit_planes(X[None], False, signs[None], costs[None])
        np.testing.assert_allclose(linear[0] + intercept, w * X[:, 0] + b, atol=1e-7)


def test_separated_classes_get_the_widest_margin():
    w, b = fit_lines(np.array([[9.0, 5, 1, -3]]), np.int8([[-1, -1, 1, 1]]), np.ones((1, 2)))
    assert (w[0], b[0]) == (-0.5, 1.5)
