"""The built-in models by name. Listing them imports none of them."""

from importlib import import_module
from typing import Any

from fewcase.errors import InputError
from fewcase.wording import listed

_MODELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "auto": ("blend", "BlendModel", {}),
    "lda": ("gaussian", "GaussianClassifier", {"covariance": "pooled"}),
    "qda": ("gaussian", "GaussianClassifier", {"covariance": "class"}),
    "naive-bayes": ("gaussian", "GaussianClassifier", {"covariance": "diagonal"}),
    "mixture": ("mixture", "MixtureClassifier", {}),
    "linear-svm": ("linear_svm", "LinearSVM", {}),
    "pls-svm": ("projection_svm", "ProjectionSVM", {"projection": "pls"}),
    "ols-svm": ("projection_svm", "ProjectionSVM", {"projection": "ols"}),
    "csl": ("case_based", "CaseBasedClassifier", {"projection": "pls"}),
    "csl-ols": ("case_based", "CaseBasedClassifier", {"projection": "ols"}),
}
MODEL_NAMES = tuple(_MODELS)


def named_model(name: str) -> Any:
    """A new two-step model for a `--model` name."""
    if name not in _MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {listed(_MODELS, most=99)}.")
    module, estimator, parameters = _MODELS[name]
    return getattr(import_module(f"fewcase.models.{module}"), estimator)(**parameters)
