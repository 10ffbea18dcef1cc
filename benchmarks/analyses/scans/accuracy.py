"""Accuracy on the real scans, against nilearn's Decoder, and the effect of scaling intensities.

python -m benchmarks.analyses.scans.accuracy [models] [intensity] [confounds] [decoder]
"""

import warnings

import nibabel as nib
import numpy as np
from nilearn.decoding import Decoder

from benchmarks.analyses.scans.data import LESIONS, PET, PET_MASK, evaluated, load
from benchmarks.common import balanced_accuracy, run, sized
from fewcase.validation.folds import draw_folds


def show(name, result, target=""):
    print(f"{name:52}{result.balanced_accuracy}  {target}", flush=True)


def models():
    pet = load(PET, mask=PET_MASK)
    targets = {"pls-svm": "about 0.875", "csl": "", "linear-svm": "0.844", "auto": "at least 0.865"}
    for model, target in targets.items():
        show(f"PET, leave-one-out, {model}", evaluated(pet, model, "loo"), target)
    show("PET, default folds, auto", evaluated(pet, "auto"))
    show("PET, default folds, auto, computed mask", evaluated(load(PET), "auto"))


def intensity():
    for method in ("top", "mean", "none"):
        pet = load(PET, mask=PET_MASK, intensity=method)
        show(f"PET, leave-one-out, pls-svm, --intensity {method}", evaluated(pet, "pls-svm", "loo"))
    for method in ("auto", "top", "mean"):
        result = evaluated(load(LESIONS, intensity=method), "pls-svm", "loo")
        show(f"Lesions, leave-one-out, pls-svm, --intensity {method}", result)


def confounds():
    pet = load(PET, mask=PET_MASK, confounds="age,sex")
    for model in ("auto", "pls-svm"):
        result = evaluated(pet, model, permutations=sized(999, 9))
        show(f"PET, default folds, {model}, --confounds age,sex", result, f"p = {result.p_value}")


def decoder_folds(count):
    """The labels, and for each of the first default folds a function that gives Decoder's answers.

    Decoder gets the scans already scaled and in memory, and its default settings.
    """
    cases, _ = load(PET, mask=PET_MASK)
    design, scans = cases.design(), cases.view.extraction
    volumes = np.stack([scans.grid.volume(scans.voxels, x) for x in cases.view.values], axis=-1)

    def answers(fold):
        train, test = (
            nib.Nifti1Image(volumes[..., rows], scans.grid.affine)
            for rows in (fold.train, fold.test)
        )
        with warnings.catch_warnings(action="ignore"):
            return Decoder(mask=PET_MASK).fit(train, design.labels[fold.train]).predict(test)

    folds = draw_folds(design, None, np.random.default_rng(0).spawn(3)[0]).folds
    return design.labels, folds[:count], answers


def decoder():
    labels, folds, answers = decoder_folds(sized(50, 1))
    truth = np.concatenate([labels[fold.test] for fold in folds])
    theirs = balanced_accuracy(truth, np.concatenate([answers(fold) for fold in folds]))
    ours = evaluated(load(PET, mask=PET_MASK), "auto")
    show("PET, default folds, auto", ours, f"at least Decoder's {theirs:.3f}, on the same folds")


if __name__ == "__main__":
    run(models, intensity, confounds, decoder)
