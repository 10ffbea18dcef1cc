"""What every result has in common."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fewcase.core.rendering import render

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT = 1
"""The version of the JSON that results write."""

NOT_IN_JSON = {"json": False}
"""Field metadata for what the JSON leaves out, such as anything about single cases."""


Z = NormalDist().inv_cdf(0.975)
"""Half of a 95% interval, in standard errors."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval.

    Parameters
    ----------
    value, low, high : float
        The figure, and the two ends of its interval.

    Examples
    --------
    >>> import fewcase
    >>> f"{fewcase.Estimate(0.8, 0.7, 0.875):.1%}"
    '80.0% (70.0% to 87.5%)'
    """

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the result should know. The code is stable and documented."""

    code: str
    message: str


class Result:
    """Base of the frozen dataclasses that public functions return.

    Declare a subclass with `repr=False` and give it `to_frame` and a renderer.
    """

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data. A number that is undefined or infinite becomes None."""
        return {"format": FORMAT, **plain(self)}

    def to_json(self) -> str:
        """What `--json` prints."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the result's main figure on `ax`, or on new axes, and return those."""
        return cast("Axes", render("plot", self, ax))

    def __repr__(self) -> str:
        return str(render("text", self))

    def _repr_html_(self) -> str:
        return str(render("html", self))


def plain(value: Any) -> Any:
    """Dataclasses and arrays as what JSON can hold."""
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if field.metadata.get("json", True))
        return {name: plain(getattr(value, name)) for name in kept}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
