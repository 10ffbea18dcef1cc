"""The built-in models by name. Listing them imports none of them."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewcase.core.errors import InputError
from fewcase.core.wording import listed

if TYPE_CHECKING:
    from fewcase.core.recipe import Model

_MODELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "auto": ("auto.model", "AutoModel", {}),
    "blend": ("blend.model", "BlendModel", {}),
    "panel": ("linear.panel", "PanelModel", {}),
    "lda": ("gaussian.classifier", "GaussianClassifier", {"covariance": "pooled"}),
    "qda": ("gaussian.classifier", "GaussianClassifier", {"covariance": "class"}),
    "naive-bayes": ("gaussian.classifier", "GaussianClassifier", {"covariance": "diagonal"}),
    "mixture": ("gaussian.mixture", "MixtureClassifier", {}),
    "linear-svm": ("svm.classifiers", "LinearSVM", {}),
    "pls-svm": ("svm.classifiers", "ProjectionSVM", {"projection": "pls"}),
    "ols-svm": ("svm.classifiers", "ProjectionSVM", {"projection": "ols"}),
    "csl": ("svm.case_based", "CaseBasedClassifier", {"projection": "pls"}),
    "csl-ols": ("svm.case_based", "CaseBasedClassifier", {"projection": "ols"}),
}
MODEL_NAMES = tuple(_MODELS)


def named_model(name: str) -> "Model":
    """A new two-step model for a `--model` name."""
    if name not in _MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {listed(_MODELS, most=99)}.")
    module, estimator, parameters = _MODELS[name]
    model: Model = getattr(import_module(f"fewcase.models.{module}"), estimator)(**parameters)
    return model


def model_name(model: Any) -> str:
    """What results call the model."""
    if isinstance(model, str):
        return model
    if hasattr(model, "steps"):
        return " + ".join(model_name(step) for _, step in model.steps)
    return type(model).__name__


def named_models(models: Any) -> dict[str, Any]:
    """One model or several, under the names that results give them. A string is split at commas."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    named: dict[str, Any] = {}
    for number, model in enumerate(models if isinstance(models, list | tuple) else [models], 1):
        name = model_name(model)
        if isinstance(model, str) and name in named:
            raise InputError(f"The model {name!r} is listed twice. List each model once.")
        named[f"{name} ({number})" if name in named else name] = model
    return named
