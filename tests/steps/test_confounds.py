"""Confounds reach neither the score nor the p-value."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import fewcase
from fewcase.analyses.run import Candidates
from fewcase.core.decisions import Fold
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.views import Features, as_view
from fewcase.inputs.load import load_cases
from fewcase.steps.confounds import (
    BalanceLabels,
    Regression,
    balanced_chances,
    basis_of,
    matched_cells,
)
from fewcase.validation.folds import draw_folds
from fewcase.validation.permutation import draw_relabelling, permutation_test
from fewcase.validation.shuffling import Shuffling

OPTIONS = FitOptions(label="label", confounds="age")
KINDS = {
    "linear": lambda c, noise: c + noise,
    "binary": lambda c, noise: 1.0 * (noise > 0),
    "skewed": lambda c, noise: np.exp(c + noise),
    "nonlinear": lambda c, noise: np.sin(3 * c) + c**3 + 0.3 * noise,
}


def confounded(kind, seed, signal=0.0, n=60, slope=2.5):
    rng = np.random.default_rng(seed)
    c = rng.normal(size=n)
    y = rng.random(n) < expit(slope * c)
    X = KINDS[kind](
        c[:, None], rng.normal(size=(n, 25)) + signal * np.outer(y - 0.5, np.arange(25) < 12)
    )
    return pd.DataFrame(X).assign(age=70 + 8 * c, label=y)


def start(frame, model="auto", options=OPTIONS):
    asked = Candidates.of(load_cases(frame, options), replace(options, model=model), 0, 1)
    (engine,), (score,) = asked.engines.values(), asked.decoy_scores.values()
    return SimpleNamespace(design=asked.design, engine=engine, decoy_score=score)


def removed(X, confounds, n_train):
    features = Features({"X": as_view(X)}, as_view(confounds))
    return Regression.of(X[:n_train], features.confounds.take(slice(n_train)))(features).values


def permuted(run, seed, permutations=39):
    trial = draw_relabelling(
        run.design, None, permutations, np.random.default_rng(seed), batched=False
    )
    return permutation_test(run.engine, replace(trial, folds=trial.folds[:5]))


@pytest.mark.parametrize("model", ["auto", "pls-svm"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_label_that_depends_on_the_confound_alone_is_not_predicted(kind, model):
    tests = [permuted(start(confounded(kind, seed), model), seed) for seed in range(24)]
    assert np.mean([test.statistic for test in tests]) < 0.56
    assert sum(test.p_value <= 0.05 for test in tests) <= 4


@pytest.mark.parametrize("kind", ["binary", "skewed"])
def test_the_check_on_its_stand_in_protects_the_default_model_itself(kind):
    scores = []
    for seed in range(10):
        run = start(confounded(kind, seed))
        folds = draw_folds(run.design, None, np.random.default_rng(seed), most_repeats=1).folds
        scores += [*run.engine.balanced_accuracies(folds, run.design.labels[None], None)]
    assert np.mean(scores) < 0.58


@pytest.mark.parametrize("model", ["auto", DecisionTreeClassifier()])
def test_regression_alone_would_create_signal_from_binary_noise(model):
    run = start(confounded("binary", 0, n=80), model)
    assert run.decoy_score > 0.6
    assert run.engine.recipe.has(BalanceLabels)


@pytest.mark.parametrize("kind", KINDS)
def test_real_signal_survives(kind):
    test = permuted(start(confounded(kind, 0, signal=1.5, n=100, slope=1)), 0, 99)
    assert test.statistic > 0.7
    assert test.p_value <= 0.02


def test_removal_is_least_squares_on_the_training_cases():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(1e6, 1, 25), "site": rng.choice(list("xyz"), 25)})
    X, terms = rng.normal(size=(25, 4)), pd.get_dummies(frame, drop_first=True) - 0.0
    expected = X - LinearRegression().fit(terms[:20], X[:20]).predict(terms) + X[:20].mean(axis=0)
    np.testing.assert_allclose(removed(X, frame, 20), expected, atol=1e-7)


@pytest.mark.parametrize("unit", [1, 1e160, 1e-200])
def test_curves_are_removed_and_a_copy_of_the_confound_leaves_nothing(unit):
    age = np.random.default_rng(0).uniform(-2, 2, (100, 1))
    X = removed(np.hstack([age**2, 0.1 * age + 3]) * unit, age, 80) / unit
    assert X[:, 0].std() < 0.1 * (age**2).std()
    assert np.ptp(X[:, 1]) == 0


def test_balancing_gives_each_site_the_overall_shares():
    site = np.repeat([0.0, 1.0], 20)[:, None]
    labels = np.repeat([0, 1, 0, 1], [16, 4, 4, 16])[None]
    basis = basis_of(as_view(site))
    chances = balanced_chances(labels, 2, basis, matched_cells(site))[0, 1]
    np.testing.assert_allclose(chances, np.repeat([0.375, 1, 0, 0.625], [16, 4, 4, 16]), atol=1e-9)


@pytest.mark.parametrize("kind", ["linear", "binary"])
def test_other_new_cases_change_no_prediction(kind):
    frame = confounded(kind, 0, signal=1)
    frame.iloc[::7, 0] = np.nan
    run = start(frame[:50])

    def scores(new):
        cases = load_cases(pd.concat([frame[:50], new]), OPTIONS)
        features = Features({"table": replace(cases.view, given=None)}, cases.confounds)
        fold = Fold(np.arange(50), 50 + np.arange(len(new)))
        prepared = next(run.engine.recipe.prepare(features, [fold]))
        return prepared.decide(run.design.labels[None], 2, scored=True).scores[0, 0]

    wild = frame[51:].assign(age=500, label=True)
    np.testing.assert_allclose(scores(pd.concat([frame[50:51], wild])), scores(frame[50:51]))


def test_labels_are_permuted_among_cases_of_like_age_and_the_same_sex():
    frame = confounded("linear", 0, n=120).assign(sex=list("FM" * 60))
    design = start(frame, options=FitOptions(label="label", confounds="age,sex")).design
    labellings = Shuffling.of(design).draw(50, np.random.default_rng(0))
    for column, tolerance in ((frame.sex == "F", 1e-9), (frame.age, 0.5)):
        means = labellings @ column.to_numpy(float) / frame.label.sum()
        np.testing.assert_allclose(means, column[frame.label].mean(), atol=tolerance)
    assert (labellings != design.labels).mean() > 0.1


def test_a_study_reports_the_confounds_alone():
    frame = confounded("binary", 1)
    frame.loc[3, "age"] = np.nan
    result = fewcase.study(frame, "label", confounds="age", permutations=39)
    alone = fewcase.evaluate(frame[["age"]], frame.label, permutations=39)
    assert result.covariates.confounds.balanced_accuracy.value == pytest.approx(
        alone.balanced_accuracy.value, abs=0.03
    )
    assert result.cases.features == 25
    assert {"confounds-balanced", "confounds-missing"} <= {f.code for f in result.findings}
    assert "The confounds alone (age)" in str(result)


@pytest.mark.parametrize(
    ("age", "name", "message"),
    [
        (np.nan, "age", "is empty"),
        ([*range(59), "over 90"], "age", "over 90"),
        ([f"word {i}" for i in range(60)], "age", "60 different words"),
        (1, "label", "is the label"),
    ],
)
def test_unusable_confounds_say_why(age, name, message):
    options = FitOptions(label="label", confounds=name)
    with pytest.raises(InputError, match=message):
        start(confounded("linear", 0).assign(age=age), options=options)


@pytest.mark.parametrize(
    ("model", "n"), [("auto", 60), ("blend", 60), ("blend", 270), ("lda", 60), ("lda", 270)]
)
@pytest.mark.parametrize(
    ("kind", "signal", "least", "most"),
    [("linear", 0, 0, 0.2), ("binary", 0, 0, 0.2), ("skewed", 0, 0, 0.2), ("linear", 2, 0.55, 1)],
)
def test_prediction_sets_cover_and_answer_only_beyond_the_confound(
    model, n, kind, signal, least, most
):
    held, right = [], []
    for seed in range(8 if n == 60 else 4):
        train, new = (confounded(kind, seed + shift, signal, n) for shift in (0, 100))
        options = {"label": "label", "confounds": "age", "model": model}
        study, fitted = (
            fewcase.study(train, permutations=0, **options),
            fewcase.fit(train, **options),
        )
        for frame in (study.to_frame(), fitted.score(new, "label").to_frame()):
            own = frame["p_value_True"].where(frame["label"], frame["p_value_False"])
            held.append((own > 0.1).mean())
            right.append((frame["answer"] == frame["label"]).mean())
    for part in (slice(0, None, 2), slice(1, None, 2)):
        assert np.mean(held[part]) > 0.86
        assert least < np.mean(right[part]) < most


@pytest.mark.parametrize("n", [60, 270], ids=["full", "split"])
def test_other_new_cases_change_no_prediction_set(n):
    model = fewcase.fit(confounded("linear", 0, 1, n), "label", confounds="age")
    new = confounded("linear", 1, 1)
    pd.testing.assert_series_equal(
        model.predict(new[10:15])["p_value_True"], model.predict(new)["p_value_True"][10:15]
    )
