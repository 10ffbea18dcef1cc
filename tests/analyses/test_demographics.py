"""Demographics and subgroup errors agree with pandas."""

import numpy as np
import pandas as pd
import pytest
from support import gaussian_cases

import fewcase
from fewcase.core.errors import InputError


@pytest.fixture(scope="module")
def people():
    X, y = gaussian_cases((18, 24))
    rng = np.random.default_rng(1)
    age = np.where(np.arange(42) == 5, np.nan, rng.normal(60 + 15 * y, 8).round())
    who = [f"P{i}" for i in range(42)]
    return pd.DataFrame(X).assign(label=y, age=age, sex=rng.choice(["F", "M"], 42), who=who)


@pytest.fixture(scope="module")
def visits(people):
    """The first ten subjects come twice."""
    again = people[:10].copy()
    again[0] += 0.1
    return pd.concat([people, again], ignore_index=True)


@pytest.fixture(scope="module")
def result(visits):
    return fewcase.study(visits, "label", subject="who", describe="age,sex", permutations=0)


def test_each_subject_counts_once(people, result):
    age, sex = result.covariates.described
    expected = people.groupby("label").age.agg(["mean", "std", "min", "max"])
    np.testing.assert_allclose([list(vars(s).values()) for s in age.by_class.values()], expected)
    gap = expected["mean"].diff().iloc[1] / np.sqrt((expected["std"] ** 2).mean())
    assert age.difference == pytest.approx(gap)
    counts = [list(group.counts.values()) for group in sex.subgroups]
    np.testing.assert_array_equal(counts, pd.crosstab(people.sex, people.label))


def test_errors_by_subgroup(visits, result):
    right = result.to_frame().share_correct.groupby([visits.sex, visits.label]).mean().unstack()
    groups = result.covariates.described[1].subgroups
    np.testing.assert_allclose([list(group.errors.values()) for group in groups], 1 - right)
    np.testing.assert_allclose([g.balanced_accuracy.value for g in groups], right.mean(axis=1))


def test_thirds_and_the_missing_cover_everyone(result):
    groups = result.covariates.described[0].subgroups
    sizes = [sum(group.counts.values()) for group in groups]
    assert (len(sizes), sum(sizes), sizes[-1]) == (4, 42, 1)
    assert min(sizes[:3]) >= 10
    assert (groups[-1].name, groups[-1].balanced_accuracy) == ("(missing)", None)


def test_a_difference_between_the_classes_is_pointed_out(result):
    (found,) = [f for f in result.findings if f.code == "classes-differ" and "'age'" in f.message]
    assert "--confounds" in found.message
    assert "age: (missing)" in str(result)


def test_subjects_are_never_listed(visits):
    with pytest.raises(InputError, match="names no subject"):
        fewcase.study(visits, "label", subject="who", describe="who", permutations=0)
