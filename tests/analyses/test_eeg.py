"""Designs, honesty on noise, and the report."""

import json
import subprocess
import sys

import mne
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from inputs.eeg.eeg_support import (
    CHANNELS,
    QUICK,
    cases_of,
    codes,
    noise,
    raw_of,
    run_of,
    save,
    trial_marks,
)
from support import shared

import fewcase
from fewcase.cli.main import app
from fewcase.inputs.eeg.channels import scalp_positions
from fewcase.validation.folds import draw_folds
from fewcase.validation.shuffling import Shuffling


def design_for(source, **options):
    cases = cases_of(source, **options)
    return cases, cases.design()


def kept_whole(design, groups):
    folds = draw_folds(design, None, np.random.default_rng(0)).folds
    groups = np.asarray(groups)
    return not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)


@pytest.fixture(scope="module")
def three_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    return [save(run_of(12, seed, 4), folder / f"Smith{seed}.edf") for seed in range(3)]


@pytest.fixture(scope="module")
def result(three_runs):
    return fewcase.study(three_runs, events="a=rest,b=task", permutations=99, jobs=1)


def test_runs_stay_whole_and_set_the_interval(three_runs, result):
    cases, design = design_for(three_runs, events="a,b")
    assert kept_whole(design, cases.rows.table["file"])
    assert (result.evaluation.counted, result.forecast.total) == ("run", 36)
    assert result.evaluation.balanced_accuracy.value > 0.8
    assert "eeg-few-subjects" in codes(result.findings)
    assert "taken to be one person's" in " ".join(str(result).split())


def test_the_spectra_and_the_map_show_the_planted_rhythm(result):
    eeg = result.eeg
    ratio = eeg.spectra["task"].median / eeg.spectra["rest"].median
    assert eeg.frequencies[ratio.argmax()] == 10
    # White noise of 100 µV² over 64 Hz; the geometric mean of three windows lies a little lower.
    assert np.median(eeg.spectra["rest"].median) == pytest.approx(100 / 64, rel=0.25)
    largest = pd.DataFrame(eeg.separation, eeg.channels).stack().idxmax()
    assert largest == ("C3", "alpha")


def test_the_forecast_is_in_trials_and_minutes(result):
    assert [step.more for step in result.eeg.steps] == [36, 108]
    assert result.eeg.steps[0].minutes == pytest.approx(3 * 49 / 60)


def test_a_target_is_turned_into_more_trials_and_minutes():
    runs = [run_of(10, seed, 3.5) for seed in range(6)]
    first = fewcase.study(runs, events="a,b", **QUICK).forecast
    study = fewcase.study(runs, events="a,b", target=first.at(45).value, **QUICK)
    needed = study.eeg.needed
    assert needed.more == 2 * (study.forecast.target.per_class - 30) > 0
    assert needed.minutes == pytest.approx(needed.more * 41 / 10 / 60)
    assert f"{needed.more} more trials" in " ".join(str(study).split())


def test_noise_gets_no_recording_time_for_a_target():
    study = fewcase.study(
        [run_of(20, seed) for seed in range(3)], events="a,b", target=0.6, **QUICK
    )
    assert study.eeg.needed is None
    assert "No number of trials" in " ".join(str(study).split())


def test_the_page_has_the_figures_and_no_file_names(result, tmp_path):
    result.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert (tmp_path / "eeg-scalp.svg").exists()
    assert "mathdefault" not in (tmp_path / "eeg-spectra.svg").read_text()
    assert "Smith" not in page + (tmp_path / "study.json").read_text()


def test_positions_follow_the_names_or_else_the_file():
    c3, fz, unknown = scalp_positions(["C3", "Fz", "X1"], np.full((3, 3), np.nan))
    np.testing.assert_allclose([c3, fz], [[-0.4, 0], [0, 0.4]], atol=0.13)
    assert np.isnan(unknown).all()
    own = 0.09 * np.array([[0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0]]) + [0, 0.01, 0.04]
    places = scalp_positions(["E1", "E2", "E3", "E4"], own)
    np.testing.assert_allclose(places, [[0, 0], [1, 0], [-1, 0], [0, 1]], atol=1e-6)


@pytest.mark.parametrize(("n_subjects", "counted"), [(2, "trial"), (4, "subject")])
def test_subjects_stay_whole(n_subjects, counted):
    who = np.repeat(np.arange(n_subjects), 2)
    table = pd.DataFrame(
        {"who": who, "age": 30 + who, "raw": [run_of(6, k) for k in range(len(who))]}
    )
    cases, design = design_for(table, eeg="raw", events="a,b", subject="who")
    assert kept_whole(design, cases.rows.table["who"])
    assert design.counted.noun == counted
    assert list(cases.rows.table["age"]) == list(np.repeat(30 + who, 6))


def test_subjects_are_read_from_bids_names(tmp_path):
    names = [f"sub-{s}_run-{r}_eeg.fif" for s in "abc" for r in "12"]
    paths = [save(run_of(4, k), tmp_path / name) for k, name in enumerate(names)]
    cases, design = design_for(paths, events="a,b")
    assert kept_whole(design, np.repeat([0, 1, 2], 8))
    assert "eeg-subjects-assumed" in codes(cases.rows.findings)


def test_intervals_of_a_labelled_recording_count_as_one():
    cases, design = design_for([run_of(4, k) for k in range(6)], label=list("xyxyxy"), events="a")
    assert list(cases.rows.labels) == list("xxyyxxyyxxyy")
    assert design.counted.count == 6


def test_epochs_take_labels_and_subjects_from_their_metadata():
    X = noise(2, n_channels=48).reshape(12, 4, -1)
    about = pd.DataFrame({"state": list("xy") * 6, "who": np.arange(12) // 4})
    info = mne.create_info(CHANNELS, 128, "eeg")
    epochs = mne.EpochsArray(X, info, metadata=about, verbose="error")
    named, design = design_for(epochs, label="state", subject="who")
    plain = cases_of(X, label=about["state"], subject=about["who"], sfreq=128)
    assert design.counted.count == 3
    np.testing.assert_array_equal(named.view.values, plain.view.values)
    np.testing.assert_array_equal(named.rows.subjects, plain.rows.subjects)


def drifting(names, seed=0):
    """Noise whose level wanders slowly on each channel, whatever the class."""
    signal = noise(2 * len(names) + 2, seed=seed)
    walk = np.random.default_rng(seed + 99).normal(0, 0.02, signal.shape).cumsum(axis=1)
    return raw_of(signal * np.exp(walk / 4), marks=trial_marks(names, 2, 2))


def test_stretches_of_one_class_stay_whole():
    names = np.repeat(list("abababab"), 8)
    _, design = design_for(drifting(names), events="a,b")
    assert design.counted.count == 8
    assert kept_whole(design, np.arange(64) // 8)
    with pytest.raises(fewcase.InputError, match="only 2 stretches"):
        cases_of(drifting(np.sort(names)), events="a,b")
    assert design_for(drifting(np.sort(names)), events="a,b", block="trial")[1].counted.count == 64


def test_stretches_are_permuted_whole_within_subjects():
    raws = [drifting(np.repeat(list("abab"), 6), seed) for seed in range(3)]
    _, design = design_for(raws, events="a,b", subject=["p", "q", "r"])
    drawn = Shuffling.of(design).draw(20, np.random.default_rng(0)).reshape(20, -1, 6)
    assert design.counted.noun == "subject"
    assert np.ptp(drawn, axis=2).max() == 0


@pytest.mark.parametrize("n_runs", [1, 3])
def test_noise_gives_chance(n_runs):
    scores = []
    for seed in range(20):
        runs = [run_of(36 // n_runs, 10 * seed + k) for k in range(n_runs)]
        rows = (cases := cases_of(runs, events="a,b")).rows
        found = fewcase.evaluate(cases.view, rows.labels, groups=rows.hold_out, cv=3, **QUICK)
        scores.append(found.balanced_accuracy.value)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


def test_the_features_command_writes_a_table_and_protects_its_input(three_runs, tmp_path):
    listing = tmp_path / "runs.csv"
    pd.DataFrame({"file": three_runs, "who": "007"}).to_csv(listing, index=False)
    command = ["features", str(listing), "--eeg", "file", "--subject", "who", "--events", "a,b"]
    options = ["--preset", "salazar", "--channels", "c3", "--out"]
    assert CliRunner().invoke(app, [*command, *options, str(tmp_path / "t.csv")]).exit_code == 0
    table = pd.read_csv(tmp_path / "t.csv", dtype={"who": str})
    assert table.shape == (36, 6 + 7)
    assert set(table["who"]) == {"007"}
    assert table.groupby("label")["C3_alpha"].mean().idxmax() == "b"
    refused = CliRunner().invoke(app, [*command, *options, str(listing)])
    assert "would replace an input" in str(refused.exception)


def test_a_study_of_a_table_does_not_import_mne():
    code = "import sys, fewcase.report.sections.study; sys.exit('mne' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_eegmat_leaving_one_subject_out():
    table = shared("eeg/eegmat/labels.csv")
    options = (
        "--label label --eeg file --subject subject --cv loo --permutations 99 --jobs 1 --json"
    )
    found = json.loads(CliRunner().invoke(app, ["study", str(table), *options.split()]).stdout)
    assert found["cases"]["subjects"] == 36
    assert found["evaluation"]["balanced_accuracy"]["value"] >= 0.64
    assert found["evaluation"]["p_value"] <= 0.05


def test_eegmat_with_labels_shuffled_within_subjects_gives_chance():
    cases = cases_of(shared("eeg/eegmat/labels.csv"), label="label", eeg="file", subject="subject")
    who, rng = cases.rows.subjects, np.random.default_rng(0)
    pairs = pd.Series(cases.rows.labels).groupby(who)
    results = [
        fewcase.evaluate(
            cases.view, pairs.transform(rng.permutation), groups=who, cv="loo", **QUICK
        )
        for _ in range(12)
    ]
    assert np.mean([r.balanced_accuracy.value for r in results]) == pytest.approx(0.5, abs=0.06)


def test_one_subjects_three_runs():
    runs = [shared(f"eeg/eegmmidb/S001R{run}.edf") for run in ("04", "08", "12")]
    study = fewcase.study(runs, events="T1=left,T2=right", **QUICK)
    assert study.cases.classes == {"left": 23, "right": 22}
    assert "new runs of this one subject" in " ".join(str(study).split())
