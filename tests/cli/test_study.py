import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import gaussian_cases, run_command, shared

import fewcase


@pytest.fixture
def table(tmp_path):
    X, y = gaussian_cases((12, 14, 10), 4, shift=3)
    frame = pd.DataFrame(X.round(3), columns=list("abcd")).mask(X < -1.5)
    frame["smoker"] = np.tile(["yes", "no", "no"], 12)
    frame["diagnosis"] = np.array(["NOR", "AD1", "AD2"])[y]
    frame.to_csv(tmp_path / "cases.csv", index=False)
    return tmp_path / "cases.csv"


def study(table, *options):
    return run_command("study", table, "--label", "diagnosis", "--permutations", "39", *options)


def test_json_has_the_fixed_keys_and_equals_the_library(table):
    result = json.loads(study(table, "--json").out)
    assert result == fewcase.study(table, "diagnosis", permutations=39).to_dict()
    assert {"format", "forecast", "regions", "findings"} <= set(result)
    assert result["cases"]["classes"] == {"AD1": 14, "AD2": 10, "NOR": 12}
    assert [result["cases"][key] for key in ("rows", "subjects", "features")] == [36, 36, 5]
    assert set(result["evaluation"]["auc"]) == {"value", "low", "high"}
    assert result["evaluation"]["balanced_accuracy"]["value"] > 0.85
    assert result["evaluation"]["p_value"] == 1 / 40


def test_a_gzipped_file_a_frame_and_arrays_agree(table):
    frame = pd.read_csv(table)
    frame.to_csv(table.with_suffix(".csv.gz"), index=False)
    expected = fewcase.evaluate(frame.iloc[:, :-1], frame["diagnosis"], permutations=9).to_dict()
    for source in (table.with_suffix(".csv.gz"), frame):
        assert fewcase.study(source, "diagnosis", permutations=9).evaluation.to_dict() == expected


def test_classes_are_merged_and_the_positive_one_is_named(table):
    merged = study(table, "--classes", "NOR,AD=AD1+AD2").out
    assert "36 cases (12 'NOR', 24 'AD')" in merged
    assert "The positive class is 'AD'." in merged
    chosen = study(table, "--classes", "AD1,AD2", "--positive", "AD1").out
    assert "24 cases" in chosen
    assert "The positive class is 'AD1'." in chosen


def test_prevalence_is_stated(table):
    text = study(table, "--prevalence", "NOR=0.9,AD1=0.06,AD2=0.04").out
    assert "at the prevalence given" in text
    assert "90.0%" in text


def test_subject_hold_out_and_block_reach_the_folds_and_the_test(tmp_path):
    rows = np.arange(96)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(96, 3)), columns=list("abc"))
    frame = frame.assign(
        who=rows // 12, site=rows // 24, trial=rows // 3 % 4, diagnosis=rows // 3 % 2
    )
    frame.to_csv(tmp_path / "cases.csv", index=False)
    options = ("--subject", "who", "--hold-out", "site", "--block", "trial", "--json")
    result = json.loads(study(tmp_path / "cases.csv", *options).out)
    assert (result["cases"]["subjects"], result["cases"]["features"]) == (8, 3)
    assert result["evaluation"]["folds"] == "1 × 4 stratified folds of whole sites"
    assert result["evaluation"]["permutation"]["scheme"].endswith("blocks within each subject")


def test_out_holds_the_json_the_predictions_and_the_report(table, tmp_path):
    printed = study(table, "--json", "--out", tmp_path / "out").out
    assert (tmp_path / "out/study.json").read_text() == printed
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert predictions["label"].tolist() == pd.read_csv(table)["diagnosis"].tolist()
    likeliest = predictions.filter(like="probability_").idxmax(axis=1)
    assert (likeliest == "probability_" + predictions["prediction"]).all()
    value = json.loads(printed)["evaluation"]["balanced_accuracy"]["value"]
    assert f"{value:.1%}" in (tmp_path / "out/report.html").read_text()


def test_nothing_is_written_without_out(table, monkeypatch):
    monkeypatch.chdir(table.parent)
    assert study(table).status == 0
    assert list(table.parent.iterdir()) == [table]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,diagnosys\n1,x\n2,y\n", "Did you mean 'diagnosys'"),
        (b"a,diagnosis\n1.5,x\n7,x\n3,x\n", "one class"),
        (b"a,diagnosis\n1.5,x\n7,x\n3,x\n0.2,y\n5,y\n", "at least 3"),
        (b"a,diagnosis\n" + b"1,x\n1,y\n" * 4, "no usable feature"),
        (b"", "empty"),
        (b"a,diagnosis\n", "no rows"),
        (bytes(range(256)) * 3, "cases.csv"),
        (None, "cases.csv"),
    ],
    ids=["column", "one class", "tiny class", "constant", "empty", "header", "binary", "absent"],
)
def test_bad_input_gets_one_message_and_writes_nothing(tmp_path, content, message):
    if content is not None:
        (tmp_path / "cases.csv").write_bytes(content)
    ran = study(tmp_path / "cases.csv", "--out", tmp_path / "out")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err
    assert not (tmp_path / "out").exists()


def test_long_work_shows_a_bar_on_stderr(table, monkeypatch):
    monkeypatch.setattr("fewcase.cli.progress_bar._PATIENCE", -1)
    ran = study(table, "--json")
    assert "Permuting" in ran.err
    assert json.loads(ran.out)["evaluation"]["p_value"] == 1 / 40


def test_demo_studies_sixty_biopsies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "60 cases (30 'benign', 30 'malignant')" in run_command("demo").out
    assert (tmp_path / "fewcase-demo/report.html").exists()


def test_help_loads_no_heavy_library():
    code = "import sys, fewcase.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "numba", "pandas", "matplotlib", "numpy"} & set(loaded.stdout.split())


def test_a_real_wide_table():
    result = fewcase.study(shared("wide/prostate_singh.csv.gz"), "label", permutations=99)
    assert result.evaluation.balanced_accuracy.low > 0.75
    assert result.evaluation.p_value == 0.01


def test_a_study_s_predictions_line_up_with_its_frame():
    X, y = gaussian_cases()
    table = pd.DataFrame(X).assign(label=np.where(np.arange(40) % 9, y.astype(str), None))[::-1]
    found = fewcase.study(table, "label", permutations=0).to_frame()
    assert found["label"].to_dict() == table["label"].dropna().to_dict()


def test_figures_of_an_earlier_study_are_named_and_kept(tmp_path, caplog):
    X, y = gaussian_cases()
    fewcase.study(X, y, permutations=19).save(tmp_path)
    assert not caplog.text
    fewcase.study(X, y, permutations=0).save(tmp_path)
    assert "'permutations.svg'" in caplog.text
    assert (tmp_path / "permutations.svg").exists()


def test_the_default_model_needs_no_scikit_learn(tmp_path):
    X, y = gaussian_cases()
    pd.DataFrame(X).assign(label=y).to_csv(tmp_path / "cases.csv", index=False)
    code = (
        "import sys, fewcase; fewcase.study('cases.csv', 'label', permutations=9); "
        "fewcase.fit('cases.csv', 'label').predict('cases.csv'); "
        "sys.exit(len({'sklearn', 'scipy.stats'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
