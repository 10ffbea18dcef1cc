"""Another library's estimator gets the columns that it expects, and keeps subjects whole."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from joblib import parallel_config
from scipy.sparse import csr_array, issparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support import gaussian_cases

import fewcase
from fewcase.core.views import as_view

QUICK = {"permutations": 0, "cv": KFold(3)}
X, Y = gaussian_cases((24, 24), 3, shift=2)
TABLE = pd.DataFrame(X, columns=list("abc"))
TABLE.insert(0, "sex", np.random.default_rng(0).choice(["f", "m"], len(Y)))
GAPPY = TABLE.assign(b=TABLE["b"].mask(TABLE.index % 9 == 0))


def columns(*pairs, **options):
    return make_pipeline(make_column_transformer(*pairs, **options), LogisticRegression())


@pytest.mark.parametrize(
    ("table", "model"),
    [
        (TABLE, columns((StandardScaler(), ["a", "b"]))),
        (TABLE, columns((StandardScaler(), [1]))),
        (TABLE.assign(sex=1), columns((StandardScaler(), [1]))),
        (TABLE, columns((OneHotEncoder(), ["sex"]), remainder="passthrough")),
        (GAPPY, columns((SimpleImputer(strategy="constant"), ["a", "b"]))),
        (TABLE, make_pipeline(FunctionTransformer(lambda t: t[["a"]]), GaussianNB())),
    ],
    ids=["by name", "by place", "past a constant", "words", "gaps", "own code"],
)
def test_a_pipeline_gets_the_same_columns_everywhere(table, model):
    expected = cross_val_predict(model, table, Y, cv=KFold(3), method="predict_proba")
    study = fewcase.study(table.assign(y=Y), "y", model=model, **QUICK)
    for found in (study.evaluation, fewcase.evaluate(table, Y, model, **QUICK)):
        np.testing.assert_allclose(found.predictions.scores, expected)


def test_gaps_are_filled_in_place_for_a_pipeline_that_cannot_take_them():
    model = columns((OneHotEncoder(), ["sex"]), (StandardScaler(), ["b"]))
    filled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    plain = columns((OneHotEncoder(), ["sex"]), (filled, ["b"]))
    expected = cross_val_predict(plain, GAPPY, Y, cv=KFold(3), method="predict_proba")
    found = fewcase.evaluate(GAPPY, Y, model, **QUICK).predictions.scores
    np.testing.assert_allclose(found, expected)


def test_confounds_leave_the_columns_that_a_pipeline_names():
    table = TABLE.assign(age=TABLE["a"], y=Y)
    model, options = columns((StandardScaler(), ["a"])), {"confounds": "age", **QUICK}
    assert fewcase.study(table, "y", model=model, **options).evaluation.auc.value < 0.65


def test_an_estimator_s_own_error_is_not_swallowed():
    with pytest.raises(ValueError, match="could not convert"):
        fewcase.evaluate(TABLE, Y, columns((StandardScaler(), ["sex"])), **QUICK)


def test_texts_and_sparse_matrices_go_in_as_they_are():
    texts = [f"case {'ill' if y else 'well'}" for y in Y]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert fewcase.evaluate(texts, Y, model, **QUICK).balanced_accuracy.value == 1

    class Sparse(LogisticRegression):
        def fit(self, X, y):
            assert issparse(X)
            return super().fit(X, y)

    assert fewcase.evaluate(csr_array(X), Y, Sparse(), **QUICK).auc.value > 0.9


class Memory(GaussianNB):
    """Fails if it is asked about a subject that it learned from. Feature 0 names the subject."""

    def fit(self, X, y, sample_weight=None):
        self.known_ = set(X[:, 0])
        return super().fit(X, y)

    def score(self, X, y):
        assert self.known_.isdisjoint(X[:, 0])
        return super().score(X, y)


SUBJECTS = np.repeat(np.arange(36), 3)
ROWS = np.column_stack([SUBJECTS, np.random.default_rng(0).normal(size=108)])
SEARCH = GridSearchCV(Memory(), {"priors": [None]}, cv=KFold(3, shuffle=True), error_score="raise")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        SEARCH,
        make_pipeline("passthrough", SEARCH),
        VotingClassifier([("search", SEARCH)]),
        OneVsRestClassifier(SEARCH),
        OneVsOneClassifier(SEARCH),
        BaggingClassifier(SEARCH, 2),
        StackingClassifier([("search", SEARCH)], cv=2),
        CalibratedClassifierCV(SEARCH, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_search_at_any_depth_keeps_subjects_whole(model, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        fewcase.evaluate(ROWS, SUBJECTS % 3, model, SUBJECTS, cv=2, permutations=0)
    with pytest.raises(AssertionError):  # the check can fail
        fewcase.evaluate(ROWS, SUBJECTS % 3, model, cv=2, permutations=0)


def test_a_search_that_cannot_be_told_the_subjects_is_refused():
    with pytest.raises(fewcase.InputError, match="cannot pass the subjects on"):
        fewcase.evaluate(ROWS, SUBJECTS % 2, AdaBoostClassifier(SEARCH), SUBJECTS)


@pytest.mark.parametrize("routing", [False, True])
def test_our_estimators_get_the_subjects_inside_others(routing):
    class Told(fewcase.BlendClassifier):
        def fit(self, X, y, groups=None):
            np.testing.assert_array_equal(groups, X[:, 0])
            return super().fit(X, y, groups)

    search = GridSearchCV(Told(), {"priors": [None]}, cv=2, error_score="raise")
    for model in (make_pipeline("passthrough", Told()), search):
        with sklearn.config_context(enable_metadata_routing=routing):
            fewcase.evaluate(ROWS, SUBJECTS % 2, model, SUBJECTS, cv=2, permutations=0)


@pytest.mark.parametrize("n_classes", [3, 4])
def test_one_against_one_scores_give_the_auc_of_one_against_the_rest(n_classes):
    cases = gaussian_cases((15,) * n_classes, shift=3)
    found, expected = (
        fewcase.evaluate(*cases, SVC(decision_function_shape=shape), **QUICK).auc
        for shape in ("ovo", "ovr")
    )
    assert found == expected


def test_a_backend_that_cannot_stream_gives_the_same_result():
    with parallel_config(backend="multiprocessing"):
        found = fewcase.evaluate(X, Y, "lda", jobs=2, **QUICK)
    assert found.auc == fewcase.evaluate(X, Y, "lda", **QUICK).auc


def test_decimals_are_numbers():
    view = as_view(pl.DataFrame({"a": [Decimal("1.5"), None, Decimal("2.25")]}))
    np.testing.assert_array_equal(view.values.ravel(), [1.5, np.nan, 2.25])
    assert not view.levels
