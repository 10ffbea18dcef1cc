"""`fit`: from a user's files to a model that can be saved."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from fewcase.analyses.prediction_sets import left_out_logits
from fewcase.analyses.run import Candidates
from fewcase.core.cases import Cases
from fewcase.core.design import Design
from fewcase.core.errors import InputError
from fewcase.core.keywords import takes
from fewcase.core.options import FitOptions
from fewcase.core.parallel import one_thread
from fewcase.core.seeds import generator, seed_of, stream_of
from fewcase.inputs.given import array_width
from fewcase.inputs.load import load_cases
from fewcase.inputs.new_cases import Layout
from fewcase.jobs.novelty import TrainingRange
from fewcase.jobs.predict import FittedModel, SavedModel
from fewcase.models.conformal.p_values import Ranking
from fewcase.models.linear.formula import Formula
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation


@takes(FitOptions)
def fit(source: Any, options: FitOptions) -> FittedModel:
    """Fit a recipe to all the cases, after the checks of `study`.

    `model` is a built-in name or one of fewcase's estimators. Of several, the one that a study with
    the same seed finds best is fitted.

    Parameters
    ----------
    source : path, frame, array or recordings
        As for `study`.
    {options}

    Returns
    -------
    FittedModel
        With `.predict(source)`, `.score(source, label)` and `.save(path)`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.fit(X[::2], y[::2]).predict(X[[1, 71, 171]])["prediction"].tolist()
    [0, 1, 2]
    """
    seed, cases = seed_of(options.rng), load_cases(source, options)
    asked = Candidates.of(cases, options, seed)
    engines, design = list(asked.engines.values()), asked.design
    for recipe in (engine.recipe for engine in engines):
        if recipe.model.foreign:
            raise InputError(
                f"Only fewcase's own models can be saved, not {recipe.name}. Give a built-in "
                "model's name, such as auto, or one of fewcase's estimators."
            )
    if len(engines) > 1:
        each = [run_evaluation(engine, design, None, 0, generator(seed)) for engine in engines]
        engines = [engines[np.round([e.balanced_accuracy.value for e in each], 9).argmax()]]
    width = array_width(source, options.label)
    saved = fitted_state(cases, design, engines[0], options, width, seed)
    return FittedModel(saved, cases.rows.findings, cases.rows.inputs)


def fitted_state(
    cases: Cases, design: Design, engine: Engine, options: FitOptions, width: int | None, seed: int
) -> SavedModel:
    """Fit the engine's recipe, and note what prediction sets and warnings will need.

    `width` is that of the array that the cases came in, if they did.
    """
    features, rng = engine.features, stream_of(seed, "sets")
    with one_thread():
        fitted = engine.recipe.fit(features, design.labels)
    logits = fitted.left_out_logits
    if logits is None:
        logits = left_out_logits(engine, design, rng)
    if formula := Formula.of(fitted, features):
        narrowed = {name: formula.narrowed(view) for name, view in cases.views.items()}
        fitted, cases = formula, replace(cases, views=narrowed)
    return SavedModel(
        recipe=engine.recipe.summary,
        fitted=fitted,
        ranking=Ranking.of(logits, design.labels, design.subjects, features.confounds, rng),
        classes=dict(zip(design.names, np.bincount(design.labels).tolist(), strict=True)),
        label_values=cases.rows.label_values,
        layout=Layout.of(cases, options, width),
        ranges={name: TrainingRange.of(view) for name, view in cases.views.items()},
        confound_range=None if cases.confounds is None else TrainingRange.of(cases.confounds),
        seed=seed,
        version=version("fewcase"),
    )
