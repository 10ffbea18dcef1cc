"""Every part of a study, and the saved model, is about the one recipe that ran."""

import html

import numpy as np
import pandas as pd
import pytest
from jobs.saved_models import AGES, SINCE_3, Y, recordings, scans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import gaussian_cases

import fewcase
from fewcase.analyses.run import Candidates
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

QUICK = {"permutations": 0}


def frame_of(*arguments, **named):
    X, y = gaussian_cases(*arguments, **named)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def methods_of(study, folder):
    study.save(folder)
    page = (folder / "report.html").read_text()
    return html.unescape(page.partition("<blockquote>")[2].partition("</blockquote>")[0])


@pytest.mark.parametrize("name", SINCE_3)
def test_a_fitted_state_decides_as_a_fold_does(name, tmp_path):
    source, options = SINCE_3[name](tmp_path, 0)
    options = FitOptions("label", **options)
    asked = Candidates.of(load_cases(source, options), options, 0)
    (engine,), labels = asked.engines.values(), asked.design.labels[:18]
    fold = engine.recipe.prepare_alone(engine.features, 18).decide(labels[None], 2, scored=True)
    fitted = engine.recipe.fit(engine.features.take(slice(18)), labels)
    found = fitted.decide(engine.features.take(slice(18, None)))
    np.testing.assert_array_equal(found.predicted, fold.predicted)
    np.testing.assert_allclose(found.scores, fold.scores, atol=1e-5)


@pytest.mark.parametrize(
    "idle",
    [
        fewcase.SelectingClassifier("auto", k=30),
        make_pipeline(FunctionTransformer(), fewcase.AutoClassifier()),
    ],
)
def test_a_step_that_does_nothing_changes_no_forecast(idle):
    X, y = gaussian_cases((20, 20), 30, shift=2)
    found, expected = (fewcase.forecast(X, y, model) for model in (idle, "auto"))
    assert vars(found.at(200)) == pytest.approx(vars(expected.at(200)))


def test_prediction_sets_are_those_of_the_model_that_was_asked_for():
    table = frame_of((40, 40), shift=4)
    sets = {
        name: fewcase.study(table, "y", model=model, **QUICK).prediction_sets
        for name, model in {"lda": "lda", "blind": DummyClassifier()}.items()
    }
    assert (sets["lda"].model, sets["lda"].exact) == ("lda", False)
    assert sets["lda"].single > 0.8 > 0.2 > sets["blind"].single


@pytest.mark.parametrize("model", ["auto", "lda", "pls-svm"])
@pytest.mark.parametrize("shift", [0, 1.5])
def test_sets_from_left_out_scores_cover_each_class(model, shift):
    held = []
    for seed in range(25):
        X, y = gaussian_cases((20, 30), 8, shift, seed)
        new, truth = gaussian_cases((60, 60), 8, shift, 100 + seed)
        said = fewcase.fit(X, y, model=model).predict(new)
        held.append([(said[f"p_value_{k}"][truth == k] > 0.1).mean() for k in (0, 1)])
    assert np.min(np.mean(held, axis=0)) > 0.86


def test_a_study_says_when_it_can_give_no_sets():
    study = fewcase.study(frame_of(), "y", model=KNeighborsClassifier(35), cv=10, **QUICK)
    assert study.prediction_sets is None
    assert "no-prediction-sets" in str(study)
    assert "answer" not in study.to_frame()


def test_the_methods_say_what_ran_whatever_it_is_called(tmp_path):
    models = {"lda": LinearDiscriminantAnalysis(), "qda": fewcase.GaussianClassifier("pooled", 0.3)}
    text = methods_of(fewcase.study(frame_of(), "y", model=models, **QUICK), tmp_path)
    assert "The model lda was the scikit-learn estimator LinearDiscriminantAnalysis()." in text
    assert "The model qda was linear discriminant analysis with a shrinkage of 0.3" in text
    assert "automatic" not in text


def test_each_step_that_did_something_has_a_sentence(tmp_path):
    table, model = frame_of(), fewcase.SelectingClassifier("lda", k=2)
    plain = methods_of(fewcase.study(table, "y", **QUICK), tmp_path)
    table.loc[3, "x1"] = np.nan
    text = methods_of(fewcase.study(table, "y", model=model, confounds="x4", **QUICK), tmp_path)
    for words in ("gaps were filled", "Confounds (x4) were regressed", "the 2 features of largest"):
        assert (words in text, words in plain) == (True, False)


def test_of_several_models_fit_takes_the_study_s_best():
    table = frame_of((30, 30), 40, shift=1.5)
    best = fewcase.study(table, "y", model="qda,lda,ols-svm", **QUICK).comparison.best
    assert fewcase.fit(table, "y", model="qda,lda,ols-svm").saved.recipe.name == best


def test_another_library_s_estimator_is_not_saved():
    with pytest.raises(fewcase.InputError, match="Only fewcase's own models"):
        fewcase.fit(frame_of(), "y", model=fewcase.SelectingClassifier(DummyClassifier(), 2))


@pytest.mark.parametrize("kind", [scans, recordings])
def test_a_column_beside_scans_or_recordings_is_a_view_of_its_own(kind, tmp_path):
    source, options = kind(tmp_path, 0)
    options = {name: options[name] for name in ("images", "eeg") if name in options}
    label = np.arange(24) // 2 % 2  # the files say nothing of it
    source = source.assign(label=label, age=AGES + 9 * label, sex=np.array(["f", "m"])[Y])
    alone = fewcase.study(source, "label", **options, **QUICK)
    both = fewcase.study(source, "label", keep="age,sex", **options, **QUICK)
    assert both.cases.views["table"] == 2
    assert alone.evaluation.auc.value < 0.7 < 0.85 < both.evaluation.auc.value
    model = fewcase.fit(source, "label", keep="age,sex", **options)
    with pytest.raises(fewcase.InputError, match="no column 'age'"):
        model.predict(source.drop(columns="age"))


def test_a_small_view_does_not_drown_and_views_of_noise_score_chance():
    found = []
    for seed in range(8):
        (small, y), rng = gaussian_cases(shift=2, seed=seed), np.random.default_rng(100 + seed)
        noise = rng.normal(size=(40, 500))
        views = [small, {"a": small, "b": noise}, {"a": rng.normal(size=(40, 5)), "b": noise}]
        found.append([fewcase.evaluate(X, y, **QUICK).balanced_accuracy.value for X in views])
    alone, beside, nothing = np.mean(found, axis=0)
    assert beside > alone - 0.03
    assert nothing == pytest.approx(0.5, abs=0.07)


def test_a_view_may_have_any_shape():
    X, y = gaussian_cases((20, 20), 6, shift=3)
    flat = FunctionTransformer(lambda cases: cases.reshape(len(cases), -1))
    model = make_pipeline(flat, LinearDiscriminantAnalysis())
    views = {"cube": X.reshape(40, 2, 3), "table": X[:, 3:]}
    assert fewcase.evaluate(views, y, model, **QUICK).balanced_accuracy.value > 0.85
    with pytest.raises(fewcase.InputError, match=r"its shape is \(40, 2, 3\)"):
        fewcase.evaluate(views, y)
