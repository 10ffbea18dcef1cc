"""Scans for the benchmarks: the real ones, and simulated ones of the size in Górriz et al."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from benchmarks.common import DATA, TINY, scratch, sized
from fewcase.analyses.run import Candidates
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases
from fewcase.validation.evaluation import run_evaluation

PAPER_SHAPE = sized((95, 69, 79), (9, 9, 9))
PAPER_COUNTS, PAPER_REGIONS = sized((41, 55), (8, 8)), sized(116, 4)


def load(table, **options):
    reading = FitOptions(label="label", images="file", **options)
    return load_cases(table, reading), reading


def evaluated(loaded, model, cv=None, permutations=0):
    """The study's main evaluation alone."""
    cases, options = loaded
    asked = Candidates.of(cases, replace(options, model=model), 0, 1)
    engine = asked.engines[model]
    return run_evaluation(engine, asked.design, cv, permutations, np.random.default_rng(0))


def simulate(
    folder, shape=PAPER_SHAPE, counts=PAPER_COUNTS, regions=PAPER_REGIONS, effect=0.04, seed=0
):
    """Write scans, mask.nii.gz, atlas.nii.gz and labels.csv; patients are darker in six regions.

    The brain is an ellipsoid with smooth noise, five shared factors and a gain for each scan.
    """
    rng = np.random.default_rng(seed)
    affine = np.diag([2.18, 2.18, 3.56, 1])
    brain = (
        np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")) ** 2
    ).sum(axis=0) < 0.85
    points = np.argwhere(brain)
    atlas = np.zeros(shape, dtype=np.int16)
    atlas[brain] = 1 + KDTree(rng.choice(points, regions, replace=False)).query(points)[1]

    def field(width):
        smooth = gaussian_filter(rng.standard_normal(shape, dtype=np.float32), width)[brain]
        return smooth / smooth.std()

    factors = np.array([field(4) for _ in range(5)])
    labels = rng.permutation(np.repeat(["NOR", "AD"], counts))
    files = [f"scan{i}.nii.gz" for i in range(len(labels))]
    for file, label in zip(files, labels, strict=True):
        values = 1 + 0.05 * field(1) + 0.03 * rng.normal(size=5) @ factors
        values -= effect * (label == "AD") * (atlas[brain] <= 6)
        scan = np.zeros(shape, dtype=np.float32)
        scan[brain] = values * rng.uniform(50, 500)
        nib.save(nib.Nifti1Image(scan, affine), folder / file)
    nib.save(nib.Nifti1Image(brain.astype(np.uint8), affine), folder / "mask.nii.gz")
    nib.save(nib.Nifti1Image(atlas, affine), folder / "atlas.nii.gz")
    pd.DataFrame({"file": files, "label": labels}).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def _stand_in():
    """A few small scans, of people with an age and a sex."""
    table = simulate(scratch("stand-in"), counts=(16, 16))
    pd.read_csv(table).assign(age=np.arange(50, 82), sex=["F", "M"] * 16).to_csv(table, index=False)
    return table


if TINY:
    PET = LESIONS = _stand_in()
    PET_MASK, ATLAS = PET.with_name("mask.nii.gz"), PET.with_name("atlas.nii.gz")
else:
    PET, LESIONS = DATA / "brain/fdg_pet_cdi/labels.csv", DATA / "brain/lesions/labels.csv"
    PET_MASK, ATLAS = PET.with_name("mask_4mm.nii.gz"), DATA / "brain/atlas/aal.nii.gz"
