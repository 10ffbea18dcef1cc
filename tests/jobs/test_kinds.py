"""Models of tables, scans and recordings, saved now and by earlier releases."""

import io

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from jobs.saved_models import AGES, Y, recordings, scans, table
from support import run_command

import fewcase

KINDS = pytest.mark.parametrize("kind", [table, scans, recordings])


@KINDS
def test_a_loaded_model_predicts_as_before_and_scores_a_cohort(kind, tmp_path):
    source, options = kind(tmp_path, 0)
    fitted = fewcase.fit(source, "label", **options)
    fitted.save(tmp_path / "model")
    loaded, new = fewcase.load(tmp_path / "model"), kind(tmp_path, 1)[0]
    pd.testing.assert_frame_equal(loaded.predict(new), fitted.predict(new), check_exact=True)
    new.to_excel(tmp_path / "new.xlsx", sheet_name="cohort", index=False)
    cohort = loaded.score(tmp_path / "new.xlsx", "label", sheet="cohort")
    assert cohort.evaluation.balanced_accuracy.value > 0.85


def test_a_scan_on_another_grid_is_named(tmp_path):
    source, options = scans(tmp_path, 0)
    fitted = fewcase.fit(source, "label", **options)
    with pytest.raises(fewcase.InputError, match=r"1-0\.nii"):
        fitted.predict(scans(tmp_path, 1, side=5)[0])


@pytest.mark.parametrize(("kind", "option"), [(scans, "--images"), (recordings, "--eeg")])
def test_new_files_are_given_directly_or_in_another_column(kind, option, tmp_path):
    source, options = kind(tmp_path, 0)
    fewcase.fit(source, "label", **options).save(tmp_path / "model")
    new = kind(tmp_path, 1)[0][:3]
    expected = fewcase.load(tmp_path / "model").predict(new)["p_value_ill"]
    new.rename(columns={"file": "path"}).to_csv(tmp_path / "new.csv", index=False)
    for arguments in (new["file"], [tmp_path / "new.csv", option, "path"]):
        ran = run_command("predict", tmp_path / "model", *arguments)
        np.testing.assert_allclose(pd.read_csv(io.StringIO(ran.out))["p_value_ill"], expected)
    for given in (new["file"], new.iloc[0]):
        assert fewcase.load(tmp_path / "model").predict(given)["p_value_ill"][0] == expected[0]


def test_an_odd_voxel_is_placed_in_millimetres(tmp_path):
    source, options = scans(tmp_path, 0)
    volume = nib.load(source["file"][0]).get_fdata()
    volume[3, 1, 2] = -500
    nib.save(nib.Nifti1Image(volume, np.eye(4)), tmp_path / "odd.nii")
    warning = fewcase.fit(source, "label", **options).predict(tmp_path / "odd.nii")["warning"][0]
    assert warning.endswith("the voxel at (3, 1, 2) mm")


@pytest.mark.parametrize(("kind", "option"), [(scans, "--images"), (recordings, "--eeg")])
def test_a_forgotten_option_for_the_files_is_named(kind, option, tmp_path):
    source = kind(tmp_path, 0)[0]
    with pytest.raises(fewcase.InputError, match=f"add {option} file"):
        fewcase.study(source, "label")
    finding = fewcase.study(source.assign(age=AGES), "label", permutations=0).findings[0]
    assert (finding.code, f"add {option} file" in finding.message) == ("files-not-read", True)


@pytest.mark.parametrize("kind", [scans, recordings])
def test_a_column_beside_the_files_that_goes_with_the_class_is_named(kind, tmp_path):
    source, options = kind(tmp_path, 0)
    source = source.assign(age=AGES + 9 * Y, weight=AGES, notes=[f"seen {i}x" for i in range(24)])

    def differing(**more):
        findings = fewcase.study(source, "label", permutations=0, **options, **more).findings
        return [finding.message for finding in findings if finding.code == "classes-differ"]

    (message,) = differing()
    assert message.endswith("--confounds age.")
    people = source.assign(id=[f"p{i}" for i in range(24)])
    source = people[["file", "id"]]
    assert differing(labels=people.drop(columns="file"), id="id") == [message]
    source = people
    assert differing(ignore="age") == differing(confounds="age") == []


def test_labels_of_recordings_in_another_order_are_refused(tmp_path):
    source = recordings(tmp_path, 0)[0]
    with pytest.raises(fewcase.InputError, match="different orders"):
        fewcase.study(source[["file"]], source["label"].sort_values(), eeg="file")
