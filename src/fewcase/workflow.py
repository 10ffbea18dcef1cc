"""The main job, from a user's files to a result."""

from typing import Any

from fewcase.analyses.brain import analyse_brain
from fewcase.analyses.caveats import caveats
from fewcase.analyses.covariates import analyse_covariates, unremoved_differences
from fewcase.analyses.eeg import analyse_eeg
from fewcase.analyses.run import Settings, evaluate_models
from fewcase.cases.load import CaseOptions, load_cases
from fewcase.outcome import CaseCounts, Study
from fewcase.planning.forecasting import run_forecast
from fewcase.seeds import Seed, seed_of
from fewcase.validation.associations import associated_features
from fewcase.validation.metrics import Prevalence
from fewcase.validation.prediction_sets import run_prediction_sets


def study(
    source: Any,
    label: Any = None,
    *,
    model: Any = "auto",
    cv: Any = None,
    permutations: int = 999,
    prevalence: Prevalence = None,
    target: float | None = None,
    alpha: float = 0.1,
    rng: Seed = 0,
    jobs: int | None = None,
    **options: Any,
) -> Study:
    """Say how well the label can be predicted, and how far to trust that.

    `source` is a table with one row per case: a path, or a pandas or Polars frame. The other
    arguments are the options of `fewcase study`, such as `subject="id"` or `hold_out="site"`.
    `rng` is `--seed`, `cv` also takes what `evaluate` does, and `model` what `compare` does.
    """
    settings = Settings(cv, permutations, seed_of(rng), jobs, target, alpha)
    reading = CaseOptions.of(label=label, **options)
    cases = load_cases(source, reading)

    run, evaluation, comparison = evaluate_models(cases, reading, model, settings, prevalence)
    alone = comparison.evaluations[comparison.best] if comparison else evaluation
    design, stream = run.design, settings.rng
    forecast = run_forecast(run.engine, design, stream("forecast"), evaluation=alone, target=target)
    sets = run_prediction_sets(cases.features, design, alpha, stream("sets"), run.setup.confounds)
    associated = None
    if permutations and reading.volumes.images is None:
        associated = associated_features(cases.features, design, permutations, stream("features"))
    brain = analyse_brain(run, evaluation)
    eeg = analyse_eeg(run, forecast)
    covariates = analyse_covariates(run, evaluation)

    parts = (cases.rows, brain, eeg, covariates)
    findings = [finding for part in parts if part for finding in part.findings]
    return Study(
        cases=CaseCounts.of(run),
        evaluation=evaluation,
        comparison=comparison,
        forecast=forecast,
        prediction_sets=sets,
        associated_features=associated,
        regions=brain.regions if brain else [],
        brain=brain,
        eeg=eeg,
        covariates=covariates,
        findings=[
            *findings,
            *unremoved_differences(run, evaluation),
            *caveats(run, evaluation, comparison),
        ],
        seed=settings.seed,
        rows=cases.rows,
    )
