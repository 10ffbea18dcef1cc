"""Small simulated scans on disk."""

import nibabel as nib
import numpy as np
import pandas as pd

import fewcase
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

SHAPE = (8, 9, 7)
AFFINE = np.array([[-2.0, 0, 0, 7], [0, 3, 0, -12], [0, 0, 4, -10], [0, 0, 0, 1]])
BRAIN = np.pad(np.ones((6, 7, 5), dtype=bool), 1)
# Six slabs, whose label values have gaps.
LABELS = [3, 5, 10, 11, 40, 2001]
ATLAS = (BRAIN * np.array([0, *LABELS, 0])[:, None, None]).astype(np.int16)


def volumes(n=24, effect=0.3, seed=0):
    """Intensity images with a gain each. Class 'b' is darker in region 10."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 2)
    data = 1 + 0.1 * rng.normal(size=(n, *SHAPE)) - effect * y[:, None, None, None] * (ATLAS == 10)
    return (BRAIN * data * rng.uniform(10, 1000, (n, 1, 1, 1))).astype(np.float32), np.array(
        ["a", "b"]
    )[y]


def save(path, data, affine=AFFINE, kind=nib.Nifti1Image):
    nib.save(kind(data, affine), path)
    return path


def write(folder, data, labels, suffix=".nii", kind=nib.Nifti1Image, **columns):
    folder.mkdir(exist_ok=True)
    files = [save(folder / f"s{i}{suffix}", x, kind=kind).name for i, x in enumerate(data)]
    save(folder / "mask.nii", BRAIN.astype(np.uint8))
    save(folder / "atlas.nii.gz", ATLAS)
    pd.DataFrame({"file": files, "label": labels, **columns}).to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def load(table, images="file", **options):
    return load_cases(table, FitOptions(label="label", images=images, **options))


def study(table, permutations=99, **options):
    return fewcase.study(table, "label", images="file", permutations=permutations, **options)


def in_brain(data):
    """As features: the first axis runs fastest."""
    return np.array([x.T[BRAIN.T] for x in data])
