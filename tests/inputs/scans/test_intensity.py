"""Intensity images are scaled and maps are not."""

import nibabel as nib
import numpy as np
import pytest
from inputs.scans.scan_files import AFFINE, ATLAS, BRAIN, in_brain, load, save, volumes, write
from nilearn.image import smooth_img
from scipy.ndimage import gaussian_filter

DATA, Y = volumes(10)
NOISE = np.random.default_rng(1).normal(size=DATA.shape)
LESIONS = BRAIN * (NOISE > 1.3) * 1.0
KINDS = {
    "counts": (DATA, "intensity"),
    "tiny units": (DATA * 1e-9, "intensity"),
    "all below one": (DATA / DATA.max(), "intensity"),
    "ringing in the background": (
        DATA + 0.05 * NOISE * DATA.mean((1, 2, 3), keepdims=True),
        "intensity",
    ),
    "lesions": (LESIONS, "binary"),
    "lesions as 255": (255 * LESIONS, "binary"),
    "a subject with no lesion": (LESIONS * (np.arange(10) > 0)[:, None, None, None], "binary"),
    "smoothed lesions": (gaussian_filter(LESIONS, (0, 0.5, 0.5, 0.5)), "probability"),
    "graded lesions": (LESIONS * (10 + NOISE), "sparse"),
    "tissue": (BRAIN / (1 + np.exp(-NOISE)), "probability"),
    "z-scores": (BRAIN * NOISE, "signed"),
    "mostly positive contrasts": (BRAIN * (0.8 + NOISE), "signed"),
}


@pytest.mark.parametrize("mask", [None, "mask.nii"])
@pytest.mark.parametrize("name", KINDS)
def test_only_intensity_images_are_scaled_by_default(tmp_path, name, mask):
    data, kind = KINDS[name]
    table = write(tmp_path, data, Y)
    cases, raw = load(table, mask=mask), load(table, mask=mask, intensity="none")
    assert cases.view.origin.kind == kind
    assert np.array_equal(cases.view.values, raw.view.values) == (kind != "intensity")


X = in_brain(DATA)


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ({}, np.sort(X)[:, -7:].mean(axis=1)),  # 3% of 210 voxels, rounded up
        ({"intensity": "mean"}, X.mean(axis=1)),
        (
            {"reference": "pons*", "atlas_names": {3: "Pons_L", 5: "Pons_R"}},
            DATA[:, np.isin(ATLAS, [3, 5])].mean(axis=1),
        ),
        ({"reference": 40}, DATA[:, ATLAS == 40].mean(axis=1)),
    ],
)
def test_each_scan_is_divided_by_its_own_level(tmp_path, options, level):
    cases = load(write(tmp_path, DATA, Y), atlas="atlas.nii.gz", **options)
    np.testing.assert_allclose(cases.view.values, X / level[:, None], rtol=1e-5)


def test_a_reference_region_may_lie_outside_the_mask(tmp_path):
    mask = nib.Nifti1Image((ATLAS == 3).astype("u1"), AFFINE)
    reference = save(tmp_path / "pons.nii", (ATLAS == 40).astype("u1"))
    cases = load(write(tmp_path, DATA, Y), mask=mask, reference=reference)
    expected = X[:, in_brain([ATLAS])[0] == 3] / DATA[:, ATLAS == 40].mean(axis=1)[:, None]
    np.testing.assert_allclose(cases.view.values, expected, rtol=1e-5)


def test_smoothing_is_nilearns_inside_the_mask(tmp_path):
    def smoothed(volume):
        padded = nib.Nifti1Image(np.pad(volume, 8).astype("f4"), AFFINE)
        return smooth_img(padded, 7).get_fdata()[8:-8, 8:-8, 8:-8]

    cases = load(write(tmp_path, DATA, Y), smooth=7, intensity="none")
    expected = in_brain([smoothed(DATA[0])]) / in_brain([smoothed(BRAIN)])
    np.testing.assert_allclose(cases.view.values[:1], expected, rtol=1e-4)
