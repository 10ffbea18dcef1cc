"""Regions keep their label values and names."""

import nibabel as nib
import numpy as np
import pytest
from inputs.scans.scan_files import AFFINE, ATLAS, LABELS, SHAPE, load, save, volumes, write
from nilearn.image import resample_img
from support import shared

from fewcase.core.errors import InputError
from fewcase.inputs.scans.atlas import Atlas, read_names
from fewcase.inputs.scans.images import Grid, Image

NAMES = {2: "Area 1", 5: "Left pole", 9: "Área 3"}
LISTS = {
    "mricron.txt": "2 Area 1 2001\r\n5 Left pole 2002\r\n9 Área 3 2101\r\n\r\n",
    "plain.txt": "\ufeff9 Área 3\n2 Area 1\n5 Left pole",
    "freesurfer.txt": "# colours\n0 Unknown 0 0 0 0\n"
    "2 Area 1 5 9 2 0\n5 Left pole 2 5 9 0\n9 Área 3 9 2 5 0",
    "snap.txt": '0 0 0 0 0 "Clear"\n2 9 0 0 1 "Area 1"\n5 0 9 0 1 "Left pole"\n9 0 0 9 1 "Área 3"',
    "spm.txt": "A1\tArea 1\t2\nLP\tLeft pole\t5\nA3\tÁrea 3\t9\n",
    "bids.tsv": "index\tabbreviation\tname\n2\tA\tArea 1\n5\tB\tLeft pole\n9\tC\tÁrea 3\n",
    "pandas.csv": ",name,label\n0,Area 1,2.0\n1,Left pole,5.0\n2,Área 3,9.0\n",
    "excel.csv": 'Our atlas;\n;\nid;region\n2;"Area 1"\n5; Left pole\n9;Área 3\n',
    "names.json": '{"2": "Area 1", "5": "Left pole", "9": "Área 3"}',
    "fsl.xml": "<atlas><header><type>Probabilistic</type></header><data>"
    + "".join(f'<label index="{k - 1}">{name}</label>' for k, name in NAMES.items())
    + "</data></atlas>",
    "spm.xml": "<atlas><data>"
    + "".join(f"<label><index>{k}</index><name>{v}</name></label>" for k, v in NAMES.items())
    + "</data></atlas>",
}


@pytest.mark.parametrize("name", LISTS)
def test_lists_of_names(tmp_path, name):
    (tmp_path / name).write_text(LISTS[name], encoding="utf-8")
    assert read_names(tmp_path / name, [2, 5, 9]) == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "names.txt").write_text("2 Frontal supérieur\n5 Précunéus\n", encoding=encoding)
    assert read_names(tmp_path / "names.txt", [2, 5]) == {2: "Frontal supérieur", 5: "Précunéus"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Frontal\nParietal\n", "names no label value"),
        (b"2 Frontal\n2 Parietal\n", "two names"),
    ],
)
def test_unusable_lists_say_why(tmp_path, content, message):
    (tmp_path / "names.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_names(tmp_path / "names.txt", [2, 5, 9])


def test_a_lost_region_shifts_no_name(tmp_path):
    table = write(tmp_path, *volumes(6))
    (tmp_path / "atlas.nii.txt").write_text("".join(f"{k} R{k}\n" for k in LABELS[:-1]))
    save(tmp_path / "mask.nii", (ATLAS > 3).astype("u1"))
    cases = load(table, mask="mask.nii", atlas="atlas.nii.gz")
    assert cases.view.extraction.atlas.names == ["R5", "R10", "R11", "R40", "Region 2001"]
    assert cases.view.origin.lost_regions == {3: "R3"}
    assert "regions-lost" in [finding.code for finding in cases.rows.findings]


def test_resampling_agrees_with_nilearn():
    affine = np.array([[0, 1.7, 0, -9.1], [1.9, 0, 0, -14.2], [0, 0, -1.3, 16.1], [0, 0, 0, 1]])
    image = nib.Nifti1Image(
        np.random.default_rng(0).integers(9, size=(17, 12, 23), dtype="i2"), affine
    )
    expected = resample_img(image, AFFINE, SHAPE, "nearest", force_resample=True, copy_header=True)
    found = Atlas.of(Image.open(image), Grid(SHAPE, AFFINE))
    np.testing.assert_array_equal(found.of_voxel, expected.get_fdata().ravel("F"))


def test_aal_has_its_left_on_the_left():
    table = shared("brain/fdg_pet_cdi/labels.csv")
    scans = load(table, atlas=shared("brain/atlas/aal.nii.gz")).view.extraction
    index = np.transpose(np.unravel_index(scans.voxels, scans.grid.shape, order="F"))
    x = nib.affines.apply_affine(scans.grid.affine, index)[:, 0]
    sides = {
        name: x[own].mean()
        for name, own in zip(scans.atlas.names, scans.atlas.members(), strict=True)
    }
    assert len(sides) == 116
    assert all(
        (mm < 0) == name.endswith("_L") for name, mm in sides.items() if name[-2:] in ("_L", "_R")
    )
