"""Files as people save them give the same features, or an error that names the file."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from inputs.scans.scan_files import AFFINE, BRAIN, SHAPE, in_brain, load, save, volumes, write
from nilearn.maskers import NiftiMasker
from support import shared

from fewcase.core.cases import Rows
from fewcase.core.errors import InputError
from fewcase.core.options import ScanOptions, TableOptions
from fewcase.inputs.scans import masking
from fewcase.inputs.scans.load import volume_cases

DATA, Y = volumes(8)


@pytest.fixture
def table(tmp_path):
    return write(tmp_path, DATA, Y)


def codes(cases):
    return [finding.code for finding in cases.rows.findings]


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [
        (".nii", nib.Nifti1Image),
        (".nii.gz", nib.Nifti1Image),
        (".nii.gz", nib.Nifti2Image),
        (".hdr", nib.Nifti1Pair),
        (".img", nib.Spm2AnalyzeImage),
        (".img.gz", nib.AnalyzeImage),
    ],
)
def test_every_format_gives_the_voxels(tmp_path, suffix, kind):
    cases = load(write(tmp_path, DATA[..., None], Y, suffix, kind), intensity="none")
    np.testing.assert_array_equal(cases.view.values, in_brain(DATA))


def test_scaled_big_endian_integers_agree_with_nilearn(table):
    files = [table.with_name(f"s{i}.nii") for i in range(len(DATA))]
    for file, x in zip(files, DATA, strict=True):
        nib.save(nib.Nifti1Image(x + 5, AFFINE, nib.Nifti1Header(endianness=">"), dtype="i2"), file)
    masker = NiftiMasker(table.with_name("mask.nii"), standardize=None).fit()
    expected = np.moveaxis(masker.inverse_transform(masker.transform(files)).get_fdata(), -1, 0)
    found = load(table, mask="mask.nii", intensity="none").view.values
    np.testing.assert_allclose(found, in_brain(expected), rtol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_axis_order_and_rounding_do_not_matter(table, seed):
    rng = np.random.default_rng(seed)
    lopsided = BRAIN & (rng.random(SHAPE) < 0.8)
    expected = load(table, mask=save(table.with_name("mask.nii"), lopsided.astype("u1")))
    for name, data in (("s0.nii", DATA[0]), ("s5.nii", DATA[5]), ("mask.nii", lopsided * 1.0)):
        turn = np.column_stack([rng.permutation(3), rng.choice([-1, 1], 3)])
        image = nib.Nifti1Image(data, AFFINE).as_reoriented(turn)
        affine = image.affine + np.pad(rng.uniform(-1e-3, 1e-3, (3, 4)), [(0, 1), (0, 0)])
        save(table.with_name(name), np.asarray(image.dataobj), affine)
    found = load(table, mask="mask.nii")
    np.testing.assert_array_equal(found.view.values, expected.view.values)


SHIFTED = AFFINE + np.outer([1, 0, 0, 0], [0, 0, 0, 1])
MIRRORED = AFFINE * [-1, 1, 1, 1]


@pytest.mark.parametrize("name", ["s0.nii", "s3.nii", "mask.nii"])
@pytest.mark.parametrize(
    ("data", "affine"), [(DATA[0][1:], AFFINE), (DATA[0], SHIFTED), (DATA[0], MIRRORED)]
)
def test_another_grid_names_the_odd_file(table, name, data, affine):
    save(table.with_name(name), data, affine)
    with pytest.raises(InputError, match=f"{name} is on another grid"):
        load(table, mask="mask.nii")


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".img"])
@pytest.mark.parametrize("kept", [0, 100, 900, -3, None])
def test_a_truncated_or_missing_file_is_named(tmp_path, suffix, kept):
    table, broken = write(tmp_path, DATA, Y, suffix), tmp_path / f"s3{suffix}"
    broken.unlink() if kept is None else broken.write_bytes(broken.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"s3{suffix}"):
        load(table)


def test_a_damaged_file_or_half_a_pair_is_named(tmp_path):
    table, broken = write(tmp_path, DATA, Y, ".nii.gz"), tmp_path / "s3.nii.gz"
    content = bytearray(broken.read_bytes())
    content[-200] ^= 1
    broken.write_bytes(content)
    with pytest.raises(InputError, match=r"s3\.nii\.gz"):
        load(table)
    table = write(tmp_path, DATA, Y, ".hdr")
    (tmp_path / "s2.img").unlink()
    with pytest.raises(InputError, match=r"s2\.hdr lacks the other file"):
        load(table)


@pytest.mark.parametrize("value", [0, np.nan])
@pytest.mark.parametrize("mask", [None, "mask.nii"])
def test_an_empty_scan_is_named(table, value, mask):
    save(table.with_name("s4.nii"), np.full(SHAPE, value, dtype="f4"))
    with pytest.raises(InputError, match=r"s4\.nii"):
        load(table, mask=mask)


@pytest.mark.parametrize("mask", [None, "mask.nii"])
@pytest.mark.parametrize(
    ("gap", "code"), [(np.nan, "not-finite"), (np.inf, "not-finite"), (0, "not-covered")]
)
def test_a_gap_in_one_class_leaves_no_trace(tmp_path, mask, gap, code):
    data = DATA.copy()
    data[Y == "a", 1:-1, 1:-1, 1] = gap
    found = load(write(tmp_path / "gaps", data, Y), mask=mask, smooth=6)
    above = save(tmp_path / "above.nii", (BRAIN & (np.arange(7) > 1)).astype("u1"))
    expected = load(write(tmp_path / "whole", DATA, Y), mask=above, smooth=6)
    np.testing.assert_array_equal(found.view.values, expected.view.values)
    assert found.view.origin.not_finite + found.view.origin.not_covered == 42
    assert f"voxels-{code}" in codes(found)


def test_zeros_are_gaps_in_signed_maps_unless_they_are_thresholded(tmp_path):
    maps = BRAIN * np.random.default_rng(0).normal(size=DATA.shape)
    assert load(write(tmp_path, maps * (np.abs(maps) > 1), Y)).view.origin.not_covered == 0
    maps[Y == "a", :, :, :4] = 0
    assert load(write(tmp_path, maps, Y)).view.origin.not_covered == 126


def test_the_computed_mask_drops_the_background_even_if_scans_are_read_twice(tmp_path, monkeypatch):
    noisy = DATA + np.random.default_rng(0).normal(0, 0.2, DATA.shape).astype("f4")
    monkeypatch.setattr(masking, "_KEPT_BYTES", 5000)
    cases = load(write(tmp_path, noisy, Y), intensity="none")
    np.testing.assert_array_equal(cases.view.values, in_brain(noisy))


def series(folder, data, **columns):
    save(folder / "bold.nii.gz", np.moveaxis(data, 0, -1))
    return pd.DataFrame(columns), folder / "bold.nii.gz"


def test_a_series_has_blocks_of_consecutive_labels_in_each_run(tmp_path):
    data, labels = volumes(24)[0], np.tile(np.repeat(["a", "rest", "a", "b"], 2), 3)
    frame, file = series(tmp_path, data, label=labels, run=np.repeat([1, 2, 3], 8))
    cases = load(frame, file, classes="a,b", hold_out="run", intensity="none")
    np.testing.assert_array_equal(cases.view.values, in_brain(data[labels != "rest"]))
    assert pd.factorize(cases.rows.blocks)[0].tolist() == np.repeat(range(9), 2).tolist()


def test_a_volume_column_survives_sorting_the_table(tmp_path):
    frame, file = series(tmp_path, DATA, label=Y, volume=range(1, 9), who=list("stuvwxyz"))
    frame = frame.assign(file=str(file)).sort_values("label")
    cases = load(frame, subject="who", intensity="none")
    np.testing.assert_array_equal(cases.view.values, in_brain(DATA[frame.index]))
    assert cases.rows.blocks is None


def test_rows_must_match_volumes(tmp_path):
    with pytest.raises(InputError, match=r"bold\.nii\.gz holds 8 volumes, but the table has 7"):
        load(*series(tmp_path, DATA, label=Y[:7]))


def test_volumes_sorted_by_class_pass_as_subjects_only_without_drift(tmp_path):
    data, labels = volumes(24, effect=0)[0], np.repeat(["a", "b"], 12)
    assert "stacked-scans" in codes(load(*series(tmp_path, data, label=labels)))
    with pytest.raises(InputError, match="cannot be told from drift"):
        load(*series(tmp_path, data.cumsum(axis=0), label=labels))


def test_new_scans_get_the_features_of_training(table):
    cases = load(table, smooth=5, atlas="atlas.nii.gz", reference="40")
    pd.read_csv(table)[["file"]][5:].to_csv(table.with_name("new.csv"), index=False)
    new = cases.view.extraction.new_cases(table.with_name("new.csv"), TableOptions())
    np.testing.assert_array_equal(new.view.values, cases.view.values[5:])


@pytest.mark.parametrize(
    ("data", "affine", "message"),
    [(DATA[0], SHIFTED, "is on another grid"), (DATA[0] * np.nan, AFFINE, "has no value")],
)
def test_an_unfit_new_scan_is_named(table, data, affine, message):
    extraction = load(table).view.extraction
    frame = pd.DataFrame({"file": [str(save(table.with_name("new.nii"), data, affine))]})
    with pytest.raises(InputError, match=f"new.nii {message}"):
        extraction.new_cases(frame, TableOptions())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"atlas_names": "names.txt"}, "--atlas-names needs --atlas"),
        ({"images": None, "smooth": 4}, "--smooth needs --images"),
        ({"intensity": "max"}, "--intensity takes"),
        ({"intensity": "reference"}, "needs --reference"),
        ({"smooth": -1}, "--smooth takes"),
        ({"images": "fiel"}, "Did you mean 'file'"),
        ({"mask": "absent.nii"}, "no mask file absent.nii"),
        ({"atlas": "s0.nii"}, "not a label atlas"),
        ({"atlas": "atlas.nii.gz", "reference": "pons"}, "neither a file nor a region"),
    ],
)
def test_bad_options_say_why(table, options, message):
    with pytest.raises(InputError, match=message):
        load(table, **options)


def test_untouched_analyze_pairs_agree_with_nibabel():
    folder = shared("brain/fdg_pet_cdi/original_2mm")
    files = [str(folder / name) for name in ("smwAD1.hdr", "smwnAD1.img")]
    options = ScanOptions(images="file", mask=folder / "mask.img", intensity="none")
    cases = volume_cases(Rows(pd.DataFrame({"file": files}), None), options)
    inside = nib.load(folder / "mask.hdr").get_fdata()[..., 0].T > 0
    expected = [nib.load(file).get_fdata().T[inside] for file in files]
    np.testing.assert_allclose(cases.view.values, expected, rtol=1e-6)


def test_haxby_counts_a_block_for_each_run_and_class():
    options = {"hold_out": "run", "classes": "face,house", "mask": "mask_1slice.nii.gz"}
    cases = load(shared("brain/haxby/labels.csv"), "bold_1slice.nii.gz", **options)
    assert (cases.view.values.shape, len(set(cases.rows.blocks))) == ((216, 530), 24)
