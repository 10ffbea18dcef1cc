"""Text, figures and pages. This layer shows results and computes none."""

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def render(form: str, result: object, *arguments: Any, **named: Any) -> Any:
    """Call the function `form` of the result's renderer, which is looked up by its type.

    That of `PredictionSets` is `sections/prediction_sets.py`. What it lacks, `default.py` has.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
    own = f"{__name__}.sections.{name}"
    function = getattr(import_module(own), form, None) if find_spec(own) else None
    function = function or getattr(import_module(f"{__name__}.default"), form)
    return function(result, *arguments, **named)
