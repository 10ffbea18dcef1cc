"""Importance on held-out cases."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import gaussian_cases

import fewcase
from fewcase.analyses.importance import _p_values, relied_on
from fewcase.core.options import StudyOptions
from fewcase.jobs.study import evaluated


def markers(shift=2.0, features=2000, seed=0):
    X, y = gaussian_cases((30, 30), features, shift=0, seed=seed)
    X[:, :3] += shift * y[:, None]
    return pd.DataFrame(X).add_prefix("g").assign(y=y)


def found_in(frame, **options):
    found = relied_on(evaluated(frame, StudyOptions("y", permutations=0, cv=2, **options)))
    return {feature.name: feature for feature in found}


@pytest.mark.parametrize("model", ["auto", "panel", "lda", "linear-svm"])
def test_it_names_planted_markers_among_thousands(model):
    assert set(found_in(markers(), model=model)) == {"g0", "g1", "g2"}


def test_it_names_nothing_on_noise_even_if_asked():
    assert sum(bool(found_in(markers(0, 300, seed), model="panel")) for seed in range(20)) <= 2


def test_a_marker_that_the_model_ignores_is_not_named():
    frame = markers(features=6).assign(word=lambda own: np.where(own.g1 > 1, "yes", "no"))
    frame["g1"] = frame.g5[::-1].to_numpy()
    columns = make_column_transformer(("passthrough", ["g0"]), (OneHotEncoder(), ["word"]))
    found = found_in(frame, model=make_pipeline(columns, LogisticRegression()))
    assert set(found) == {"g0", "word"}
    assert sum(own.evidence_lost for own in found.values()) == pytest.approx(1, abs=0.15)


def test_near_copies_are_named_together():
    frame = markers(features=50).assign(twin=lambda own: 0.1 * own.g9 - own.g0)
    study = fewcase.study(frame, "y", panel=3, permutations=99)
    groups = [{own.name, *own.together_with} for own in study.importance.features]
    assert sorted(groups, key=len)[-1] == {"g0", "twin"}
    assert "too closely correlated to tell apart" in " ".join(str(study).split())


def test_a_feature_that_follows_a_confound_is_not_named():
    for seed in range(4):
        frame = markers(features=12, seed=seed)
        frame["age"] = frame.pop("g11") + frame.y
        frame["g5"] += 10 * frame.age
        assert "g5" not in found_in(frame, confounds="age", model="lda")


def test_with_a_confound_the_only_marker_carries_about_all_the_evidence():
    frame = markers(features=12).drop(columns=["g1", "g2"])
    frame["age"] = frame.pop("g11") + frame.y
    frame["g0"] += 3 * frame.age
    found = found_in(frame, confounds="age", panel=1)
    assert found["g0"].evidence_lost == pytest.approx(1, abs=0.25)


def test_it_says_why_it_was_skipped():
    noise = fewcase.study(markers(0, 20), "y", permutations=99)
    assert "Not measured: the classifier did not clearly beat chance." in str(noise)
    slow = fewcase.study(markers(features=5)[:24], "y", model="csl", permutations=39, cv=2)
    assert "slow" in slow.importance.skipped
    assert fewcase.study(markers(features=5), "y", permutations=0).importance is None


def test_the_test_is_students_for_independent_cases_and_counts_subjects_once():
    X, y = gaussian_cases((20, 20), 1, shift=0)
    X[y == 0] += 1
    changes = np.stack([X[:, 0], -X[:, 0]], axis=1)[None]
    expected = stats.ttest_ind(X[y == 0, 0], X[y == 1, 0]).pvalue
    assert _p_values(changes, y, np.arange(40)) == pytest.approx([expected])
    thrice = changes.repeat(3, axis=1), y.repeat(3), np.arange(40).repeat(3)
    assert _p_values(*thrice) == pytest.approx([expected])
    assert _p_values(-changes, y, np.arange(40)) == [1]
