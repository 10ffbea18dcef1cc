import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from support import engine_for, gaussian_cases

import fewcase
from fewcase import InputError, ProjectionSVM, compare, evaluate
from fewcase.core.decisions import Fold
from fewcase.core.design import make_design
from fewcase.validation.best_of import BestOf
from fewcase.validation.comparison import paired_difference
from fewcase.validation.predictions import Predictions

FOLDS = KFold(3)


@pytest.fixture(scope="module")
def comparison():
    models = {"guess": DummyClassifier(), "svm": "pls-svm", "blend": "auto"}
    return compare(*gaussian_cases(shift=3), models, cv=FOLDS, permutations=19)


def test_every_model_runs_on_the_folds_of_evaluate():
    X, y = gaussian_cases((12, 12))
    for name, result in compare(
        X, y, "lda, pls-svm", cv=2, permutations=0, rng=5
    ).evaluations.items():
        alone = evaluate(X, y, name, cv=2, permutations=0, rng=5)
        np.testing.assert_array_equal(result.predictions.votes, alone.predictions.votes)


def test_a_useless_model_is_clearly_worse_and_never_chosen(comparison):
    difference = comparison.differences[0]
    guess, svm = (comparison.evaluations[k].balanced_accuracy.value for k in ("guess", "svm"))
    assert difference.balanced_accuracy.value == pytest.approx(guess - svm)
    assert difference.balanced_accuracy.high < 0
    assert comparison.best != "guess"
    assert comparison.chosen["guess"] == 0
    assert comparison.selection.p_value == 0.05


def test_it_shows_itself(comparison):
    assert "svm is better" in str(comparison)
    assert json.loads(comparison.to_json())["selection"]["p_value"] == 0.05
    assert comparison.to_frame().loc["guess - svm", "high"] < 0
    assert len(comparison.plot(Figure().subplots()).get_yticklabels()) == 3


def best_of(models, X, design):
    engines = [engine_for(model, X, design) for model in models]
    return BestOf(engines, design, np.arange(design.hold_out.count))


def test_selection_equals_a_plain_nested_loop_for_every_labelling():
    X, y = gaussian_cases((15, 15), 8)
    models = [ProjectionSVM(), ProjectionSVM("ols"), KNeighborsClassifier(1)]
    fold = Fold(np.arange(20), np.arange(20, 30))
    labels = np.random.default_rng(0).permuted(np.tile(y[:20], (8, 1)), axis=1)
    prepared = next(best_of(models, X, make_design(y)).prepare(None, [fold], None))
    inner = [(fold.train[fold.train % 5 != k], fold.train[k::5]) for k in range(5)]
    choices = []
    for fast, row in zip(prepared.decide(labels, 2, scored=False).predicted, labels, strict=True):
        inner_predictions = [cross_val_predict(model, X[:20], row, cv=inner) for model in models]
        scores = [round(balanced_accuracy_score(row, p), 9) for p in inner_predictions]
        choices.append(np.argmax(scores))
        np.testing.assert_array_equal(fast, models[choices[-1]].fit(X[:20], row).predict(X[20:]))
    assert len(set(choices)) > 1


def test_inner_folds_keep_subjects_whole_and_stay_inside_the_training_cases():
    groups = np.arange(36) % 12
    design = make_design(groups % 2, groups)
    train = np.flatnonzero(groups < 9)
    inner = best_of(["lda"], np.eye(36), design).inner_folds(train)
    assert sorted(np.concatenate([fold.test for fold in inner])) == train.tolist()
    for fold in inner:
        assert set(groups[fold.train]) == set(range(9)) - set(groups[fold.test])


def test_on_noise_the_best_score_flatters_and_the_selection_does_not():
    models = ["pls-svm", "ols-svm", "auto", "linear-svm", "naive-bayes"]
    best, selected = [], []
    for seed in range(40):
        result = compare(*gaussian_cases((10, 10), 10, 0, seed), models, cv=FOLDS, permutations=0)
        best.append(result.evaluations[result.best].balanced_accuracy.value)
        selected.append(result.selection.balanced_accuracy.value)
    assert np.mean(selected) < 0.5 + 2 * np.std(selected) / 40**0.5
    assert np.mean(best) > np.mean(selected) + 0.05


def test_the_interval_covers_a_known_difference():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    design, covered = make_design(y), []
    for _ in range(300):
        outcome = rng.choice(4, 40, p=[0.1, 0.2, 0.05, 0.65])  # neither, first, second, both
        answers = [np.where(outcome & bit, y, 1 - y) for bit in (1, 2)]
        pair = [Predictions(y, a, np.eye(2)[a], np.eye(2)[a], False) for a in answers]
        interval = paired_difference(*pair, design)
        covered.append(interval.low <= 0.15 <= interval.high)
    assert 0.95 < np.mean(covered) < 1


def test_repeating_rows_does_not_narrow_a_difference():
    X, y = gaussian_cases((8, 8))
    models, rows = [DummyClassifier(), KNeighborsClassifier(1)], np.repeat(np.arange(16), 3)
    once, thrice = (
        compare(X[r], y[r], models, groups=r, cv=2, permutations=0).differences[0].balanced_accuracy
        for r in (np.arange(16), rows)
    )
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_gaps_three_classes_two_sites_and_jobs():
    X, y = gaussian_cases((10, 10, 10), shift=4)
    frame = pd.DataFrame(X).mask(X < -1.5)
    settings = {"hold_out": np.arange(30) % 2, "permutations": 19}
    one, two = (compare(frame, y, ["csl", "auto"], jobs=jobs, **settings) for jobs in (1, 2))
    assert one.selection.balanced_accuracy.value > 0.8
    assert one.to_json() == two.to_json()


def test_leave_one_out_differences_from_csl_reach_those_of_the_default_folds():
    X, y = gaussian_cases((6, 6), 30, shift=0)
    left_out, default = (
        compare(X, y, "csl,pls-svm", cv=cv, permutations=0).differences[0].balanced_accuracy
        for cv in ("loo", None)
    )
    assert left_out.low <= default.low < default.high <= left_out.high
    assert left_out.value != default.value


def test_two_models_of_one_kind_get_different_names():
    result = compare(*gaussian_cases(), [ProjectionSVM(), ProjectionSVM("ols")], None, FOLDS, 0)
    assert list(result.evaluations) == ["ProjectionSVM", "ProjectionSVM (2)"]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ("auto", "two or more"),
        (ProjectionSVM(), "two or more"),
        ("csl,csl", "twice"),
        ("csl,x", "no model"),
    ],
)
def test_bad_lists_are_named(models, message):
    with pytest.raises(InputError, match=message):
        compare(*gaussian_cases(), models)


def test_a_leave_one_out_splitter_widens_the_differences_as_loo_does():
    X, y = gaussian_cases((12, 12), shift=0.5)
    named, split = (
        fewcase.compare(X, y, "lda,csl", cv=cv, permutations=0) for cv in ("loo", LeaveOneOut())
    )
    assert split.differences == named.differences
