"""The main job, from a user's files to a result."""

from typing import Any

import numpy as np

from fewcase.analyses.brain import analyse_brain
from fewcase.analyses.caveats import caveats
from fewcase.analyses.covariates import analyse_covariates
from fewcase.analyses.eeg import analyse_eeg
from fewcase.analyses.run import Run, Settings
from fewcase.arrays import Seed
from fewcase.cases.load import CaseOptions, load_cases
from fewcase.outcome import CaseCounts, Study
from fewcase.validation.associations import associated_features
from fewcase.validation.evaluation import run_evaluation
from fewcase.validation.metrics import Prevalence
from fewcase.validation.permutation import check_permutations


def study(
    source: Any,
    label: str | None = None,
    *,
    model: Any = "auto",
    cv: Any = None,
    permutations: int = 999,
    prevalence: Prevalence = None,
    target: float | None = None,
    rng: Seed = 0,
    jobs: int | None = None,
    **options: Any,
) -> Study:
    """Say how well the label can be predicted, and how far to trust that.

    `source` is a table with one row per case: a path, or a pandas or Polars frame. The other
    arguments are the options of `fewcase study`, such as `subject="id"` or `hold_out="site"`;
    `rng` is `--seed`, and `model` and `cv` also take what `evaluate` does.
    """
    check_permutations(permutations)
    seed = rng if isinstance(rng, int) else int(np.random.default_rng(rng).integers(2**31))
    settings = Settings(cv, permutations, seed, jobs)
    reading = CaseOptions.of(label=label, **options)
    cases = load_cases(source, reading)
    run = Run.start(cases, reading, model, settings)

    evaluation = run_evaluation(
        run.engine, run.design, cv, permutations, np.random.default_rng(seed), prevalence
    )
    associated = None
    if permutations and reading.volumes.images is None:
        associated = associated_features(
            cases.features, run.design, permutations, settings.rng("features")
        )
    forecast = None
    brain = analyse_brain(run, model, evaluation)
    eeg = analyse_eeg(run, forecast)
    covariates = analyse_covariates(run, evaluation)

    parts = (cases.rows, run.setup, brain, eeg, covariates)
    findings = [finding for part in parts if part for finding in part.findings]
    return Study(
        cases=CaseCounts.of(run),
        evaluation=evaluation,
        associated_features=associated,
        forecast=forecast,
        regions=brain.regions if brain else [],
        brain=brain,
        eeg=eeg,
        covariates=covariates,
        findings=[*findings, *caveats(run, evaluation)],
        seed=seed,
        rows=cases.rows,
    )
