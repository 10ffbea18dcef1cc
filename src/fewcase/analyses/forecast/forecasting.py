"""`forecast`: what more cases would buy, judged from a pilot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.analyses.forecast import answers
from fewcase.analyses.forecast.curves import ForecastBand
from fewcase.analyses.forecast.learning_curve import Measured, measure_pilot, scaled_proxy
from fewcase.analyses.forecast.result import Forecast, ForecastPoint, Proxy
from fewcase.analyses.forecast.rule import shipped_rule
from fewcase.analyses.forecast.statistics import pilot_statistics
from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats
from fewcase.core.design import Design
from fewcase.core.seeds import Seed, generator, seed_of, stream_of
from fewcase.theory.proxy import first_size
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import design_for, run_evaluation, start_engine
from fewcase.validation.summary import Evaluation


def forecast(
    X: Any,
    y: ArrayLike,
    model: Any = "auto",
    groups: ArrayLike | None = None,
    rng: Seed = 0,
    *,
    target: float | None = None,
    hold_out: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    jobs: int | None = None,
) -> Forecast:
    """Measure a pilot's learning curve and continue it, with a 95% band.

    Parameters
    ----------
    X, y, model, groups, rng, hold_out, blocks, jobs
        As for `evaluate`.
    target : float, optional
        A balanced accuracy, such as 0.85, for which to find the cases needed.

    Returns
    -------
    Forecast
        With `.at(n)`, `.gains`, `.advice` and `.target`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = fewcase.forecast(X[::10], y[::10])
    >>> result.at(200).value > result.at(20).value
    True
    """
    design = design_for(X, y, groups, hold_out, blocks)
    answers.check_target(target, design.n_classes)
    # The streams are those of a study, so that both give the same result.
    seed = seed_of(rng)
    engine = start_engine(model, X, design, generator(seed), jobs)
    evaluation = run_evaluation(engine, design, None, 0, generator(seed))
    return run_forecast(
        engine, design, stream_of(seed, "forecast"), evaluation=evaluation, target=target
    )


def applies(run: Run) -> bool:
    return True


def analyse(run: Run) -> Forecast:
    alone = run.comparison.evaluations[run.comparison.best] if run.comparison else run.evaluation
    rng, target = run.rng("forecast"), run.options.target
    return run_forecast(
        run.engine, run.design, rng, evaluation=alone, target=target, study=run.evaluation
    )


def run_forecast(
    engine: Engine,
    design: Design,
    rng: np.random.Generator,
    *,
    evaluation: Evaluation,
    target: float | None = None,
    study: Evaluation | None = None,
) -> Forecast:
    """`forecast`, for a recipe that is already evaluated.

    If it was the best of several, `study` is the evaluation of choosing it, whose verdict holds.
    """
    standard, measured = measure_pilot(engine, design, rng, evaluation)
    outputs = shipped_rule().apply(pilot_statistics(engine, design, standard, measured))
    return assemble(engine, design, evaluation, measured, outputs, target, study)


def assemble(
    engine: Engine,
    design: Design,
    evaluation: Evaluation,
    measured: Sequence[Measured],
    outputs: tuple[Floats, Floats],
    target: float | None,
    study: Evaluation | None = None,
) -> Forecast:
    """The forecast that follows from a rule's `outputs`."""
    curves, margins = outputs
    study = study or evaluation
    signal = study.verdict == "beats-chance"
    sizes = design.per_class(design.counted)
    per_class, total = int(sizes.min()), design.counted.count
    band = ForecastBand.within_evidence(curves, measured[-1].per_class, per_class, study)

    gains = answers.forecast_gains(band, margins, per_class, signal and design.independent)
    needed = None if target is None else answers.reach(band, target, per_class, total, signal)
    curve = answers.curve_points(band, per_class, needed)
    return Forecast(
        model=engine.recipe.summary.name,
        counted=design.counted.noun,
        per_class=per_class,
        classes=dict(zip(design.names, sizes.tolist(), strict=True)),
        total=total,
        chance=band.chance,
        cross_validated=evaluation.balanced_accuracy,
        verdict=study.verdict,
        signal=signal,
        advice=answers.advise(gains[-1], per_class, signal),
        measured=measured,
        curve=curve,
        gains=gains,
        target=needed,
        proxy=_proxy(measured, engine.features.width, curve),
        band=band,
    )


def _proxy(
    measured: Sequence[Measured], n_features: int | None, curve: Sequence[ForecastPoint]
) -> Proxy | None:
    if n_features is None:
        return None
    sizes = [point.per_class for point in curve if point.per_class >= first_size(n_features)]
    accuracies = scaled_proxy(measured, n_features, sizes)
    return None if accuracies is None else Proxy(sizes, accuracies.tolist())
