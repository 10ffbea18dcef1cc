"""A forecast stays within what the pilot measured."""

from dataclasses import replace

import numpy as np
import pytest
from support import engine_for, gaussian_cases

import fewcase
from fewcase.analyses.forecast.curves import ForecastBand
from fewcase.analyses.forecast.forecasting import run_forecast
from fewcase.core.design import make_design
from fewcase.core.result import Estimate

ROWS = np.arange(150)


@pytest.mark.parametrize(
    ("y", "groupings"),
    [
        (ROWS % 2, {"groups": ROWS // 30}),
        (ROWS // 15 % 2, {"groups": ROWS // 15}),
        (ROWS[:40] % 2, {"groups": ROWS[:40] // 2}),
        (ROWS[:120] % 2, {"hold_out": ROWS[:120] // 30}),
    ],
)
def test_the_mean_forecast_on_noise_is_chance(y, groupings):
    noise = np.random.default_rng(0).normal(size=(60, len(y), 6))
    forecasts = [fewcase.forecast(X, y, "lda", **groupings) for X in noise]
    assert np.mean([forecast.at(100_000).value for forecast in forecasts]) < 0.52


def test_no_rule_can_put_the_present_forecast_above_the_interval():
    evaluation = fewcase.evaluate(*gaussian_cases(shift=1.5), "lda", permutations=0)
    band = ForecastBand.within_evidence(np.tile([3.0, 2, 0, 2], (3, 1)), 16, 20, evaluation)
    assert band.at(20).value == pytest.approx(evaluation.balanced_accuracy.high)


def test_with_subjects_the_band_holds_the_interval_at_every_size():
    y = ROWS % 2
    X = np.random.default_rng(0).normal(size=(150, 4)) + y[:, None]
    forecast = fewcase.forecast(X, y, "lda", ROWS // 15)
    assert forecast.at(10).value == pytest.approx(forecast.cross_validated.value, abs=0.03)
    for size in (10, 40, 10_000):
        assert 0.5 < forecast.at(size).low <= forecast.cross_validated.low + 1e-9
        assert forecast.at(size).high >= forecast.cross_validated.high - 1e-9


@pytest.mark.parametrize("p_value", [0.01, 0.2])
def test_only_a_pilot_that_beat_chance_gets_a_size(p_value):
    X, y = gaussian_cases(shift=1.8)
    design, evaluation = make_design(y), fewcase.evaluate(X, y, "lda", permutations=19)
    evaluation = replace(evaluation, permutation=replace(evaluation.permutation, p_value=p_value))
    engine, rng = engine_for("lda", X, design), np.random.default_rng(0)
    forecast = run_forecast(engine, design, rng, evaluation=evaluation, target=0.75)
    target, beaten = forecast.target, p_value <= 0.05
    sizes = [target.per_class, target.low, target.total]
    assert [size is not None for size in sizes] == [beaten] * 3
    assert (forecast.at(80).low > 0.5) == beaten
    for words in (" ".join(str(forecast).split()), forecast.paragraph()):
        assert ("borderline" in words) == ("No number of cases" in words) == (not beaten)
    assert ("The forecast is" in forecast.paragraph()) == beaten


def test_the_best_of_several_models_takes_the_verdict_of_choosing_it():
    X, y = gaussian_cases(shift=1.8)
    best, rng = fewcase.evaluate(X, y, "lda", permutations=0), np.random.default_rng(0)
    choosing = replace(best, balanced_accuracy=Estimate(0.62, 0.46, 0.77))
    design = make_design(y)
    engine = engine_for("lda", X, design)
    forecast = run_forecast(engine, design, rng, evaluation=best, study=choosing)
    assert (best.verdict, forecast.verdict) == ("beats-chance", "may-be-chance")


def test_a_pilot_that_has_not_beaten_chance_shows_no_single_forecast():
    forecast = fewcase.forecast(np.random.default_rng(0).normal(size=(40, 6)), ROWS[:40] % 2, "lda")
    later = forecast.at(80)
    assert not forecast.signal
    assert later.value > 0.55
    assert f"50.0% to {later.high:.1%}" in str(forecast)
    assert f"{later.value:.1%}" not in str(forecast)
