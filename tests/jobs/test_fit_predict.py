import io
import json
import stat
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from support import estimator, gaussian_cases, run_command

import fewcase
from fewcase.models.catalogue import MODEL_NAMES

NUMBERS = ["a", "b", "c"]


def cases(seed, counts=(20, 20), shift=2.0):
    X, y = gaussian_cases(counts, 3, shift, seed)
    table = pd.DataFrame(X.round(4), columns=NUMBERS)
    table["smoker"] = np.random.default_rng(seed).choice(["yes", "no"], len(y))
    table["patient_id"] = [f"p{seed}-{i * 7919 % 1000:03}" for i in range(len(y))]
    return table.assign(diagnosis=np.array(["control", "AD"])[y])


@pytest.fixture
def saved(tmp_path):
    table = cases(0)
    table.loc[[1, 5, 9], "c"] = np.nan
    table.to_csv(tmp_path / "cases.csv", index=False)
    cases(1).to_csv(tmp_path / "new.csv", index=False)
    ran = run_command(
        "fit", tmp_path / "cases.csv", "--label", "diagnosis", "--out", tmp_path / "m"
    )
    assert "only you can read it" in ran.out
    return tmp_path / "m"


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_a_loaded_model_predicts_as_before_and_as_its_estimator(model, tmp_path):
    train, new = cases(0)[[*NUMBERS, "diagnosis"]], cases(1)
    fitted = fewcase.fit(train, "diagnosis", model=model)
    fitted.save(tmp_path / "m")
    predictions = fewcase.load(tmp_path / "m").predict(new)
    pd.testing.assert_frame_equal(predictions, fitted.predict(new), check_exact=True)
    plain = estimator(model).fit(train[NUMBERS], train["diagnosis"]).predict(new[NUMBERS])
    assert predictions["prediction"].tolist() == plain.tolist()


def test_the_command_prints_csv_with_ids_probabilities_and_sets(saved):
    ran = run_command("predict", saved, saved.with_name("new.csv"))
    found = pd.read_csv(io.StringIO(ran.out))
    assert found["id"].tolist() == cases(1)["patient_id"].tolist()
    assert (found["prediction"] == cases(1)["diagnosis"]).mean() > 0.8
    assert ((found["probability_AD"] > 0.5) == (found["prediction"] == "AD")).all()
    assert set(found["answer"]) <= {"AD", "control", "cannot tell"}
    assert "equally common" in ran.err


def test_columns_go_by_name_and_other_rows_change_nothing(saved):
    model, new = fewcase.load(saved), cases(1)
    expected = model.predict(new)
    for row in (0, 7):
        alone = model.predict(new.iloc[[row], ::-1].assign(extra=1).drop(columns="diagnosis"))
        for column in ("probability_AD", "p_value_AD"):
            assert alone[column][row] == pytest.approx(expected[column][row])


def test_prevalence_converts_the_probabilities(saved):
    model = fewcase.load(saved)
    equal, rare = (model.predict(cases(1), prevalence=p)["probability_AD"] for p in (None, 0.1))
    np.testing.assert_allclose(rare, equal / (equal + 9 * (1 - equal)))


def test_only_unusual_cases_are_flagged(saved):
    new = cases(1, (100, 100))
    new.loc[0, "b"] *= 1000
    new.loc[1, "smoker"] = "pipe"
    new.loc[2, ["a", "b"]] = np.nan
    new.loc[3, "c"] = np.nan
    warnings = fewcase.load(saved).predict(new)["warning"]
    assert warnings[:3].tolist() == [
        "far from the training cases, most of all in b",
        "the word 'pipe' in smoker is new",
        "more gaps than any training case had",
    ]
    assert (warnings[3:] == "").all()


def test_a_cohort_gets_plain_binomial_intervals(saved):
    new = cases(2, (30, 15), shift=1.2)
    new.to_csv(saved.with_name("cohort.csv"), index=False)
    ran = run_command(
        "predict", saved, saved.with_name("cohort.csv"), "--label", "diagnosis", "--json"
    )
    found, predictions = json.loads(ran.out)["evaluation"], fewcase.load(saved).predict(new)
    ill = new["diagnosis"] == "AD"
    assert found["auc"]["value"] == pytest.approx(roc_auc_score(ill, predictions["probability_AD"]))
    expected = balanced_accuracy_score(new["diagnosis"], predictions["prediction"])
    assert found["balanced_accuracy"]["value"] == pytest.approx(expected)
    interval = binomtest(int((predictions["prediction"][ill] == "AD").sum()), 15).proportion_ci(
        method="wilson"
    )
    assert (found["sensitivity"]["low"], found["sensitivity"]["high"]) == pytest.approx(interval)


def test_a_cohort_takes_the_classes_and_subjects_of_the_fit():
    def staged(table):
        stage = np.where(table.index % 2, "AD1", "AD2")
        return table.assign(diagnosis=table["diagnosis"].mask(table["diagnosis"] == "AD", stage))

    model = fewcase.fit(
        staged(cases(0)), "diagnosis", classes="control,AD=AD1+AD2", subject="patient_id"
    )
    cohort = staged(cases(1))
    cohort.loc[0, "diagnosis"] = "other"
    once, thrice = (model.score(table, "diagnosis") for table in (cohort, pd.concat([cohort] * 3)))
    assert sum(once.classes.values()) == 39
    assert vars(thrice.evaluation.balanced_accuracy) == pytest.approx(
        vars(once.evaluation.balanced_accuracy)
    )


def test_training_cases_never_count_in_a_cohort():
    model = fewcase.fit(cases(0), "diagnosis")
    clean, mixed = (
        model.score(t, "diagnosis") for t in (cases(1), pd.concat([cases(0), cases(1)]))
    )
    assert mixed.evaluation.to_dict() == clean.evaluation.to_dict()
    assert [finding.code for finding in mixed.findings] == ["seen-in-training"]
    with pytest.raises(fewcase.InputError, match="40 of these 40 cases are identical"):
        model.score(cases(0), "diagnosis")


def test_a_cohort_with_unnamed_repeated_subjects_counts_subjects():
    visits = pd.concat([cases(1), cases(1).assign(a=lambda table: table["a"] + 0.1)])
    model = fewcase.fit(cases(0), "diagnosis")
    found, told = (model.score(visits, "diagnosis", subject=s) for s in (None, "patient_id"))
    assert found.evaluation.balanced_accuracy == told.evaluation.balanced_accuracy
    assert [finding.code for finding in found.findings] == ["grouped-rows"]


def test_a_model_of_noise_scores_chance_on_a_cohort():
    model = fewcase.fit(cases(0, shift=0), "diagnosis")
    accuracy = model.score(cases(1, (300, 300), shift=0), "diagnosis").evaluation.balanced_accuracy
    assert accuracy.low < 0.5 < accuracy.high


def test_the_file_is_private_and_holds_no_ids_or_pickles(saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    with zipfile.ZipFile(saved) as archive:
        manifest = archive.read("model.json").decode()
        arrays = [np.load(archive.open(n), allow_pickle=False) for n in archive.namelist()[1:]]
    assert "p0-" not in manifest
    assert saved.parent.name not in manifest
    assert {array.dtype.kind for array in arrays} <= set("bfi")


def with_manifest(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = change(members["model.json"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 2 // 3] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "damaged"),
        (flip_a_byte, "damaged"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a fewcase model"),
        (
            lambda path: with_manifest(path, lambda m: m.replace(b'"format": ', b'"format": 9')),
            "newer",
        ),
        (
            lambda path: with_manifest(
                path, lambda m: m.replace(b"jobs.predict:SavedModel", b"jobs.predict:Path")
            ),
            "damaged",
        ),
        (Path.unlink, "No such file"),
        (
            lambda path: cases(1).drop(columns="b").to_csv(path.with_name("new.csv"), index=False),
            "'b'",
        ),
    ],
    ids=["cut short", "flipped byte", "a table", "newer", "unknown record", "absent", "no column"],
)
def test_a_bad_model_or_table_gets_a_clear_message(saved, spoil, message):
    spoil(saved)
    ran = run_command("predict", saved, saved.with_name("new.csv"))
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_no_input_is_overwritten(saved):
    table, new = saved.with_name("cases.csv"), saved.with_name("new.csv")
    before = [path.read_bytes() for path in (table, new, saved)]
    assert run_command("fit", table, "--label", "diagnosis", "--out", table).status == 2
    assert [run_command("predict", saved, new, "--out", out).status for out in (new, saved)] == [
        2,
        2,
    ]
    assert before == [path.read_bytes() for path in (table, new, saved)]


@pytest.mark.parametrize(
    "pick",
    [lambda t: t[t["smoker"] == "no"], lambda t: t[::-1], lambda t: t.set_index("patient_id")],
)
def test_predictions_line_up_with_the_rows_of_a_frame(saved, pick):
    model, new = fewcase.load(saved), cases(1)
    new["expected"] = model.predict(new)["probability_AD"]
    part = pick(new)
    for found in (model.predict(part), model.score(part, "diagnosis").to_frame()):
        joined = part.assign(found=found["probability_AD"])
        np.testing.assert_allclose(joined["found"], joined["expected"])


def test_one_row_of_a_frame_is_a_case(saved):
    model, new = fewcase.load(saved), cases(1)
    pd.testing.assert_frame_equal(
        model.predict(new.iloc[5]).drop(columns="row"),
        model.predict(new.iloc[[5]]).drop(columns="row"),
    )


@pytest.mark.parametrize(
    "split",
    [
        lambda t: (t[NUMBERS], t["diagnosis"]),
        lambda t: (t[[*NUMBERS, "diagnosis"]], t["diagnosis"]),
        lambda t: (t[NUMBERS].to_numpy(), t["diagnosis"].tolist()),
        lambda t: (pl.DataFrame(t[NUMBERS].to_dict("list")), pl.Series(t["diagnosis"].tolist())),
    ],
)
def test_labels_may_be_given_as_values(split):
    train, new = cases(0), cases(1)
    expected = fewcase.fit(train[[*NUMBERS, "diagnosis"]], "diagnosis").score(new, "diagnosis")
    found = fewcase.fit(*split(train)).score(*split(new))
    assert found.to_dict()["evaluation"] == expected.to_dict()["evaluation"]


@pytest.mark.parametrize(
    ("labels", "message"), [(lambda y: y[::-1], "different orders"), (lambda y: y[1:], "shape")]
)
def test_values_that_do_not_match_the_rows_are_refused(labels, message):
    with pytest.raises(fewcase.InputError, match=message):
        fewcase.fit(cases(0)[NUMBERS], labels(cases(0)["diagnosis"]))


@pytest.mark.parametrize("classes", [None, "control,ill=AD"])
def test_a_cohort_may_write_the_classes_in_another_letter_case(classes):
    model, new = fewcase.fit(cases(0), "diagnosis", classes=classes), cases(1)
    found = model.score(new.assign(diagnosis=new["diagnosis"].str.title()), "diagnosis")
    assert found.to_dict() == model.score(new, "diagnosis").to_dict()


def test_csv_is_not_saved_under_a_workbook_s_name(saved):
    out = saved.with_name("predictions.xlsx")
    ran = run_command("predict", saved, saved.with_name("new.csv"), "--out", out)
    assert (ran.status, out.exists()) == (2, False)
    assert "predictions.csv" in ran.err


@pytest.mark.parametrize(
    "give",
    [
        lambda t: (t.set_index("subject"), t["subject"].to_numpy()),
        lambda t: (t.set_index("subject", drop=False), "subject"),
        lambda t: (t.rename(columns={"subject": "w"}), t["subject"].tolist()),
    ],
)
def test_a_second_copy_of_the_subjects_is_no_feature(give):
    table = cases(0)[[*NUMBERS, "diagnosis"]].sort_values("diagnosis")
    source, subject = give(table.assign(subject=[f"s{i // 2}" for i in range(40)]))
    layout = fewcase.fit(source, "diagnosis", subject=subject).saved.layout
    assert layout.views["table"].names == NUMBERS


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_an_array_must_be_as_wide_as_in_fitting(form, tmp_path):
    X, y = gaussian_cases()
    fewcase.fit(form(X), y).save(tmp_path / "m")
    assert len(fewcase.load(tmp_path / "m").predict(form(X[:3]))) == 3
    with pytest.raises(fewcase.InputError, match="array of 5 columns"):
        fewcase.load(tmp_path / "m").predict(form(np.column_stack([y, X])))


def test_an_index_named_like_a_column_of_the_predictions_can_be_grouped_by(saved):
    new = cases(1).rename(columns={"patient_id": "id"}).set_index("id")
    found = fewcase.load(saved).predict(new)
    assert found.index.tolist() == new.index.tolist()
    assert len(found.groupby("id")) == len(found.reset_index()) == 40
