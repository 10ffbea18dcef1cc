"""How often some region has a corrected p ≤ 0.05 when the scans say nothing about the label.

    python -m benchmarks.analyses.scans.false_positives [--studies 400]

Each study draws 30 of the real PET scans, with labels at random, and tests 12 regions of AAL.
"""

import numpy as np

from benchmarks.analyses.scans.data import ATLAS, PET, PET_MASK, load
from benchmarks.common import run, sized
from fewcase import CaseBasedClassifier, ProjectionSVM
from fewcase.analyses.scans.regions import score_regions
from fewcase.core.design import make_design
from fewcase.validation.evaluation import start_engine

STUDIES = sized(400, 1)
SETTINGS = {
    "auto, default folds, 15 and 15": ("auto", None, (15, 15)),
    "pls-svm, default folds, 6 and 24": (ProjectionSVM(standardize=False), None, (6, 24)),
    "csl, leave-one-out, 13 and 17": (CaseBasedClassifier(standardize=False), "loo", (13, 17)),
}


def main(studies=STUDIES):
    cases, _ = load(PET, mask=PET_MASK, atlas=ATLAS)
    X, members = cases.view.values, cases.view.extraction.atlas.members()[::10]
    print(f"Target: at most 5%, ± {196 * np.sqrt(0.05 * 0.95 / studies):.1f} of Monte Carlo error")
    for number, (name, (model, cv, counts)) in enumerate(SETTINGS.items()):
        found = []
        for rng in np.random.default_rng(number).spawn(studies):
            design = make_design(np.repeat([0, 1], counts))
            drawn = X[rng.choice(len(X), sum(counts), replace=False)]
            engine = start_engine(model, drawn, design, np.random.default_rng(0), 1)
            scores, _ = score_regions(engine, members, design, cv, 99, rng)
            found.append(np.min([(s.p_corrected, s.p_value) for s in scores], axis=0) <= 0.05)
        print("{:36} corrected {:.1%}, uncorrected {:.1%}".format(name, *np.mean(found, axis=0)))


if __name__ == "__main__":
    run(main)
