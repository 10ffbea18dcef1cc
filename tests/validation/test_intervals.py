"""Intervals follow the variation between subjects, pairs and sites, and so does the verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from support import engine_for, estimator, gaussian_cases

import fewcase
from fewcase.analyses.scans.regions import score_regions
from fewcase.core.design import make_design
from fewcase.core.result import Estimate
from fewcase.report.sections.evaluation import could_be_chance, how_good
from fewcase.validation.intervals import balanced_interval, design_effect, wilson


def units_of(count, rows, seed, distance=1.2, shift=0.0, spread=0.0, one_class=False):
    """Each unit has a level of its own, of SD `shift`, and its own distance between the classes."""
    rng, unit = np.random.default_rng(seed), np.arange(count).repeat(rows)
    y = (unit if one_class else np.arange(len(unit))) % 2
    X = rng.normal(size=(len(y), 5)) + shift * rng.normal(size=(count, 5))[unit]
    X[:, 0] += (y - 0.5) * distance * (1 + spread * rng.normal(size=count))[unit]
    return X, y, unit


def width(estimate):
    return estimate.high - estimate.low


def t_width(values):
    return np.ptp(stats.t.interval(0.95, len(values) - 1, scale=stats.sem(values)))


@pytest.mark.parametrize(
    ("keyword", "count", "rows", "kind"),
    [
        (None, 40, 1, {"one_class": True}),
        ("groups", 5, 30, {"spread": 0.6}),
        ("groups", 10, 30, {"shift": 1}),
        ("groups", 10, 30, {"shift": 0.5, "one_class": True}),
        ("groups", 20, 2, {"shift": 1}),
        ("hold_out", 4, 30, {"shift": 1}),
    ],
)
def test_cross_validated_intervals_cover_the_final_model(keyword, count, rows, kind):
    new_X, new_y, _ = units_of(2000, 2, 999, **kind)
    # A shift moves all of a site's linear scores alike, so it leaves their order as it is.
    ranked = units_of(2000, 2, 999)[0] if keyword == "hold_out" else new_X
    covered = []
    for seed in range(60):
        X, y, unit = units_of(count, rows, seed, **kind)
        result = fewcase.evaluate(X, y, "lda", permutations=0, **{keyword: unit} if keyword else {})
        final = estimator("lda").fit(X, y)
        right = final.predict(new_X) == new_y
        auc = roc_auc_score(new_y, final.predict_proba(ranked)[:, 1])
        truths = right.mean(), auc, right[new_y == 1].mean(), right[new_y == 0].mean()
        pairs = zip(result.estimates.values(), truths, strict=True)
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in pairs])
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("kind", [{}, {"spread": 0.7}, {"shift": 1, "one_class": True}])
def test_twenty_subjects_give_about_the_t_interval_over_subjects(kind):
    X, y, unit = units_of(20, 30, 0, **kind)
    result = fewcase.evaluate(X, y, "lda", unit, permutations=0)
    own = result.predictions.correct.reshape(20, 30).mean(axis=1)
    assert 1 < width(result.balanced_accuracy) / t_width(own) < 1.5
    assert (result.counted, result.units) == ("subject", 20)


def test_the_design_effect_is_the_jackknifes_over_the_rows():
    rng, unit = np.random.default_rng(0), np.arange(12).repeat(20)
    y = np.arange(240) % 2
    right = (rng.random(240) < rng.uniform(0.3, 1, 12)[unit]).astype(float)
    without = [right[unit != left].mean() for left in range(12)]
    between_units = np.sum((without - right.mean()) ** 2)
    between_rows = (right[y == 0].var() + right[y == 1].var()) / 120 / 4
    widening = (stats.t.ppf(0.975, 11) / stats.norm.ppf(0.975)) ** 2
    found = design_effect(make_design(y, hold_out=unit), right)
    assert found == pytest.approx(between_units / between_rows * widening)


def test_a_perfect_score_does_not_show_that_a_subjects_rows_are_independent():
    unit = np.arange(10).repeat(30)
    found = balanced_interval(1.0, make_design(unit % 2, unit), np.ones(300), 0)
    assert found.low == pytest.approx(wilson(1.0, 10).low)


def test_sites_that_differ_widen_the_interval_and_never_narrow_it():
    X, y, site = units_of(6, 60, 0, distance=2)
    X[site < 2, 0] = np.random.default_rng(1).normal(size=120)
    held = fewcase.evaluate(X, y, "lda", hold_out=site, permutations=0)
    own = held.predictions.correct.reshape(6, 60).mean(axis=1)
    assert width(held.balanced_accuracy) > 0.9 * t_width(own) > 0.25
    alike = np.tile([1.0, 1, 0, 1, 1, 0], 60)
    assert design_effect(make_design(y, hold_out=np.arange(360) // 6), alike) == 1


def test_two_subjects_stand_only_for_themselves():
    X, y, unit = units_of(2, 60, 0, distance=2)
    result = fewcase.evaluate(X, y, "lda", unit, blocks=np.arange(120), permutations=0)
    assert (result.counted, result.verdict) == ("block", "beats-chance")
    assert width(result.balanced_accuracy) < 0.2


def test_the_auc_interval_holds_the_auc_within_sites():
    X, y, site = units_of(20, 30, 0, distance=2.5, shift=3)
    result = fewcase.evaluate(X, y, "lda", hold_out=site, permutations=0)
    scores = result.predictions.scores[:, 1]
    within = np.mean([roc_auc_score(y[site == s], scores[site == s]) for s in range(20)])
    assert result.auc.value + 0.1 < within < result.auc.high


def test_matched_pairs_of_noise_rank_at_chance_and_keep_the_tests_level():
    pairs = (units_of(20, 2, seed, distance=0, shift=3) for seed in range(100))
    results = [fewcase.evaluate(X, y, "lda", unit, permutations=19) for X, y, unit in pairs]
    assert np.mean([result.auc.value for result in results]) == pytest.approx(0.5, abs=0.02)
    assert np.mean([result.p_value <= 0.05 for result in results]) <= 0.1
    assert results[0].permutation.scheme == "labels permuted between cases within each subject"


def test_the_auc_of_matched_pairs_is_that_of_unmatched_new_cases():
    X, y, pair = units_of(300, 2, 0, distance=2, shift=2)
    result = fewcase.evaluate(X, y, "lda", pair, permutations=0)
    assert result.auc.value == pytest.approx(stats.norm.cdf(2 / np.sqrt(10)), abs=0.03)


def test_differences_and_regions_use_the_trials_of_alike_subjects():
    X, y, unit = units_of(10, 30, 0)
    compared = fewcase.compare(X, y, ["lda", "naive-bayes"], unit, permutations=0)
    assert width(compared.differences[0].balanced_accuracy) < 0.12
    design = make_design(y, unit)
    engine, rng = engine_for("lda", X, design), np.random.default_rng(0)
    (useful, useless), _ = score_regions(engine, [np.arange(2), np.arange(2, 5)], design, 5, 0, rng)
    assert useless.balanced_accuracy.low < 0.5 < 0.6 < useful.balanced_accuracy.low


def test_a_cohort_of_subjects_gets_about_the_t_interval():
    def frame(seed):
        X, y, unit = units_of(20, 30, seed, spread=0.6)
        return pd.DataFrame(X).add_prefix("x").assign(y=y, who=[f"P{seed}-{u}" for u in unit])

    model, new = fewcase.fit(frame(0), "y", subject="who", model="lda"), frame(1)
    found = model.score(new, "y").evaluation
    said = new.assign(said=model.predict(new).prediction).groupby("who")
    own = [balanced_accuracy_score(rows.y, rows.said.astype(int)) for _, rows in said]
    assert width(found.balanced_accuracy) == pytest.approx(t_width(own), rel=0.1)


@pytest.mark.parametrize(
    ("low", "p_value", "permutations", "verdict"),
    [
        (0.55, 0.05, 99, "beats-chance"),
        (0.55, 0.06, 99, "borderline"),
        (0.5, 0.01, 99, "borderline"),
        (0.45, 0.06, 99, "may-be-chance"),
        (0.55, 0.1, 9, "beats-chance"),
        (0.45, 0.1, 9, "may-be-chance"),
    ],
)
def test_the_words_follow_one_verdict(low, p_value, permutations, verdict):
    result = fewcase.evaluate(*gaussian_cases(), "lda", permutations=9)
    test = replace(result.permutation, p_value=p_value, permutations=permutations)
    result = replace(result, balanced_accuracy=Estimate(0.65, low, 0.8), permutation=test)
    assert result.to_dict()["verdict"] == verdict
    score, chance = how_good(result), could_be_chance(result)
    assert ("borderline" in score) == ("borderline" in chance) == (verdict == "borderline")
    assert ("expect" in score) == (verdict == "beats-chance")
    assert ("Unlikely" in chance) == (verdict == "beats-chance" and permutations > 9)
