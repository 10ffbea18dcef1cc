"""Every design that can be evaluated can be forecast, and its subsets respect the design."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import gaussian_cases

from fewcase.analyses.forecast.forecasting import forecast
from fewcase.analyses.forecast.learning_curve import draw_subsets
from fewcase.core.design import make_design
from fewcase.models.catalogue import MODEL_NAMES
from fewcase.report.sections.forecast import sections, verdict

ROWS = np.arange(120)
DESIGNS = {
    "three per class": (ROWS[:6] % 2, {}),
    "unequal": ((ROWS < 7).astype(int), {}),
    "ten classes": (ROWS % 10, {}),
    "three subjects per class": (ROWS // 20 % 2, {"groups": ROWS // 20}),
    "repeated measures": (ROWS // 3 % 2, {"groups": ROWS // 3}),
    "subjects with both labels": (ROWS % 2, {"groups": ROWS // 6}),
    "some subjects with both labels": (ROWS // 5 % 2, {"groups": ROWS // 3}),
    "two sites": (ROWS % 2, {"hold_out": ROWS // 60}),
    "sites of subjects": (ROWS // 2 % 2, {"groups": ROWS // 2, "hold_out": ROWS // 40}),
    "sites of one class": (ROWS // 20 % 2, {"hold_out": ROWS // 20}),
    "subjects across sites": (ROWS // 2 % 2, {"groups": ROWS // 2, "hold_out": (ROWS + 1) // 30}),
    "blocks in subjects": (ROWS // 2 % 2, {"groups": ROWS // 12, "blocks": ROWS // 2}),
    "blocks in two subjects": (ROWS // 2 % 2, {"groups": ROWS // 60, "blocks": ROWS // 2}),
}


def assert_sound(result):
    """Finite, ordered, rising, and fit to be shown."""
    frame = result.to_frame()
    assert (frame["low"] <= frame["balanced_accuracy"]).all()
    assert (frame["balanced_accuracy"] <= frame["high"]).all()
    assert (frame.diff().dropna() >= 0).all(axis=None)
    assert all(g.gain.low <= g.gain.value <= g.gain.high for g in result.gains)
    assert json.loads(result.to_json())["per_class"] == result.per_class
    assert verdict(result) in sections(result)[0].paragraphs
    assert "nan" not in (str(result) + result.paragraph()).split()


@pytest.mark.parametrize("name", DESIGNS)
def test_every_design_gets_an_answer(name):
    y, groupings = DESIGNS[name]
    X = np.random.default_rng(0).normal(size=(len(y), 4)) + y[:, None]
    result = forecast(X, y, "lda", target=0.9, **groupings)
    design = make_design(y, **groupings)
    assert result.counted == design.counted.noun
    assert result.per_class == design.per_class(design.counted).min()
    assert_sound(result)


@pytest.mark.parametrize("name", DESIGNS)
def test_subsets_hold_every_class_and_share_no_group_with_their_test_cases(name):
    y, groupings = DESIGNS[name]
    design = make_design(y, **groupings)
    for folds in draw_subsets(design, np.random.default_rng(0)):
        for fold in folds:
            assert set(y[fold.train]) == set(y)
            for ids in (np.arange(len(y)), *groupings.values()):
                assert not set(ids[fold.train]) & set(ids[fold.test])


def test_subsets_are_whole_subjects_in_the_proportions_of_the_pilot():
    subjects = np.repeat(np.arange(80), 3)
    y = (subjects >= 20).astype(int)
    sizes = draw_subsets(make_design(y, subjects), np.random.default_rng(0))
    for folds, size in zip(sizes, (3, 5, 8, 12), strict=True):
        for fold in folds:
            assert set(np.bincount(subjects[fold.train])) == {0, 3}
            assert np.bincount(y[fold.train]).tolist() == [3 * size, 9 * size]


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_every_built_in_model(model):
    assert_sound(forecast(*gaussian_cases((8, 8), features=3, shift=2), model))


def test_sizes_too_small_for_the_model_are_left_out():
    X, y = gaussian_cases((20, 20), features=6, shift=2)
    for model, fewest in (
        (KNeighborsClassifier(15), 8),
        (CalibratedClassifierCV(GaussianNB(), cv=7), 8),
    ):
        assert forecast(X, y, model).measured[0].per_class == fewest


def test_texts_reach_a_pipeline_as_they_are():
    y = ROWS[:12] % 2
    texts = ["high fever" if label else "no fever" for label in y]
    assert forecast(texts, y, make_pipeline(CountVectorizer(), MultinomialNB())).at(20).value > 0.8


def test_a_frame_with_text_and_gaps():
    y = ROWS[:20] % 2
    frame = pd.DataFrame({"note": np.where(y, "high", "low"), "age": [np.nan, *range(19)]})
    assert forecast(frame, y, "lda").at(40).value > 0.8


@pytest.mark.parametrize("shift", [0, 50])
def test_constant_features_and_perfect_ones(shift):
    y = ROWS[:40] % 2
    result = forecast(np.ones((40, 3)) + shift * y[:, None], y, target=0.8)
    assert_sound(result)
    assert result.at(80).low <= (1.0 if shift else 0.5) <= result.at(80).high
    assert result.gains[1].gain.value < 0.01
    assert result.advice != "collect"


def test_a_large_study_keeps_its_own_estimate():
    result = forecast(*gaussian_cases((3000, 3000)), "lda")
    assert result.at(3000).value == pytest.approx(result.cross_validated.value, abs=0.004)
    assert result.advice == "little-gain"
