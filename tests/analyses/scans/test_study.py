"""A study of scans, from the files to the report."""

import json
import runpy
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from click.testing import CliRunner
from inputs.scans.scan_files import (
    AFFINE,
    ATLAS,
    BRAIN,
    LABELS,
    in_brain,
    load,
    study,
    volumes,
    write,
)
from matplotlib import pyplot as plt
from sklearn.base import clone
from sklearn.decomposition import PCA
from support import estimator, shared

import fewcase
from fewcase.analyses.scans.maps import activation_patterns
from fewcase.cli.main import app
from fewcase.core.errors import InputError
from fewcase.core.options import StudyOptions
from fewcase.jobs.study import evaluated
from fewcase.report.brain_figures import Slicer


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    age = np.random.default_rng(5).normal(70, 8, 24)
    return write(tmp_path_factory.mktemp("scans"), *volumes(), age=age)


@pytest.fixture(scope="module")
def result(table):
    return study(table, atlas="atlas.nii.gz")


@pytest.fixture(scope="module")
def saved(result, tmp_path_factory):
    result.save(out := tmp_path_factory.mktemp("out"))
    return out


def test_the_affected_region_stands_out(result):
    regions = result.to_dict()["regions"]
    assert sorted(region["label"] for region in regions) == LABELS
    assert [region["label"] for region in regions if region["p_corrected"] <= 0.01] == [10]
    assert regions[0]["balanced_accuracy"]["low"] > 0.7


def test_maps_are_saved_on_the_grid_of_the_scans(result, saved):
    pattern, accuracy, used = (
        nib.load(saved / f"{name}.nii.gz") for name in ("pattern", "region-accuracy", "voxels-used")
    )
    np.testing.assert_allclose(pattern.affine, AFFINE)
    np.testing.assert_array_equal(used.get_fdata(), BRAIN)
    np.testing.assert_array_equal(pattern.get_fdata() < -0.07, ATLAS == 10)
    for region in result.regions:
        found = accuracy.get_fdata()[region.label == ATLAS]
        np.testing.assert_allclose(found, region.balanced_accuracy.value, rtol=1e-6)


def test_the_page_says_what_was_done_and_names_no_file(table, saved):
    page = (saved / "report.html").read_text()
    assert "brightest 3%" in page
    assert "Region 10" in page
    assert table.parent.name not in page
    assert "s0.nii" not in page


def test_components_are_scikit_learns(table, result):
    pca = PCA(3, svd_solver="full")
    expected = pca.fit_transform(load(table).view.values.astype(float))
    np.testing.assert_allclose(np.abs(result.brain.maps.components), np.abs(expected), atol=1e-6)
    np.testing.assert_allclose(result.brain.maps.explained, pca.explained_variance_ratio_)


def test_a_pattern_ignores_a_feature_that_only_cancels_noise():
    signal, noise = np.random.default_rng(0).normal(size=(2, 4000))
    X = np.column_stack([2 * signal + noise, noise])
    np.testing.assert_allclose(activation_patterns(X, X @ [[1], [-1]]), [[2, 0]], atol=0.1)


def test_slices_have_the_left_on_the_left_and_the_front_on_top(table):
    x, y, _ = AFFINE[:3, :3] @ np.array([in_brain([i])[0] for i in np.indices(BRAIN.shape)])
    slicer = Slicer.of(load(table).view.extraction)
    assert np.nanmin(np.diff(slicer.tile(x, 2), axis=1)) > 0
    assert np.nanmax(np.diff(slicer.tile(y, 2), axis=0)) < 0


def test_jobs_change_nothing(table, result):
    assert study(table, atlas="atlas.nii.gz", jobs=2).to_json() == result.to_json()


@pytest.mark.parametrize("model", ["linear-svm", "pls-svm", "csl-ols", fewcase.ProjectionSVM()])
def test_no_svm_standardises_voxels(table, model):
    cases = load(table)
    fitted = fewcase.fit(table, "label", images="file", model=model).predict(table)
    plain = estimator(model) if isinstance(model, str) else clone(model)
    plain.set_params(standardize=False).fit(cases.view.values, cases.rows.labels)
    expected = plain.decision_function(cases.view.values)
    np.testing.assert_allclose(fitted[f"score_{plain.classes_[1]}"], expected, atol=1e-4)


def test_the_command_takes_top_regions_with_confounds(table):
    options = "--label label --images file --atlas atlas.nii.gz --top-regions 1 --confounds age "
    options += "--model pls-svm --permutations 39 --smooth 2 --jobs 1 --json"
    found = json.loads(CliRunner().invoke(app, ["study", str(table), *options.split()]).stdout)
    assert (found["regions"][0]["label"], found["regions"][0]["chosen"]) == (
        10,
        pytest.approx(1, abs=0.2),
    )
    assert found["brain"]["pooled"]["balanced_accuracy"]["value"] > 0.75
    assert found["evaluation"]["balanced_accuracy"]["value"] > 0.75


@pytest.mark.parametrize(
    ("atlas", "message"), [("atlas.nii.gz", "only 6"), (None, "needs --atlas")]
)
def test_top_regions_need_enough_regions(table, atlas, message):
    with pytest.raises(InputError, match=message):
        study(table, atlas=atlas, top_regions=7)


def test_a_saved_vote_of_regions_predicts_new_scans(table, tmp_path):
    options = {"atlas": "atlas.nii.gz", "top_regions": 1, "confounds": "age"}
    fewcase.fit(table, "label", images="file", **options).save(tmp_path / "model.fewcase")
    data, labels = volumes(12, seed=9)
    new = write(tmp_path, data, labels, age=np.linspace(60, 80, 12))
    found = fewcase.load(tmp_path / "model.fewcase").predict(new)
    assert list(found["prediction"]) == list(labels)


def test_the_example_prints_the_tables_and_draws_the_figures(table, tmp_path, monkeypatch, capsys):
    options = "--label label --images file --atlas atlas.nii.gz --regions 1 --out"
    monkeypatch.setattr(sys, "argv", ["example", str(table), *options.split(), str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/gorriz_scans.py"), run_name="__main__")
    plt.close("all")
    assert capsys.readouterr().out.count("[12 0] [0 12]") == 6
    assert len(list(tmp_path.glob("*.png"))) == 6


@pytest.mark.parametrize(("intensity", "low", "high"), [("auto", 0.86, 0.89), ("none", 0, 0.65)])
def test_pet_needs_scaling(intensity, low, high):
    options = {"mask": "mask_4mm.nii.gz", "intensity": intensity, "model": "pls-svm", "cv": "loo"}
    options = StudyOptions("label", images="file", permutations=0, **options)
    run = evaluated(shared("brain/fdg_pet_cdi/labels.csv"), options)
    assert low < run.evaluation.balanced_accuracy.value < high
