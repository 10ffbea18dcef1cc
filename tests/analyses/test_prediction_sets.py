import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import engine_for, gaussian_cases

from fewcase import ConformalClassifier, InputError
from fewcase.analyses.prediction_sets import prediction_sets, run_prediction_sets
from fewcase.core.design import make_design


def test_the_shared_extended_set_equals_refitting_for_each_case():
    X, y = gaussian_cases((10, 12, 8))
    expected = [
        ConformalClassifier().fit(np.delete(X, i, axis=0), np.delete(y, i)).p_values(X[[i]])[0]
        for i in range(30)
    ]
    np.testing.assert_allclose(prediction_sets(X, y, model="blend").p_values, expected)


@pytest.mark.parametrize(("rows", "subjects"), [(30, 30), (70, 30), (300, 300)])
def test_a_subject_is_not_shown_its_own_label(rows, subjects):
    groups = np.arange(rows) % subjects
    X, y = gaussian_cases((rows, 0), 20)[0], groups % 2
    before = prediction_sets(X, y, groups=groups, model="blend").p_values
    after = prediction_sets(X, np.where(groups == 3, 0, y), groups=groups, model="blend").p_values
    np.testing.assert_array_equal(after[groups == 3], before[groups == 3])
    assert (after != before).any()


@pytest.mark.parametrize("labels_each", [1, 2])
def test_single_answers_on_noise_with_repeated_measures_are_chance(labels_each):
    rng, groups, results = np.random.default_rng(0), np.arange(120) // 3, []
    y = groups % 2 if labels_each == 1 else np.arange(120) % 2
    for _ in range(15):
        X = rng.normal(size=(40, 50))[groups] + 0.3 * rng.normal(size=(120, 50))
        results.append(prediction_sets(X, y, groups=groups))
    assert np.mean([list(result.coverage.values()) for result in results]) > 0.87
    right = np.nansum([result.single * result.right_when_single for result in results])
    assert 0.35 < right / sum(result.single for result in results) < 0.62


def test_the_shares_count_the_answers_in_the_table():
    X, y = gaussian_cases((30, 30, 30), shift=2.5)
    y = np.array(["a", "b", "c"])[y]
    result = prediction_sets(X, y)
    table = result.to_frame()
    single = table.answer != "cannot tell"
    assert result.single == pytest.approx(single.mean())
    assert result.right_when_single == pytest.approx((table.answer == y)[single].mean())
    assert result.empty == pytest.approx((table.possible == "").mean())
    assert result.several == pytest.approx(table.possible.str.contains(";").mean())
    assert result.coverage["b"] == pytest.approx(table.possible[y == "b"].str.contains("b").mean())


def test_a_class_too_small_to_rule_out_is_named():
    result = prediction_sets(*gaussian_cases((8, 20), shift=5))
    assert result.too_small == ["0"]
    assert result.sets[:, 0].all()
    assert "takes 9 other cases" in str(result)


def test_no_single_answer_leaves_its_accuracy_undefined():
    result = prediction_sets(*gaussian_cases((4, 4)))
    assert json.loads(result.to_json())["right_when_single"] is None
    assert sum(bar.get_width() for bar in result.plot(Figure().subplots()).patches) == 8


def test_text_and_missing_values_are_used():
    X, y = gaussian_cases(shift=0)
    frame = pd.DataFrame({"gaps": np.where(X[:, 0] > 1, np.nan, X[:, 0]), "word": y.astype(str)})
    assert prediction_sets(frame, y).right_when_single == 1


@pytest.mark.parametrize(("sites", "unit"), [(3, "case"), (15, "hold-out group")])
def test_hold_out_groups_are_left_out_whole_if_there_are_enough(sites, unit):
    X, y = gaussian_cases((30, 30))
    design = make_design(np.sort(y), hold_out=np.arange(60) % sites)
    assert (
        run_prediction_sets(
            engine_for("auto", X, design), design, 0.1, np.random.default_rng(0)
        ).unit
        == unit
    )


def test_rows_and_labels_must_match():
    X, y = gaussian_cases()
    with pytest.raises(InputError, match="40 labels"):
        prediction_sets(X[:-1], y)
