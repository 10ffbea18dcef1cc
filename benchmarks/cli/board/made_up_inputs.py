"""Simulated tables, scans and recordings for the benchmark across the board."""

import mne
import nibabel as nib
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

CHANNELS = "Fp1 Fpz Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 Oz O2"


def table(folder, n, n_features):
    """Correlated, skewed features with 2% gaps, as cases.csv and new.csv."""
    rng = np.random.default_rng(n_features)
    loadings = rng.normal(size=(4, n_features)) / 2
    for name in ("cases.csv", "new.csv"):
        y = rng.permutation(n) % 3 == 0
        X = (
            rng.normal(size=(n, n_features))
            + (rng.normal(size=(n, 4)) + 0.7 * y[:, None]) @ loadings
        )
        X = np.where(rng.random(X.shape) < 0.02, np.nan, np.exp(X / 2).round(4))
        frame = pd.DataFrame(X).add_prefix("marker ").assign(label=np.where(y, "ill", "healthy"))
        frame.to_csv(folder / name, index=False)


def scans(folder, n, side):
    """Smooth volumes in a ball, with an atlas of cubes of which one is darker in one class."""
    rng, affine = np.random.default_rng(side), np.diag([3.0, 3, 3, 1])
    grid = np.indices((side,) * 3)
    ball = ((grid - side / 2) ** 2).sum(axis=0) < (0.45 * side) ** 2
    atlas = (1 + np.tensordot([1, 3, 9], grid * 3 // side, 1)) * ball
    nib.save(nib.Nifti1Image(atlas.astype(np.int16), affine), folder / "atlas.nii.gz")
    for i in range(n):
        volume = (
            10
            + 4 * gaussian_filter(rng.normal(size=ball.shape), 1.5)
            - 0.2 * (i % 2) * (atlas == 14)
        )
        image = nib.Nifti1Image((volume * ball * rng.uniform(1, 3)).astype(np.float32), affine)
        nib.save(image, folder / f"{i}.nii.gz")
    files = [f"{i}.nii.gz" for i in range(n)]
    pd.DataFrame({"file": files, "label": np.arange(n) % 2}).to_csv(
        folder / "cases.csv", index=False
    )


def recordings(folder, n_subjects, seconds):
    """Two 21-channel recordings for each subject, with more alpha in one."""
    rng = np.random.default_rng(seconds)
    names = CHANNELS.split()
    alpha, rows = np.sin(2 * np.pi * 10 * np.arange(200 * seconds) / 200), []
    for i in range(2 * n_subjects):
        signal = rng.normal(size=(21, len(alpha))) + alpha * rng.uniform(0.1, 0.4 + 0.3 * (i % 2))
        raw = mne.io.RawArray(1e-5 * signal, mne.create_info(names, 200, "eeg"), verbose="error")
        raw.export(folder / f"{i}.edf", verbose="error")
        rows.append((f"{i}.edf", f"s{i // 2}", ("task", "rest")[i % 2]))
    pd.DataFrame(rows, columns=["file", "subject", "label"]).to_csv(
        folder / "cases.csv", index=False
    )
