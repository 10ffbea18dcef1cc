"""How often some region has a corrected p ≤ 0.05 when the scans say nothing about the label.

    python benchmarks/brain_null.py [--studies 400]

Each study draws 30 of the real PET scans, with labels at random, and tests 12 regions of AAL.
"""

import argparse

import numpy as np
from brain_common import PET, PET_MASK, load
from common import DATA

from fewcase.analyses.scans.regions import region_relabelling, score_regions
from fewcase.core.design import make_design
from fewcase.models.recipes import bind
from fewcase.models.svm.case_based import CaseBasedClassifier
from fewcase.models.svm.classifiers import ProjectionSVM
from fewcase.validation.engine import Engine

SETTINGS = {
    "auto, default folds, 15 and 15": ("auto", None, (15, 15)),
    "pls-svm, default folds, 6 and 24": (ProjectionSVM(standardize=False), None, (6, 24)),
    "csl, leave-one-out, 13 and 17": (CaseBasedClassifier(standardize=False), "loo", (13, 17)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    cases, _ = load(PET, mask=PET_MASK, atlas=DATA / "brain/atlas/aal.nii.gz")
    X, members = cases.view.values, cases.view.extraction.atlas.members()[::10]
    print(f"Target: at most 5%, ± {196 * np.sqrt(0.05 * 0.95 / studies):.1f} of Monte Carlo error")
    for number, (name, (model, cv, counts)) in enumerate(SETTINGS.items()):
        found = []
        for rng in np.random.default_rng(number).spawn(studies):
            design = make_design(np.repeat([0, 1], counts))
            drawn = X[rng.choice(len(X), sum(counts), replace=False)]
            engine = Engine(bind(model, drawn, design.labels, design.classes, 0), 2, None, 1)
            trial = region_relabelling(design, cv, 99, rng, batched=True)
            scores = score_regions(engine, members, design, trial)
            found.append(np.min([(s.p_corrected, s.p_value) for s in scores], axis=0) <= 0.05)
        print("{:36} corrected {:.1%}, uncorrected {:.1%}".format(name, *np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
