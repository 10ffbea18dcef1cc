"""From a user's `model` and cases to the recipe that runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from fewcase.core.options import FitOptions
from fewcase.core.recipe import Model, Recipe
from fewcase.core.views import Features
from fewcase.models.catalogue import model_name, named_model

STEPS = [
    "fewcase.steps.views:CombineViews",
    "fewcase.steps.encoding:Encode",
    "fewcase.steps.confounds:RemoveConfounds",
    "fewcase.steps.selection:TopRegions",
    "fewcase.steps.views:SharedUnit",
]
"""In the order in which they run. Each says whether it is wanted."""


def make_recipe(
    model: Any, features: Features, classes: Sequence[Any], seed: int, options: FitOptions
) -> tuple[Recipe, Features]:
    """The recipe, and the features as its model takes them. A step that does nothing is left out.

    `model` is a built-in model's name, one of our estimators, or any scikit-learn classifier.
    """
    own, last = two_step_model(model, classes, seed), []
    while parts := getattr(own, "parts", None):
        last.append(parts[0])
        own = two_step_model(parts[1], classes, seed)
    taken = {name: own.view_of(view) for name, view in features.views.items()}
    if last:  # selected columns have lost their places in the user's table
        taken = {name: Model().view_of(view) for name, view in taken.items()}
    features = replace(features, views=taken)
    own = own.suited_to(features, options)
    steps = [
        resolve_name(step).wanted(Model() if last else own, features, options) for step in STEPS
    ]
    kept = tuple(step for step in (*steps, *last) if step and step.applies_to(features))
    recipe = Recipe(model_name(model), own, kept)
    return recipe if options.top_regions is None else recipe.for_regions, features


def two_step_model(model: Any, classes: Sequence[Any] | None, seed: int) -> Model:
    """A copy in which every seed is fixed, and that knows the classes by their numbers."""
    if isinstance(model, str):
        return named_model(model)
    if isinstance(model, Model) and not hasattr(model, "get_params"):
        return model
    from fewcase.models.adapter import Foreign, seeded

    model = seeded(model, seed)
    if not isinstance(model, Model):
        return Foreign(model, classes)
    weights = getattr(model, "class_weight", None)
    if classes and isinstance(weights, Mapping):
        numbered = [weights.get(label, weights.get(str(label), 0.0)) for label in classes]
        vars(model)["class_weight"] = dict(enumerate(numbered))
    return model
