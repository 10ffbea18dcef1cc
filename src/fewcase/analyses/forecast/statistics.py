"""What a pilot says about its learning curve, as the numbers that the rule reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, nan, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from fewcase.analyses.forecast.curves import to_separation
from fewcase.analyses.forecast.learning_curve import SHARES, Measured
from fewcase.core.arrays import Floats
from fewcase.core.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS
from fewcase.validation.intervals import effective_trials
from fewcase.validation.predictions import Predictions
from fewcase.validation.summary import Evaluation

FAMILIES = ("auto", "blend", "pooled", "class", "diagonal")
"""The models that the rule was fitted to. Gaussian ones are named by their covariance."""


@dataclass(frozen=True)
class PilotStatistics:
    separation: float
    """Of the cross-validated balanced accuracy."""
    error: float
    """About its standard error."""
    sampling_error: float
    """That error, times how evenly the classes are predicted: 0 if one is always named."""
    values: dict[str, float]
    """NaN where the pilot or the model does not give one."""


def pilot_statistics(
    engine: Engine, design: Design, evaluation: Evaluation, curve: Sequence[Measured]
) -> PilotStatistics:
    """`curve` ends with the evaluation's own point."""
    chance, sizes = 1 / design.n_classes, design.per_class(design.counted)
    trials = effective_trials(design, evaluation.predictions.correct)
    # The rule knows independent rows only, and a subject with many trials is worth several.
    size = sizes.min()
    if design.counted.repeats:
        size = max(size, trials * (1 / sizes).sum() * sizes.min() / design.n_classes**2)

    def separation(accuracy: float, guess: float = chance) -> float:
        """Half a trial more on each side keeps a perfect score finite."""
        return float(to_separation((accuracy * trials + 0.5) / (trials + 1), guess))

    level = separation(evaluation.balanced_accuracy.value)
    error = _standard_error(level, chance, trials)
    measured = np.interp(
        np.log(np.multiply(SHARES, curve[-1].per_class / (1 - 1 / FOLDS))),
        np.log([point.per_class for point in curve]),
        [separation(point.balanced_accuracy) for point in curve],
    )
    family = engine.recipe.family
    values = {
        "size": log(size),
        "classes": log(design.n_classes),
        "imbalance": log(sizes.mean() / sizes.min()),
        "features": log(engine.features.width or nan),
        "level": level,
        "evidence": float(np.arcsinh(level / error)),
        "ranking": separation(evaluation.auc.value, 0.5) / sqrt(2) - level,
        **{f"drop at {s}": level - z for s, z in zip(SHARES, measured.tolist(), strict=True)},
        **_from_predictions(evaluation.predictions, level, trials),
        **{f"model {name}": float(family == name) for name in FAMILIES},
    }
    recalls = evaluation.confusion_matrix.diagonal() / evaluation.confusion_matrix.sum(axis=1)
    evenness = 1 - recalls.var() / max(recalls.mean() * (1 - recalls.mean()), 1e-12)
    return PilotStatistics(level, error, error * sqrt(max(evenness, 0)), values)


def _standard_error(level: float, chance: float, trials: float) -> float:
    """The binomial error in separation, held at its value for 95% where few errors are counted."""
    z = min(max(level, 0) + ndtri(chance), ndtri(0.95))
    return float(np.sqrt(2 * np.pi * ndtr(z) * ndtr(-z) / trials) * np.exp(z**2 / 2))


def _from_predictions(predictions: Predictions, level: float, trials: float) -> dict[str, float]:
    """Smooth measures of the accuracy, which vary less than counted errors do."""
    labels, votes = predictions.labels[predictions.tested], predictions.votes[predictions.tested]
    scores, n_classes = predictions.scores[predictions.tested], votes.shape[1]
    weights = 1 / (n_classes * np.bincount(labels)[labels])
    own = np.eye(n_classes, dtype=bool)[labels]

    def excess(shares: Floats) -> float:
        accuracy = (weights @ shares * trials + 0.5) / (trials + 1)
        return float(to_separation(accuracy, 1 / n_classes)) - level

    values = {
        "vote disagreement": float(np.sqrt(max(1 - weights @ (votes**2).sum(axis=1), 0))),
        "top probability": nan,
        "true class probability": nan,
        "score margin": nan,
    }
    if predictions.probabilistic and np.isfinite(scores).all():
        margins = np.sqrt(scores[own]) - np.sqrt(np.where(own, 0, scores).max(axis=1))
        values["top probability"] = excess(scores.max(axis=1))
        values["true class probability"] = excess(scores[own])
        values["score margin"] = excess(ndtr(margins / 0.25))
    return values
