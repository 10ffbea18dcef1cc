"""Forecasts against formulas and plain scikit-learn, and what they must not depend on."""

import json

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from support import gaussian_cases

import fewcase
from fewcase import InputError, evaluate
from fewcase.analyses.forecast.curves import ForecastBand, separation_at
from fewcase.analyses.forecast.forecasting import forecast, run_forecast
from fewcase.analyses.forecast.learning_curve import (
    Measured,
    draw_subsets,
    measure_curve,
    scaled_proxy,
)
from fewcase.core.design import make_design
from fewcase.report.figures import rendered
from fewcase.report.sections.forecast import verdict
from fewcase.theory.proxy import proxy_mse
from fewcase.validation.evaluation import start_engine


def nearest_mean_accuracy(distance, n_features, per_class):
    """Raudys's formula. In spherical classes, shrinkage LDA is close to the nearest mean."""
    return ndtr(distance / 2 / np.sqrt(1 + 2 * n_features / (per_class * distance**2)))


def numbers(result):
    return np.append(
        result.to_frame().to_numpy(), [list(vars(g.gain).values()) for g in result.gains]
    )


@pytest.fixture(scope="module")
def pilot():
    return gaussian_cases((25, 25), features=12, shift=1.6)


def test_the_measured_curve_is_that_of_plain_refits(pilot):
    X, y = pilot
    design, model = make_design(y), LogisticRegression()
    engine = start_engine(model, X, design, np.random.default_rng(0), None)
    curve = measure_curve(engine, design, np.random.default_rng(1))
    assert [point.per_class for point in curve] == [4, 6, 10, 15]
    for point, folds in zip(curve, draw_subsets(design, np.random.default_rng(1)), strict=True):
        predicted = [model.fit(X[f.train], y[f.train]).predict(X[f.test]) for f in folds]
        truth = np.concatenate([y[fold.test] for fold in folds])
        expected = balanced_accuracy_score(truth, np.concatenate(predicted))
        assert point.balanced_accuracy == pytest.approx(expected)


def test_the_family_of_curves_holds_the_gaussian_formula():
    distance, n_features, anchor = 2.0, 30, 20
    level = ndtri(nearest_mean_accuracy(distance, n_features, anchor))
    room = np.log(2 * n_features / (anchor * distance**2))
    rate = np.log(0.65 / 0.3)  # c = 1
    sizes = np.array([3, 20, 100, 5000])
    found = ndtr(separation_at(np.array([level, room, rate, room]), sizes / anchor))
    assert found == pytest.approx(nearest_mean_accuracy(distance, n_features, sizes))


def test_forecasts_follow_the_known_curve_of_gaussian_classes():
    now, then = nearest_mean_accuracy(1.2 * np.sqrt(2), 4, np.array([25, 100]))
    pilots = (gaussian_cases((25, 25), 4, 1.2, seed) for seed in range(20))
    gains = [forecast(X, y, "lda").gains[1] for X, y in pilots]
    bands = [gain.balanced_accuracy for gain in gains]
    assert np.mean([band.value for band in bands]) == pytest.approx(then, abs=0.03)
    assert sum(band.low <= then <= band.high for band in bands) >= 17
    assert np.mean([gain.gain.value for gain in gains]) == pytest.approx(then - now, abs=0.015)


def test_the_interval_of_a_gain_covers_a_steep_curve():
    now, then = 0.768, 0.846  # by simulation; standardising makes these lower than the formula's
    pilots = (gaussian_cases((25, 25), 40, 1.6, seed) for seed in range(12))
    gains = [forecast(X, y, "lda").gains[1].gain for X, y in pilots]
    assert np.median([gain.value for gain in gains]) > (then - now) / 2
    assert sum(gain.low <= then - now <= gain.high for gain in gains) >= 10


@pytest.mark.parametrize(("model", "n_classes", "n_features"), [("auto", 2, 10), ("lda", 3, 80)])
def test_noise_is_promised_nothing(model, n_classes, n_features):
    pilots = (gaussian_cases((20,) * n_classes, n_features, 0, seed) for seed in range(20))
    results = [forecast(X, y, model, target=0.8) for X, y in pilots]
    assert sum(result.advice == "collect" for result in results) <= 1
    assert sum(result.gains[1].gain.low > 0 for result in results) <= 1
    assert sum(result.at(300).low > 1 / n_classes for result in results) <= 1
    assert np.median([result.gains[1].gain.value for result in results]) < 0.01
    assert {result.target.answer for result in results} <= {"out-of-reach", "cannot-tell"}


def test_repeating_each_row_does_not_narrow_the_band(pilot):
    X, y = pilot
    once = forecast(X, y, "lda")
    copied = forecast(X.repeat(8, axis=0), y.repeat(8), "lda", np.arange(50).repeat(8))
    assert (copied.per_class, copied.counted) == (25, "subject")
    assert copied.at(100).high - copied.at(100).low > 0.75 * (once.at(100).high - once.at(100).low)


@pytest.mark.parametrize("counts", [(20, 30), (12, 12, 12)])
def test_units_column_order_class_names_and_jobs_do_not_matter(counts):
    X, y = gaussian_cases(counts, features=6, shift=1.5)
    expected = numbers(forecast(X, y))
    changed = (X * np.logspace(-4, 4, 6) + 7)[:, ::-1]
    assert numbers(forecast(changed, np.array(list("zam"))[y], jobs=2)) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [None, "loo"])
def test_a_study_s_estimate_is_reported_and_any_difference_explained(pilot, cv):
    X, y = pilot
    evaluation, design = evaluate(X, y, "lda", cv=cv, permutations=0), make_design(y)
    rng = np.random.default_rng(0)
    engine = start_engine("lda", X, design, rng, None)
    result = run_forecast(engine, design, rng, evaluation=evaluation, target=None)
    assert result.cross_validated == evaluation.balanced_accuracy
    assert forecast(X, y, "lda").measured[-1] == result.measured[-1]
    difference = abs(result.at(25).value - evaluation.balanced_accuracy.value)
    assert result.at(25).low < evaluation.balanced_accuracy.value < result.at(25).high
    assert ("At the present size" in str(result)) == (difference >= 0.005)


def test_the_size_for_a_target_is_the_first_to_reach_it(pilot):
    goal = forecast(*pilot).at(80).value - 1e-9
    result = forecast(*pilot, target=goal)
    target = result.target
    assert (target.per_class, target.total) == (80, 160)
    assert result.at(target.low - 1).high < goal <= result.at(target.low).high
    assert 0.5 < target.probability < 1
    assert json.loads(result.to_json())["target"]["per_class"] == 80


def test_each_answer_to_a_target():
    X, y = gaussian_cases((60, 60), features=3, shift=1.0)
    now = forecast(X, y, "lda").at(60).value
    for goal, answer, words in (
        (0.55, "reached", "already met"),
        (now + 0.01, "cannot-tell", "cannot tell"),
        (0.97, "out-of-reach", "will not get"),
    ):
        result = forecast(X, y, "lda", target=goal)
        assert result.target.answer == answer
        assert words in result.paragraph()


def test_probabilities_agree_with_the_band():
    band = ForecastBand(np.array([[level, 0, 0, 0] for level in (0.4, 0.9, 1.1)]), 20, 0.5)
    found = [band.probability(value, 90) for value in vars(band.at(90)).values()]
    assert found == pytest.approx([0.5, 0.975, 0.025])


def test_advice_tells_a_rising_curve_from_a_flat_one():
    rising = forecast(*gaussian_cases((25, 25), features=80, shift=2.2), "lda")
    flat = forecast(*gaussian_cases((80, 80), features=2, shift=1.5), "lda")
    assert "will probably help" in verdict(rising)
    assert "add little" in verdict(flat)


def test_the_scaled_proxy_recovers_a_curve_of_its_own_shape():
    def accuracy(n):
        return 0.9 - 0.02 * np.sqrt(proxy_mse(n, 5))

    curve = [Measured(6, 0.1, 1), *(Measured(n, accuracy(n), 1) for n in (12, 16, 20))]
    assert scaled_proxy(curve, 5, [100, 300]) == pytest.approx(accuracy([100, 300]))
    assert scaled_proxy(curve, 15, [100]) is None


def test_the_figure_shows_the_target_and_the_proxy():
    result = forecast(*gaussian_cases((30, 40), features=3), "lda", target=0.8)
    svg = rendered(lambda ax: result.plot(ax, proxy=True)).decode()
    for words in ("Target", "Proxy, scaled", "Cases in the smallest class"):
        assert words in svg


@pytest.mark.parametrize("target", [85, 1, 0.5, float("nan"), "high"])
def test_a_target_lies_between_chance_and_one(pilot, target):
    with pytest.raises(InputError, match="between chance"):
        forecast(*pilot, target=target)


@pytest.mark.parametrize("size", [0, -3, float("nan"), "many"])
def test_a_size_is_a_positive_number(pilot, size):
    with pytest.raises(InputError, match="from 1 up"):
        forecast(*pilot, "lda").at(size)


def test_a_study_gives_the_same_forecast(pilot):
    X, y = pilot
    found = fewcase.study(X, y, permutations=0, target=0.9, rng=3).forecast
    assert found.to_dict() == forecast(X, y, target=0.9, rng=3).to_dict()


def test_subjects_in_every_class_are_counted_once_in_the_text():
    X, y = gaussian_cases((12, 12), shift=2)
    order = np.argsort(y, kind="stable")
    paragraph = forecast(X[order], y[order], groups=np.tile(np.arange(12), 2)).paragraph()
    assert "12 subjects (each in every class)" in paragraph
    assert "48 in all" in paragraph
