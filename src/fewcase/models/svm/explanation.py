"""How case-based learning decided each case."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.result import Result

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """Every array has one row per case, and any columns follow `classes`."""

    classes: tuple[Any, ...]
    prediction: NDArray[Any]
    baseline: NDArray[Any]
    """The prediction of the model fitted without the case, which decides a tie."""
    statistic: Floats
    """The error statistic S_k under the hypothesis that the case is of class k."""
    predictions: NDArray[Any]
    """What each hypothesis's model predicts for the case."""
    winner: NDArray[Any]
    """The hypothesis with the smallest statistic, or None in a tie."""
    tied: Bools
    relevant: Bools
    """Whether the hypotheses' models disagree about the case."""

    @classmethod
    def joined(cls, parts: Sequence[Self], order: Ints) -> Self:
        names = [field.name for field in fields(cls)[1:]]
        columns = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(parts[0].classes, *(column[order] for column in columns))

    @property
    def compared(self) -> Floats:
        """S_0 and S_1, or beyond two classes the winner's and the runner-up's: (n_cases, 2)."""
        return self.statistic if len(self.classes) == 2 else np.sort(self.statistic)[:, :2]

    @property
    def ratio(self) -> Floats:
        """S_1 / S_0 (eq. 13); beyond two classes, the runner-up's over the winner's. 1 in a tie."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.tied, 1.0, self.compared[:, 1] / self.compared[:, 0])

    @property
    def changed(self) -> Bools:
        """Whether the answer differs from the baseline's."""
        return np.asarray(self.prediction != self.baseline)

    def to_frame(self) -> Any:
        """A pandas DataFrame with one row per case."""
        import pandas as pd

        columns = {"prediction": self.prediction, "baseline": self.baseline}
        for k, name in enumerate(self.classes):
            columns[f"statistic_if_{name}"] = self.statistic[:, k]
            columns[f"prediction_if_{name}"] = self.predictions[:, k]
        last = ("ratio", "winner", "tied", "relevant")
        return pd.DataFrame(columns | {name: getattr(self, name) for name in last})
