import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from models.svm.svm_reference import baseline_scores, case_based
from support import gaussian_cases

from fewcase import CaseBasedClassifier, InputError, ProjectionSVM


@pytest.mark.parametrize(
    ("features", "settings"),
    [
        (2, {"projection": "ols", "class_weight": None}),
        (8, {"projection": "ols", "denominator": "band"}),
        (8, {"class_weight": None, "denominator": "band"}),
        (8, {"n_components": 3}),
        (40, {}),
        (40, {"standardize": False, "class_weight": None}),
        (40, {"projection": "ols"}),
    ],
)
def test_predictions_and_statistics_match_the_reference(features, settings):
    X, y = gaussian_cases((40, 30), features, seed=features)
    model = CaseBasedClassifier(**settings).fit(X[:30], y[:30])
    predictions, statistics = zip(
        *(case_based(X[:30], y[:30], x, model) for x in X[30:]), strict=True
    )
    np.testing.assert_array_equal(model.predict(X[30:]), predictions)
    # Where an interval of intercepts is optimal, libsvm does not always take its middle.
    assert np.isclose(model.explain(X[30:]).statistic, statistics).mean() > 0.98


def test_with_three_classes_each_hypothesis_is_a_refitted_baseline():
    X, y = gaussian_cases((14, 12, 14), 6)
    found = CaseBasedClassifier().fit(X[:30], y[:30]).explain(X[30:])
    for case, k in np.ndindex(10, 3):
        extended, labels = np.vstack([X[:30], X[30 + case]]), np.append(y[:30], k)
        predicted = ProjectionSVM().fit(extended, labels).predict(extended)
        statistic = sum((labels[predicted == c] != c).mean() for c in set(predicted))
        assert found.statistic[case, k] == pytest.approx(statistic)
        assert found.predictions[case, k] == predicted[-1]


@pytest.mark.parametrize("features", [4, 60, 1000])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_case_is_not_shown_its_own_label(features, standardize):
    X, y = gaussian_cases((10, 10), features)
    model = CaseBasedClassifier(standardize=standardize)
    before = model.fit(X, y).explain()
    for case in range(6):
        after = model.fit(X, np.where(np.arange(20) == case, 1 - y, y)).explain()
        assert after.prediction[case] == before.prediction[case]
        np.testing.assert_array_equal(after.statistic[case], before.statistic[case])


@pytest.mark.parametrize("features", [4, 60])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_score_ignores_the_other_cases_in_the_call(features, standardize):
    X, y = gaussian_cases((20, 20), features)
    model = CaseBasedClassifier(standardize=standardize).fit(X[:30], y[:30])
    together = model.decision_function(np.vstack([X[30:], 1e9 * X[:3]]))[:10]
    alone = [model.decision_function(case[None])[0] for case in X[30:]]
    np.testing.assert_allclose(together, alone, atol=1e-9)


@pytest.mark.parametrize("projection", ["pls", "ols"])
@pytest.mark.parametrize("features", [100, 2000])
def test_wide_noise_scores_no_better_than_chance(projection, features):
    model, right = CaseBasedClassifier(projection, standardize=False), []
    for seed in range(25):
        X, y = gaussian_cases((12, 12), features, shift=0, seed=seed)
        right.append((model.fit(X, y).explain().prediction == y).mean())
    assert np.mean(right) < 0.5 + 2 * np.std(right) / 5


def test_leaving_one_out_equals_refitting_without_the_subject():
    X, y = gaussian_cases((12, 12), 30)
    subjects = np.arange(24) % 8
    found = CaseBasedClassifier().fit(X, y, groups=subjects).explain()
    for subject in range(8):
        out = subjects == subject
        expected = CaseBasedClassifier().fit(X[~out], y[~out]).explain(X[out])
        np.testing.assert_allclose(found.statistic[out], expected.statistic)


def test_a_tie_is_answered_by_the_baseline():
    X, y = gaussian_cases((15, 15), 2000)
    found = CaseBasedClassifier().fit(X[:20], y[:20]).explain(X[20:])
    assert found.tied.all()
    assert found.winner.tolist() == [None] * 10
    assert (found.ratio == 1).all()
    expected = ProjectionSVM().fit(X[:20], y[:20]).predict(X[20:])
    np.testing.assert_array_equal(found.prediction, expected)


def test_the_answer_is_the_winning_models_prediction():
    X, y = gaussian_cases((30, 30), 10, seed=1)
    found = CaseBasedClassifier().fit(X, np.array(["no", "yes"])[y]).explain()
    frame = found.to_frame()[~found.tied]
    assert (frame.winner == np.where(frame.ratio > 1, "no", "yes")).all()
    answers = np.where(frame.winner == "no", frame.prediction_if_no, frame.prediction_if_yes)
    assert (frame.prediction == answers).all()
    assert (frame.prediction != frame.winner).any()
    assert (frame.relevant == (frame.prediction_if_no != frame.prediction_if_yes)).all()


def test_an_explanation_shows_itself():
    found = CaseBasedClassifier().fit(*gaussian_cases()).explain()
    assert "40 cases" in str(found)
    assert len(json.loads(found.to_json())["statistic"]) == 40
    points = found.plot(Figure().subplots()).collections
    drawn = {tuple(point) for group in points for point in group.get_offsets().tolist()}
    assert drawn == {tuple(point) for point in found.statistic.tolist()}


def test_score_distributions_are_those_of_the_extended_sets():
    X, y = gaussian_cases()
    model = CaseBasedClassifier().fit(X[:-1], y[:-1])
    for k, distribution in model.score_distributions(X[-1]).items():
        expected = baseline_scores(X, np.append(y[:-1], k), X, model)
        np.testing.assert_allclose(distribution.scores, expected, atol=1e-4)


def test_bad_input_is_named():
    X, y = gaussian_cases()
    with pytest.raises(InputError, match="'region' or 'band'"):
        CaseBasedClassifier(denominator="all").fit(X, y)
    with pytest.raises(InputError, match="one case and two classes"):
        CaseBasedClassifier().fit(X, y).score_distributions(X[:2])
    with pytest.raises(InputError, match="two subjects in every class"):
        CaseBasedClassifier().fit(X, y, groups=y).explain()
