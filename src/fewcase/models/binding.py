"""From a user's `model` and `X` to a two-step model and the data that it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewcase.arrays import Ints
from fewcase.models.catalogue import named_model
from fewcase.models.encoding import with_encoding
from fewcase.models.features import Features, as_features
from fewcase.models.interface import Fold, Model


@dataclass(frozen=True)
class Bound:
    """A model with all the cases that its folds will be drawn from."""

    name: str
    model: Model
    X: Any


def bind(model: Any, X: Any, labels: Ints, classes: Sequence[Any], seed: int) -> Bound:
    """`model` is a built-in model's name, a two-step model, or a scikit-learn classifier."""
    name = model_name(model)
    if isinstance(model, str):
        model = named_model(model)
    if hasattr(model, "get_params") or not isinstance(model, Model):
        from fewcase.models.adapter import Foreign, seeded

        model = seeded(model, seed)
        if not isinstance(model, Model):
            model = Foreign(model, classes)
            if not isinstance(X, Features) and _takes_as_given(model, X, labels):
                return Bound(name, model, X)
        elif isinstance(getattr(model, "class_weight", None), Mapping):
            model = _weighted_by_number(model, classes)
    features = as_features(X)
    return Bound(name, with_encoding(model, features), features.values)


def model_name(model: Any) -> str:
    """What results call the model."""
    if isinstance(model, str):
        return model
    if hasattr(model, "steps"):
        return " + ".join(model_name(step) for _, step in model.steps)
    return type(model).__name__


def _weighted_by_number(model: Any, classes: Sequence[Any]) -> Any:
    """Folds know classes by number, and the user by label."""
    weights = {k: model.class_weight.get(label, 0.0) for k, label in enumerate(classes)}
    return model.set_params(class_weight=weights)


def _takes_as_given(model: Model, X: Any, labels: Ints) -> bool:
    """Whether the estimator handles the columns, text and gaps itself. The trial fit is dropped."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiub" and np.isfinite(X).all():
        return True
    if not hasattr(X, "columns") and np.ndim(X) != 2:
        return True
    rows = np.arange(len(labels))
    try:
        fold = next(model.prepare(X, [Fold(rows, rows)], None))
        fold.decide(labels[None], int(labels.max()) + 1, scored=False)
    except (TypeError, ValueError):
        return False
    return True
