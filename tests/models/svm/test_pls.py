import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support import gaussian_cases

from fewcase import PLSTransformer


def test_passes_the_estimator_checks():
    check_estimator(PLSTransformer(), on_skip=None)


@pytest.mark.parametrize("counts", [(20, 15), (10, 15, 12)])
@pytest.mark.parametrize("features", [6, 80])
def test_scores_and_vip_match_nipals(counts, features):
    X, y = gaussian_cases(counts, features)
    ours = PLSTransformer(3, standardize=False).fit(X, y)
    theirs = PLSRegression(3, scale=False, tol=1e-20, max_iter=9999).fit(X, np.eye(len(counts))[y])
    np.testing.assert_allclose(ours.transform(X + 1), theirs.transform(X + 1), atol=1e-5)
    explained = (theirs.x_scores_**2).sum(axis=0) * (theirs.y_loadings_**2).sum(axis=0)
    vip = np.sqrt(features * theirs.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(ours.vip_, vip, atol=1e-5)


def test_vip_finds_the_features_that_matter_in_any_units():
    X, y = gaussian_cases((40, 40), 30, shift=2.0)
    vip = PLSTransformer(2).fit(X * np.logspace(-9, 9, 30), y).vip_
    assert set(np.argsort(vip)[-2:]) == {0, 1}


def test_the_names_of_classes_do_not_matter():
    X, y = gaussian_cases((10, 15, 12))
    renamed = np.array(["c", "a", "b"])[y]
    scores = [PLSTransformer(2).fit_transform(X, labels) for labels in (y, renamed)]
    np.testing.assert_allclose(*scores, atol=1e-10)


def test_components_beyond_the_rank_are_zero():
    X, y = gaussian_cases(features=2)
    scores = PLSTransformer(4).fit_transform(np.hstack([X, X]), y)
    assert scores.any(axis=0).tolist() == [True, True, False, False]


def test_a_pipeline_finds_nothing_in_noise():
    X, y = gaussian_cases((50, 50), 500, shift=0)
    assert (
        cross_val_score(make_pipeline(PLSTransformer(2), LogisticRegression()), X, y).mean() < 0.65
    )
