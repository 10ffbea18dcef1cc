"""What users give in Python is taken as it is meant, and comes back as they gave it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import gaussian_cases

import fewcase

X, Y = gaussian_cases((20, 20), shift=3)
FRAME = pd.DataFrame(X).add_prefix("x")
QUICK = {"permutations": 0}


@pytest.mark.parametrize(
    "classes", [(0, 1), (2, 10), (-1.0, 1.0), (0.5, 1.5), (False, True), ("0", "1"), ("a", "b")]
)
@pytest.mark.parametrize("by_name", [False, True])
def test_predictions_are_the_user_s_own_label_values(classes, by_name, tmp_path):
    y = np.array(classes)[Y]
    given = (FRAME.assign(y=y), "y") if by_name else (FRAME, y)
    fewcase.fit(*given).save(tmp_path / "m")
    said, study = fewcase.load(tmp_path / "m").predict(FRAME), fewcase.study(*given, **QUICK)
    sets = fewcase.prediction_sets(X, y).to_frame()
    for column in (said.prediction, said.answer, study.to_frame().prediction, sets.answer):
        assert (column == y).mean() > 0.75
    assert (study.to_frame().label == y).all()
    assert type(said.prediction.tolist()[0]) is type(classes[0])


@pytest.mark.parametrize("classes", [(0, 1), (0.5, 1.0), (False, True), ("a", "1")])
def test_a_file_s_labels_come_back_as_pandas_reads_them(classes, tmp_path):
    FRAME.assign(y=np.array(classes)[Y]).to_csv(tmp_path / "t.csv", index=False)
    said = fewcase.fit(tmp_path / "t.csv", "y").predict(FRAME)
    assert (said.prediction == pd.read_csv(tmp_path / "t.csv").y).mean() > 0.9


def test_codes_with_leading_zeros_stay_text(tmp_path):
    FRAME.assign(y=np.array(["01", "02"])[Y]).to_csv(tmp_path / "t.csv", index=False)
    assert set(fewcase.fit(tmp_path / "t.csv", "y").predict(FRAME).prediction) == {"01", "02"}


@pytest.mark.parametrize("kind", [LogisticRegression, fewcase.LinearSVM])
def test_class_weights_name_the_user_s_values_in_a_study_too(kind):
    model = kind(class_weight={0: 1, 1: 50})
    found = fewcase.study(FRAME.assign(y=Y), "y", model=model, **QUICK).evaluation
    assert found.sensitivity == fewcase.evaluate(X, Y, model, **QUICK).sensitivity


@pytest.mark.parametrize(
    "job", [fewcase.evaluate, fewcase.compare, fewcase.forecast, fewcase.prediction_sets]
)
def test_a_series_in_another_order_is_refused(job):
    for shuffled in ({"y": pd.Series(Y)[::-1]}, {"y": Y, "groups": pd.Series(range(40))[::-1]}):
        with pytest.raises(fewcase.InputError, match="different orders"):
            job(FRAME, **shuffled)


def test_what_a_mask_hides_is_a_gap():
    hidden = np.random.default_rng(0).random(X.shape) < 0.2
    masked, gappy = np.ma.array(np.where(hidden, -999, X), mask=hidden), np.where(hidden, np.nan, X)
    assert fewcase.evaluate(masked, Y, **QUICK).auc == fewcase.evaluate(gappy, Y, **QUICK).auc
    pd.testing.assert_frame_equal(
        fewcase.fit(masked, Y).predict(masked), fewcase.fit(gappy, Y).predict(gappy)
    )
    with pytest.raises(fewcase.InputError, match="label is missing"):
        fewcase.evaluate(X, np.ma.array(Y, mask=hidden[:, 0]))
    with pytest.raises(ValueError, match="NaN"):
        fewcase.BlendClassifier().fit(masked, Y)


@pytest.mark.parametrize("model", ["auto", "lda", "naive-bayes", "pls-svm"])
@pytest.mark.parametrize("unit", [1e160, 1e-200, np.array([1e200, 1, 1e-200, 1, 1])])
def test_no_unit_is_too_large_or_too_small(model, unit):
    found, expected = (fewcase.study(X * u, Y, model=model, permutations=19) for u in (unit, 1))
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    found, expected = (fewcase.fit(X * u, Y, model=model).predict(X * u) for u in (unit, 1))
    pd.testing.assert_frame_equal(found, expected)
