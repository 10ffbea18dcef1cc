import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.linear_model import Ridge
from support import gaussian_cases

import fewcase
from fewcase.core.decisions import Fold
from fewcase.models.blend.kernels import blend_kernels, table_order
from fewcase.models.blend.ridge import PENALTIES, Members


def plain_kernels(X, n):
    z = np.clip((X - X[:n].mean(axis=0)) / X[:n].std(axis=0), -3, 3)
    ranks = np.sign(X[:, None] - X[:n]).sum(axis=1)
    squared, blocks = cdist(z, z[:n], "sqeuclidean"), cdist(ranks, ranks[:n], "cityblock")
    kernels = [
        z @ z[:n].T,
        ranks @ ranks[:n].T,
        np.exp(-squared / squared[:n].mean()),
        np.exp(-blocks / blocks[:n].mean()),
    ]
    return np.array([k / (k[:n].diagonal().mean() - k[:n].mean()) for k in kernels])


def plain_ridge(kernel, train, test, targets, penalty):
    """Solves the bordered system of kernel ridge with a free intercept."""
    n = len(train)
    system = np.block(
        [[kernel[np.ix_(train, train)] + penalty * np.eye(n), np.ones((n, 1))], [np.ones(n), 0]]
    )
    solution = np.linalg.solve(system, np.vstack([targets[train], np.zeros(targets.shape[1])]))
    return kernel[np.ix_(test, train)] @ solution[:-1] + solution[-1]


def plain_blend(X, y, subjects):
    """Refits every member for every left-out subject."""
    n, targets = len(y), np.eye(y.max() + 1)[y]
    rows, left_out, new = np.arange(n), [], []
    for kernel in plain_kernels(X, n):
        for penalty in PENALTIES:
            scores = np.empty(targets.shape)
            for subject in set(subjects):
                own = subjects == subject
                scores[own] = plain_ridge(kernel, rows[~own], rows[own], targets, penalty)
            left_out.append(scores)
            new.append(plain_ridge(kernel, rows, np.arange(n, len(X)), targets, penalty))
    errors = ((np.array(left_out) - targets) ** 2).sum(axis=(1, 2))
    weights = (errors / errors.min()) ** (-1.5 * np.sqrt(len(set(subjects))))
    left_out, new = (np.average(scores, axis=0, weights=weights) for scores in (left_out, new))
    return new - np.mean([left_out[y == k].mean(axis=0) for k in set(y)], axis=0)


@pytest.mark.parametrize("features", [7, 1500])
@pytest.mark.parametrize("shared", [False, True])
def test_kernels_match_their_definitions(features, shared):
    X = np.random.default_rng(0).standard_t(2, size=(30, features)).round(1)
    rows = np.random.default_rng(1).permutation(30)[:27]
    found = blend_kernels(X, rows, 20, table_order(X) if shared else None).values
    np.testing.assert_allclose(found, plain_kernels(X[rows], 20), atol=1e-5)


def assert_calibrates(probabilities, scores):
    """The logits are the scores times one positive slope."""
    logits = np.log(probabilities) - np.log(probabilities).mean(axis=1, keepdims=True)
    slope = np.linalg.norm(logits) / np.linalg.norm(scores)
    np.testing.assert_allclose(logits / slope, scores, atol=1e-8)


@pytest.mark.parametrize("counts", [(20, 40), (20, 20, 20)])
@pytest.mark.parametrize("repeated", [False, True])
def test_equals_a_blend_that_refits(counts, repeated):
    X, y = gaussian_cases(counts)
    subjects = np.random.default_rng(0).integers(12, size=30) if repeated else np.arange(30)
    model = fewcase.BlendClassifier().fit(X[:30], y[:30], subjects if repeated else None)
    assert_calibrates(model.predict_proba(X[30:]), plain_blend(X, y[:30], subjects))


@pytest.mark.parametrize("repeated", [False, True])
def test_linear_kernels_of_low_rank_change_nothing(repeated):
    X, y = gaussian_cases((40, 50, 40))
    X = np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2]])
    subjects = np.random.default_rng(0).integers(40, size=130) if repeated else np.arange(130)
    fold, expected = Fold.first(110, 130), plain_blend(X, y[:110], subjects[:110])
    prepared = next(fewcase.BlendClassifier().prepare(X, [fold], subjects))
    model = fewcase.BlendClassifier().fit(X[:110], y[:110], subjects[:110])
    for found in (
        prepared.decide(y[None, :110], 3, scored=True).scores[0],
        model.predict_proba(X[110:]),
    ):
        assert_calibrates(found, expected)


@pytest.mark.parametrize("n", [30, 150, 700])
def test_single_precision_picks_the_same_classes(n):
    X, y = gaussian_cases((n // 2 + 20,) * 2)
    labellings = np.random.default_rng(0).permuted(np.tile(y[:n], (30, 1)), axis=1)
    prepared = next(fewcase.BlendClassifier().prepare(X, [Fold.first(n, n + 40)], None))
    quick, exact = (prepared.decide(labellings, 2, scored=scored) for scored in (False, True))
    np.testing.assert_array_equal(quick.predicted, exact.predicted)


@pytest.mark.parametrize("n", [150, 700])
def test_constant_features_give_even_odds(n):
    model = fewcase.BlendClassifier().fit(np.ones((n, 3)), np.arange(n) % 2)
    np.testing.assert_allclose(model.predict_proba(np.ones((2, 3))), 0.5, atol=1e-6)


def test_low_rank_members_equal_ridge_on_a_linear_kernel():
    rng = np.random.default_rng(0)
    X, targets, subjects = rng.normal(size=(45, 4)), rng.normal(size=(40, 2)), np.arange(40) // 3
    kernel = (X @ X[:10].T)[None]
    members = Members(kernel[:, :40], subjects)
    own, ridge = subjects == 5, Ridge(PENALTIES[1])
    left_out = targets[own] - ridge.fit(X[:40][~own], targets[~own]).predict(X[:40][own])
    np.testing.assert_allclose(members.left_out_residuals(targets)[1, own], left_out)
    coefficients = members.coefficients(targets)
    new = kernel[:, 40:] @ coefficients[:, :-1] + coefficients[:, -1:]
    np.testing.assert_allclose(members.predictor(kernel[:, 40:])(targets), new)
    np.testing.assert_allclose(new[1], ridge.fit(X[:40], targets).predict(X[40:]))


def test_many_rows_reach_the_bayes_accuracy():
    X, y = gaussian_cases((2500, 2500))
    model = fewcase.BlendClassifier().fit(X[:900], y[:900])
    assert model.score(X[900:], y[900:]) == pytest.approx(norm.cdf(np.sqrt(2) / 2), abs=0.02)


def test_a_fold_of_many_rows_equals_a_fit():
    X, y = gaussian_cases((300, 300, 300))
    fold = Fold(np.arange(700), np.arange(700, 900))
    prepared = next(fewcase.BlendClassifier().prepare(X, [fold], None))
    expected = fewcase.BlendClassifier().fit(X[:700], y[:700]).predict_proba(X[700:])
    np.testing.assert_allclose(prepared.decide(y[None, :700], 3, scored=True).scores[0], expected)


def test_probabilities_are_for_equal_classes_whatever_the_sample():
    new, truth = gaussian_cases((1500, 1500), seed=99)
    said = [
        fewcase.BlendClassifier().fit(*gaussian_cases((100, 25), seed=s)).predict_proba(new)[:, 1]
        for s in range(10)
    ]
    said, truth = np.ravel(said), np.tile(truth, 10)
    bins = np.digitize(said, [0.2, 0.4, 0.6, 0.8])
    gaps = np.bincount(bins, said - truth) / np.bincount(bins)
    assert np.abs(gaps).max() < 0.06


def test_priors_follow_bayes_rule_and_predict_is_the_argmax():
    X, y = gaussian_cases((10, 40))
    equal = fewcase.BlendClassifier().fit(X, y).predict_proba(X + 0.3)
    model = fewcase.BlendClassifier(priors=[0.9, 0.1]).fit(X, y)
    given = model.predict_proba(X + 0.3)
    np.testing.assert_allclose(given[:, 0] / given[:, 1], 9 * equal[:, 0] / equal[:, 1])
    np.testing.assert_array_equal(model.predict(X + 0.3), given.argmax(axis=1))


def test_a_feature_constant_in_training_is_ignored():
    X, y = gaussian_cases()
    extra = np.r_[np.full(30, 0.1), np.arange(10.0)][:, None]
    wider = np.hstack([X, extra])
    np.testing.assert_allclose(
        fewcase.BlendClassifier().fit(wider[:30], y[:30]).predict_proba(wider[30:]),
        fewcase.BlendClassifier().fit(X[:30], y[:30]).predict_proba(X[30:]),
    )
