"""New cases that are not new, or not in the units of the training cases."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from support import run_command, shared

import fewcase


def visit(seed, people, column="subject", name="P{:03}".format, rows=2):
    """Each person has features of their own, and a label that has nothing to do with them."""
    who = np.repeat(people, rows)
    X = np.random.default_rng(0).normal(size=(200, 10))[who]
    X += 0.3 * np.random.default_rng(seed).normal(size=X.shape)
    return pd.DataFrame(X).add_prefix("x").assign(**{column: list(map(name, who))}, y=who % 2)


@pytest.mark.parametrize(
    ("form", "options", "again"),
    [
        ({}, {"subject": "subject"}, {}),
        ({}, {}, {}),
        ({}, {}, {"name": "p{:03}".format, "rows": 1}),
        ({"column": "family_id", "name": int}, {}, {"rows": 1}),
        ({"column": "patient_id", "name": "{:03}".format, "rows": 1}, {}, {"name": int}),
        ({"column": "barcode", "rows": 1}, {}, {}),
    ],
    ids=["named", "found", "one row each", "families", "zeros lost", "IDs"],
)
def test_the_training_subjects_are_left_out_of_a_cohort(form, options, again, tmp_path):
    fewcase.fit(visit(1, range(30), **form), "y", **options).save(tmp_path / "m")
    model, mixed = fewcase.load(tmp_path / "m"), visit(2, range(60), **form | again)
    cohort = model.score(mixed, "y")
    assert cohort.predictions.index.tolist() == mixed.index[len(mixed) // 2 :].tolist()
    assert "seen-in-training" in [finding.code for finding in cohort.findings]
    with pytest.raises(fewcase.InputError, match="subjects that the model learned from"):
        model.score(mixed[: len(mixed) // 2], "y")
    assert len(model.score(mixed, "y", independent=True).predictions) == len(mixed)
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(b"P00" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("column", ["id", "row", "sample_id"])
def test_a_count_of_the_rows_names_nobody(column):
    train, new = (visit(0, p, rows=1).drop(columns="subject") for p in (range(30), range(30, 60)))
    model = fewcase.fit(train.assign(**{column: range(1, 31)}), "y")
    assert len(model.score(new.assign(**{column: range(1, 31)}), "y").predictions) == 30


def markers(seed, n=80):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    table = pd.DataFrame(rng.normal(100, 10, (n, 30))).add_prefix("x")
    return table.assign(x0=rng.normal(90 + 50 * y, 12), y=y)


@pytest.mark.parametrize("factor", [1 / 18, 1000])
@pytest.mark.parametrize("model", ["auto", "lda", "pls-svm"])
def test_a_useful_feature_in_other_units_stops_predict(model, factor):
    fitted, new = fewcase.fit(markers(0), "y", model=model), markers(1)
    new["x0"] *= factor
    with pytest.raises(fewcase.InputError, match=r"relies on 'x0'.*--extrapolate"):
        fitted.predict(new)
    for few in (fitted.predict(new, extrapolate=True), fitted.predict(new[:1])):
        assert few["warning"].str.contains("x0").all()


@pytest.mark.parametrize("study", [1, 2, 3, 4])
def test_a_new_site_s_shifts_do_not_stop_predict(study):
    table = pd.read_csv(shared("studies/stemcells.csv"))
    new = table["study"] == study
    answers = fewcase.fit(table[~new], "celltype").predict(table[new])
    assert len(answers) == new.sum()
    assert answers["warning"].str.len().all()


def test_other_units_stop_predict_at_a_new_site_too():
    train, new = markers(0), markers(1)
    sites = np.where(np.arange(len(train)) % 3 + (train["y"] == train["y"][0]) > 1, "A", "B")
    fitted = fewcase.fit(train.assign(site=sites), "y")
    assert fitted.predict(new.assign(site="C"))["warning"].str.contains("site is new").all()
    with pytest.raises(fewcase.InputError, match="relies on 'x0'"):
        fitted.predict(new.assign(site="C", x0=new["x0"] / 18))


@pytest.mark.parametrize("model", ["auto", "lda"])
@pytest.mark.parametrize("factor", [1 / 18, 1000])
def test_every_feature_in_other_units_stops_predict(model, factor):
    train, new = markers(0), markers(1).drop(columns="y")
    with pytest.raises(fewcase.InputError, match="relies on"):
        fewcase.fit(train, "y", model=model).predict(new * factor)


def test_a_confound_in_other_units_stops_predict():
    train, new = (t.assign(age=t["x1"] / 2, x0=t["x0"] + t["x1"]) for t in map(markers, (0, 1)))
    with pytest.raises(fewcase.InputError, match="relies on 'age'"):
        fewcase.fit(train, "y", confounds="age").predict(new.assign(age=12 * new["age"]))


def test_a_feature_that_changes_little_only_gives_warnings_and_a_cohort_s_finding(tmp_path):
    fewcase.fit(markers(0), "y").save(tmp_path / "m")
    markers(1).assign(x7=lambda table: table["x7"] / 18).to_csv(tmp_path / "new.csv", index=False)
    ran = run_command("predict", tmp_path / "m", tmp_path / "new.csv", "--label", "y")
    assert (ran.status, "[unlike-training]" in ran.out, "x7" in ran.out) == (0, True, True)


def test_a_few_cases_of_one_class_never_stop_predict():
    for seed in range(20):
        model, new = fewcase.fit(markers(seed, 20), "y", model="lda"), markers(100 + seed)
        for size in (1, 2, 3, 10):
            assert len(model.predict(new[new["y"] == 1][:size])) == size


def test_confounds_are_found_in_another_letter_case():
    model, new = fewcase.fit(markers(0), "y", confounds="x1"), markers(1)
    pd.testing.assert_frame_equal(model.predict(new.rename(columns=str.upper)), model.predict(new))
