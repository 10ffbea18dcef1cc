import logging
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support import gaussian_cases

import fewcase
from fewcase.core.design import make_design
from fewcase.validation import evaluation
from fewcase.validation.folds import draw_folds
from fewcase.validation.intervals import DISCOUNT, accuracy_interval, auc_interval, wilson

CV = StratifiedKFold(4)


def mixed_table():
    X, y = gaussian_cases((20, 20), 3)
    words = np.random.default_rng(0).choice(["a", "b"], 40)
    return pd.DataFrame(X, columns=["p", "q", "r"]).mask(X > 1.5).assign(word=words), y


@pytest.mark.parametrize(
    "model",
    [make_pipeline(StandardScaler(), SVC()), LogisticRegression(class_weight={"x": 3, "y": 1})],
)
def test_figures_equal_scikit_learns(model):
    X, y = gaussian_cases((24, 16))
    y = np.array(["x", "y"])[y]
    result = fewcase.evaluate(X, y, model, cv=CV, permutations=0)
    predicted, figures = cross_val_predict(model, X, y, cv=CV), result.classes["y"]
    np.testing.assert_array_equal(result.confusion_matrix, metrics.confusion_matrix(y, predicted))
    found = [
        result.balanced_accuracy.value,
        result.accuracy,
        result.auc.value,
        result.sensitivity.value,
        result.specificity.value,
        figures.positive_predictive_value,
        figures.negative_predictive_value,
        figures.negative_likelihood_ratio,
    ]
    assert found == pytest.approx(
        [
            metrics.balanced_accuracy_score(y, predicted),
            metrics.accuracy_score(y, predicted),
            cross_val_score(model, X, y, cv=CV, scoring="roc_auc").mean(),
            *metrics.recall_score(y, predicted, average=None)[::-1],
            *metrics.precision_score(y, predicted, average=None)[::-1],
            (1 - result.sensitivity.value) / result.specificity.value,
        ]
    )


def test_auc_of_three_classes_is_hand_and_tills():
    X, y = gaussian_cases((12, 16, 20))
    expected = cross_val_score(GaussianNB(), X, y, cv=CV, scoring="roc_auc_ovo").mean()
    assert fewcase.evaluate(X, y, GaussianNB(), cv=CV, permutations=0).auc.value == pytest.approx(
        expected
    )


def test_the_positive_class_swaps_sensitivity_and_specificity():
    X, y = gaussian_cases((14, 26))
    usual, swapped = (fewcase.evaluate(X, y, positive=k, permutations=19) for k in (1, 0))
    assert (usual.positive, swapped.positive) == ("1", "0")
    assert usual.sensitivity.value == pytest.approx(swapped.specificity.value)
    assert (usual.auc.value, usual.p_value) == pytest.approx((swapped.auc.value, swapped.p_value))


def test_prevalence_converts_predictive_values_and_probabilities():
    result = fewcase.evaluate(*gaussian_cases(), permutations=0, prevalence=0.1)
    found, alarms = 0.1 * result.sensitivity.value, 0.9 * (1 - result.specificity.value)
    assert result.classes["1"].positive_predictive_value == pytest.approx(found / (found + alarms))
    assert result.classes["1"].positive_likelihood_ratio == pytest.approx(9 * found / alarms)
    equal = result.predictions.scores[:, 1]
    assert result.scores_at_prevalence()[:, 1] == pytest.approx(equal / (equal + 9 * (1 - equal)))


def test_text_and_gaps_are_handled_as_a_pipeline_would():
    table, y = mixed_table()
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), ["p", "q", "r"]), (OneHotEncoder(), ["word"])
    )
    pipeline = make_pipeline(columns, fewcase.AutoClassifier())
    expected = cross_val_predict(pipeline, table, y, cv=CV, method="predict_proba")
    polars = pl.DataFrame(table.to_dict("list"))
    for X, model in ((table, "auto"), (polars, "auto"), (table, pipeline)):
        scores = fewcase.evaluate(X, y, model, cv=CV, permutations=0).predictions.scores
        np.testing.assert_allclose(scores, expected)


@pytest.mark.parametrize("model", ["auto", RandomForestClassifier(3)], ids=["auto", "forest"])
def test_the_seed_alone_fixes_the_result(model):
    X, y = gaussian_cases()
    cv = None if model == "auto" else KFold(3, shuffle=True)
    one, two, other = (
        fewcase.evaluate(X, y, model, cv=cv, permutations=9, rng=seed, jobs=jobs).to_json()
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    assert one == two != other


def test_a_looping_model_stops_when_the_score_is_clearly_chance():
    result = fewcase.evaluate(*gaussian_cases(shift=0), GaussianNB(), cv=CV)
    test = result.permutation
    assert test.stopped_early
    assert (test.null >= test.statistic - 1e-9).sum() == 20
    assert result.p_value == 20 / test.permutations


def test_a_looping_model_runs_every_permutation_for_a_real_effect():
    result = fewcase.evaluate(*gaussian_cases(shift=3), GaussianNB(), cv=CV, permutations=49)
    assert (result.p_value, result.permutation.permutations) == (1 / 50, 49)


def test_a_slow_model_gets_a_time_estimate_first(monkeypatch, caplog):
    clock = iter([0.0, 0.3])
    monkeypatch.setattr(evaluation, "perf_counter", lambda: next(clock, time.perf_counter()))
    with caplog.at_level(logging.WARNING, "fewcase"):
        fewcase.evaluate(*gaussian_cases(shift=0), GaussianNB(), cv=CV)
    assert "4,004 fits: about 20 minutes" in caplog.text


@pytest.mark.parametrize("seed", range(20))
def test_default_folds_partition_whole_subjects_and_spread_each_class(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(3, 12, size=rng.integers(2, 5))
    subjects = rng.permutation(np.arange(sizes.sum()).repeat(rng.integers(1, 4, sizes.sum())))
    y = np.arange(len(sizes)).repeat(sizes)[subjects]
    folds = draw_folds(make_design(y, subjects), None, rng).folds
    assert len(folds) == 10 * min(5, sizes.min())
    assert (np.bincount(np.concatenate([fold.test for fold in folds])) == 10).all()
    for fold in folds:
        assert not set(subjects[fold.train]) & set(subjects[fold.test])
        assert set(y[fold.train]) == set(y[fold.test]) == set(y)


def test_copies_of_a_subject_do_not_narrow_the_interval():
    X, y = gaussian_cases()
    single = fewcase.evaluate(X, y, GaussianNB(), permutations=0).balanced_accuracy
    rows = np.arange(40).repeat(5)
    copied = fewcase.evaluate(
        X[rows], y[rows], GaussianNB(), rows, permutations=0
    ).balanced_accuracy
    assert vars(copied) == pytest.approx(vars(single))


def test_cases_that_a_splitter_never_holds_out_are_not_counted():
    cv = ShuffleSplit(1, test_size=12, random_state=0)
    result = fewcase.evaluate(*gaussian_cases(), cv=cv, permutations=9)
    assert result.confusion_matrix.sum() == result.predictions.tested.sum() == 12
    assert result.balanced_accuracy.high - result.balanced_accuracy.low > 0.45


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (7, 20), (50, 50)])
def test_wilson_equals_scipys(hits, trials):
    interval = wilson(hits / trials, trials)
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_auc_interval_covers_the_area_of_two_gaussians():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [10, 30])
    areas = [metrics.roc_auc_score(y, rng.normal(size=40) + 1.19 * y) for _ in range(300)]
    intervals = [auc_interval(area, np.array([10.0, 30.0]), 1.0) for area in areas]
    assert 0.95 <= np.mean([i.low <= 0.8 <= i.high for i in intervals]) < 1


@pytest.mark.parametrize(("size", "power"), [(12, 0.5), (20, 0.5), (30, 1 / 3), (200, 0.25)])
def test_the_upper_end_allows_for_learning(size, power):
    plain, found = wilson(0.75, DISCOUNT * size), accuracy_interval(0.75, size, 0.5, 0.8)
    assert found.low == plain.low
    assert norm.ppf(found.high) == pytest.approx(norm.ppf(plain.high) / 0.8**power)


def test_accuracy_interval_covers_the_final_model():
    new, truth = gaussian_cases((1000, 1000), seed=999)
    covered = []
    for seed in range(80):
        X, y = gaussian_cases((12, 12), seed=seed)
        interval = fewcase.evaluate(X, y, permutations=0).balanced_accuracy
        final = fewcase.AutoClassifier().fit(X, y).score(new, truth)
        covered.append(interval.low <= final <= interval.high)
    assert np.mean(covered) >= 0.9


X20, Y20 = gaussian_cases((10, 10))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y20[:-1]}, "19 labels"),
        ({"y": np.zeros(20)}, "only one class"),
        ({"y": np.arange(20) < 2}, "only 2 cases"),
        ({"y": np.r_[np.nan, Y20[1:]]}, "label is missing"),
        ({"groups": Y20}, "only 1 subject"),
        ({"hold_out": Y20}, "only 1 hold-out group"),
        ({"X": X20[:, 0]}, "one column per feature"),
        ({"X": X20[:, :0]}, "no usable feature"),
        ({"X": X20 * np.array([1, np.inf, 1, 1, 1])}, "Infinite values in 'x1'"),
        ({"model": "best"}, "no model 'best'"),
        ({"model": LinearRegression()}, "scikit-learn classifier"),
        ({"cv": "lou"}, "cv must be"),
        ({"permutations": -1}, "from 0 to"),
        ({"positive": 7}, "positive class"),
        ({"prevalence": 10}, "between 0 and 1"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_input_names_the_cause(change, message):
    with pytest.raises(fewcase.InputError, match=message):
        fewcase.evaluate(**{"X": X20, "y": Y20} | change)


def test_leave_one_out_intervals_hold_for_case_based_learning_on_noise():
    results = [
        fewcase.evaluate(*gaussian_cases((10, 10), 50, 0, seed), "csl", cv="loo", permutations=0)
        for seed in range(30)
    ]
    assert (
        np.mean([r.balanced_accuracy.low <= 0.5 <= r.balanced_accuracy.high for r in results]) > 0.9
    )


def test_class_weights_go_by_label_whichever_class_is_positive():
    X, y = gaussian_cases()
    model = fewcase.ProjectionSVM(class_weight={0: 1, 1: 8})
    result = fewcase.evaluate(X, y, model, cv=CV, permutations=0, positive=0)
    np.testing.assert_array_equal(
        1 - result.predictions.predicted, cross_val_predict(model, X, y, cv=CV)
    )


def test_any_kind_of_seed_works_or_says_why_not():
    X, y = gaussian_cases()
    first, second = (
        fewcase.evaluate(X, y, permutations=19, rng=np.random.RandomState(1)) for _ in range(2)
    )
    assert first.to_dict() == second.to_dict()
    for seed in (-1, 0.5, "one"):
        with pytest.raises(fewcase.InputError, match="seed"):
            fewcase.evaluate(X, y, rng=seed)
