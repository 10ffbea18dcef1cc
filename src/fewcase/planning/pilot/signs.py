"""What a pilot says about its learning curve, as the numbers that the rule reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, nan, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from fewcase.arrays import Floats
from fewcase.models.blend import BlendModel
from fewcase.models.encoding import Encoding
from fewcase.models.interface import Model
from fewcase.planning.pilot.curves import to_separation
from fewcase.planning.pilot.subsets import SHARES, Measured
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.folds import FOLDS
from fewcase.validation.predictions import Predictions
from fewcase.validation.summary import Evaluation

FAMILIES = ("blend", "pooled", "class", "diagonal")
"""The models whose habits the rule knows: the blend, and Gaussian ones by their covariance."""


@dataclass(frozen=True)
class Signs:
    separation: float
    """Of the cross-validated balanced accuracy."""
    error: float
    """About its standard error."""
    luck: float
    """That error, shrunk to nothing for a model that always names the same class."""
    values: dict[str, float]
    """NaN where the pilot or the model does not give one."""


def read_signs(
    engine: Engine, design: Design, evaluation: Evaluation, curve: Sequence[Measured]
) -> Signs:
    """`curve` ends with the evaluation's own point."""
    chance, sizes = 1 / design.n_classes, design.per_class(design.counted)
    trials = design.trials()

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
    family = _family(engine.bound.model)
    values = {
        "size": log(sizes.min()),
        "classes": log(design.n_classes),
        "imbalance": log(sizes.mean() / sizes.min()),
        "features": log(count_features(engine) or nan),
        "level": level,
        "evidence": float(np.arcsinh(level / error)),
        "ranking": separation(evaluation.auc.value, 0.5) / sqrt(2) - level,
        **{f"drop at {s}": level - z for s, z in zip(SHARES, measured.tolist(), strict=True)},
        **_from_predictions(evaluation.predictions, level, trials),
        **{f"model {name}": float(family == name) for name in FAMILIES},
    }
    recalls = evaluation.confusion_matrix.diagonal() / evaluation.confusion_matrix.sum(axis=1)
    evenness = 1 - recalls.var() / max(recalls.mean() * (1 - recalls.mean()), 1e-12)
    return Signs(level, error, error * sqrt(max(evenness, 0)), values)


def count_features(engine: Engine) -> int | None:
    """None if the model takes something other than a table, such as texts."""
    shape: tuple[int, ...] = getattr(engine.bound.X, "shape", ())
    return int(shape[1]) if len(shape) == 2 else None


def _standard_error(level: float, chance: float, trials: float) -> float:
    """The binomial error in separation, held at its value for 95% where few errors are counted."""
    z = min(max(level, 0) + ndtri(chance), ndtri(0.95))
    return float(np.sqrt(2 * np.pi * ndtr(z) * ndtr(-z) / trials) * np.exp(z**2 / 2))


def _family(model: Model) -> str | None:
    while isinstance(model, Encoding):
        model = model.model
    if getattr(model, "shrinkage", None) == "auto":
        return getattr(model, "covariance", None)
    return "blend" if isinstance(model, BlendModel) else None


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
        "wavering": float(np.sqrt(max(1 - weights @ (votes**2).sum(axis=1), 0))),
        "score confidence": nan,
        "score belief": nan,
        "score margin": nan,
    }
    if predictions.probabilistic and np.isfinite(scores).all():
        margins = np.sqrt(scores[own]) - np.sqrt(np.where(own, 0, scores).max(axis=1))
        values["score confidence"] = excess(scores.max(axis=1))
        values["score belief"] = excess(scores[own])
        values["score margin"] = excess(ndtr(margins / 0.25))
    return values
