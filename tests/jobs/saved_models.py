"""The models in `formats/`. Run this file once for a new format, to add that format's."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import nibabel as nib
import numpy as np
import pandas as pd

import fewcase
from fewcase.jobs.model_file import FORMAT

FORMATS = Path(__file__).with_name("formats")
Y = np.arange(24) % 2
LABELS = np.array(["control", "ill"])[Y]
AGES = 60.0 + np.arange(24) * 7 % 11


def noise(seed, *shape):
    # The legacy generator's stream is frozen, as the saved models need.
    return np.random.RandomState(seed).normal(size=shape)


def table(folder, seed):
    frame = pd.DataFrame(noise(seed, 24, 3) + 2 * Y[:, None], columns=["a", "b", "c"]).round(5)
    frame.loc[[2, 5], "c"] = np.nan
    return frame.assign(word=np.tile(["x", "y", "z"], 8), age=AGES, label=LABELS), {
        "confounds": "age"
    }


def scans(folder, seed, side=4):
    volumes = 10 + noise(seed, 24, side, 4, 4)
    volumes[:, :2] -= 3 * Y[:, None, None, None]
    files = [str(folder / f"{seed}-{i}.nii") for i in range(24)]
    for volume, file in zip(volumes, files, strict=True):
        nib.save(nib.Nifti1Image(volume.astype(np.float32), np.eye(4)), file)
    regions = 1 + np.indices((side, 4, 4), dtype=np.int16)[0]
    nib.save(nib.Nifti1Image(regions, np.eye(4)), folder / "atlas.nii")
    options = {
        "images": "file",
        "atlas": folder / "atlas.nii",
        "top_regions": 3,
        "model": "pls-svm",
    }
    return pd.DataFrame({"file": files, "label": LABELS}), options


def recordings(folder, seed):
    signals = noise(seed, 24, 2, 800) + Y[:, None, None] * np.sin(np.arange(800) * np.pi / 5)
    files = [str(folder / f"{seed}-{i}_raw.fif") for i in range(24)]
    for signal, file in zip(signals, files, strict=True):
        raw = mne.io.RawArray(
            1e-5 * signal, mne.create_info(["O1", "O2"], 100, "eeg"), verbose=False
        )
        raw.save(file, verbose=False)
    return pd.DataFrame({"file": files, "label": LABELS}), {"eeg": "file", "model": "lda"}


def with_options(kind, folder, seed, **options):
    source, usual = kind(folder, seed)
    return source, usual | options


def confounded(folder, seed):
    """Binary noise, into which regression puts age, so that the labels are balanced too."""
    frame = pd.DataFrame(noise(seed, 24, 12) > 0).astype(int).add_prefix("sign ")
    return frame.assign(age=AGES + 12 * Y, label=LABELS), {"confounds": "age"}


def two_views(folder, seed):
    source, options = scans(folder, seed)
    return source.assign(age=AGES + 3 * Y), options | {"keep": "age"}


def markers(folder, seed):
    """Two markers among many features that share a factor, so that the default selects."""
    X = noise(seed, 24, 140) + np.outer(noise(seed + 2, 24), noise(4, 140))
    X[:, :2] += 3 * Y[:, None]
    return pd.DataFrame(X).round(5).add_prefix("gene ").assign(label=LABELS), {}


EARLIEST = {"table": table, "scans": scans, "recordings": recordings}
MODELS = {
    "selected": fewcase.SelectingClassifier("naive-bayes", k=2),
    "blend": "blend",
    "qda": "qda",
    "mixture": "mixture",
    "csl": "csl",
    "full": fewcase.ConformalClassifier(),
    "split": fewcase.ConformalClassifier(full_limit=0),
}
SINCE_3 = {
    **EARLIEST,
    "balanced": confounded,
    "markers": markers,
    "views": two_views,
    "panel": partial(with_options, table, panel=4),
    **{name: partial(with_options, table, model=model) for name, model in MODELS.items()},
}

if __name__ == "__main__":
    for name, kind in SINCE_3.items():
        with TemporaryDirectory() as folder:
            source, options = kind(Path(folder), 0)
            model = fewcase.fit(source, "label", **options)
            model.save(FORMATS / f"{FORMAT}-{name}.fewcase")
            said = model.predict(kind(Path(folder), 1)[0]).drop(columns="warning")
            said = said.drop(columns=["id", "file"], errors="ignore")
            said.round(6).to_csv(FORMATS / f"{FORMAT}-{name}.csv", index=False)
