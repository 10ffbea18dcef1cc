"""`forecast`: what more cases would buy, judged from a pilot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.arrays import Floats
from fewcase.planning.pilot import answers
from fewcase.planning.pilot.curves import Band
from fewcase.planning.pilot.outlook import Forecast, Point, Proxy
from fewcase.planning.pilot.proxy import scaled_proxy
from fewcase.planning.pilot.rule import shipped_rule
from fewcase.planning.pilot.signs import count_features, read_signs
from fewcase.planning.pilot.subsets import Measured, measure_pilot
from fewcase.result import Estimate
from fewcase.seeds import Seed, generator, seed_of, stream_of
from fewcase.theory.proxy import first_size
from fewcase.validation.design import Design, make_design
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation, start_engine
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
    """
    design = make_design(y, groups, hold_out, blocks)
    answers.check_target(target, design.n_classes)
    # The streams are those of a study, so that both give the same result.
    seed = seed_of(rng)
    engine = start_engine(model, X, design, generator(seed), jobs)
    evaluation = run_evaluation(engine, design, None, 0, generator(seed))
    return run_forecast(
        engine, design, stream_of(seed, "forecast"), evaluation=evaluation, target=target
    )


def run_forecast(
    engine: Engine,
    design: Design,
    rng: np.random.Generator,
    *,
    evaluation: Evaluation,
    target: float | None = None,
) -> Forecast:
    """`forecast`, for a model that is already bound and evaluated."""
    standard, measured = measure_pilot(engine, design, rng, evaluation)
    estimate = evaluation.balanced_accuracy
    outputs = shipped_rule().apply(read_signs(engine, design, standard, measured))
    return assemble(engine, design, estimate, measured, outputs, target)


def assemble(
    engine: Engine,
    design: Design,
    estimate: Estimate,
    measured: Sequence[Measured],
    outputs: tuple[Floats, Floats],
    target: float | None,
) -> Forecast:
    """The forecast that follows from a rule's `outputs`."""
    curves, margins = outputs
    chance = 1 / design.n_classes
    signal = estimate.low > chance
    band = Band.of(curves, measured[-1].per_class, chance, signal)

    sizes = design.per_class(design.counted)
    per_class, total = int(sizes.min()), design.counted.count
    gains = answers.forecast_gains(band, margins, per_class, signal)
    needed = None if target is None else answers.reach(band, target, per_class, total, signal)
    curve = answers.curve_points(band, per_class, needed)
    return Forecast(
        model=engine.bound.name,
        counted=design.counted.noun,
        per_class=per_class,
        classes=dict(zip(design.names, sizes.tolist(), strict=True)),
        total=total,
        chance=chance,
        cross_validated=estimate,
        signal=signal,
        advice=answers.advise(gains[-1], per_class, signal),
        measured=measured,
        curve=curve,
        gains=gains,
        target=needed,
        proxy=_proxy(measured, count_features(engine), curve),
        band=band,
    )


def _proxy(
    measured: Sequence[Measured], n_features: int | None, curve: Sequence[Point]
) -> Proxy | None:
    if n_features is None:
        return None
    sizes = [point.per_class for point in curve if point.per_class >= first_size(n_features)]
    accuracies = scaled_proxy(measured, n_features, sizes)
    return None if accuracies is None else Proxy(sizes, accuracies.tolist())
