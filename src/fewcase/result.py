"""What every result has in common."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

FORMAT = 1
"""The version of the JSON that results write."""

NOT_IN_JSON = {"json": False}
"""Field metadata for what the JSON leaves out, such as anything about single cases."""


Z = NormalDist().inv_cdf(0.975)
"""Half of a 95% interval, in standard errors."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def including(self, other: "Estimate") -> "Estimate":
        """The same value, with an interval that holds the other's too."""
        return Estimate(self.value, min(self.low, other.low), max(self.high, other.high))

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

    Declare a subclass with `repr=False` and give it `__str__`, `plot` and `to_frame`.
    """

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data. A number that is undefined or infinite becomes None."""
        return {"format": FORMAT, **plain(self)}

    def to_json(self) -> str:
        """What `--json` prints."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from fewcase.report.notebook import notebook_html

        return notebook_html(self)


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
