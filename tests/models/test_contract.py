"""What every built-in model promises."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator
from support import estimator, gaussian_cases

import fewcase
from fewcase.core.decisions import Fold
from fewcase.models.catalogue import MODEL_NAMES


@pytest.fixture(params=[*MODEL_NAMES, "selecting"])
def model(request):
    if request.param == "selecting":
        return fewcase.SelectingClassifier(k=3)
    model = estimator(request.param)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_the_estimator_checks(model):
    check_estimator(model)


@pytest.mark.parametrize(("counts", "features"), [((9, 21), 4), ((8, 8, 8), 60)])
def test_evaluate_equals_plain_cross_validation(model, counts, features):
    X, y = gaussian_cases(counts, features, shift=1.5)
    cv = StratifiedKFold(4, shuffle=True, random_state=0)
    result = fewcase.evaluate(X, y, model, cv=cv, permutations=0)
    np.testing.assert_array_equal(
        result.predictions.predicted, cross_val_predict(model, X, y, cv=cv)
    )


def test_a_batch_of_labellings_equals_one_fit_each(model):
    X, y = gaussian_cases((10, 12, 14), 6)
    fold = Fold(np.arange(28), np.arange(28, 36))
    labellings = np.random.default_rng(0).permuted(np.tile(y[:28], (6, 1)), axis=1).astype(np.int8)
    batch = next(model.prepare(X, [fold], None)).decide(labellings, 3, scored=False)
    plain = [clone(model).fit(X[:28], labels).predict(X[28:]) for labels in labellings]
    np.testing.assert_array_equal(batch.predicted, plain)


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1, 1e9), (np.logspace(-9, 9, 5), 0)])
def test_ignores_units_and_offsets(model, unit, offset):
    X, y = gaussian_cases((40, 40))
    moved = X * unit + offset
    expected = clone(model).fit(X[:40], y[:40]).predict(X[40:])
    np.testing.assert_array_equal(model.fit(moved[:40], y[:40]).predict(moved[40:]), expected)


def test_other_new_cases_change_no_prediction(model):
    X, y = gaussian_cases((20, 20), 30)
    model.fit(X[:30], y[:30])
    crowded = model.predict(np.vstack([X[30:], 1e6 * X[:5]]))
    np.testing.assert_array_equal(crowded[:10], [model.predict([case])[0] for case in X[30:]])


def test_wide_noise_scores_chance(model):
    scores = [
        fewcase.evaluate(
            *gaussian_cases((15, 15), 200, shift=0, seed=seed),
            model,
            cv=StratifiedKFold(5),
            permutations=0,
        ).balanced_accuracy.value
        for seed in range(12)
    ]
    assert 0.38 < np.mean(scores) < 0.6
