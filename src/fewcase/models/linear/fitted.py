"""A fitted panel. It needs only NumPy."""

from dataclasses import dataclass

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, softmax
from fewcase.core.stored import Stored


@dataclass(frozen=True)
class FittedPanel(Stored):
    """Logits are clip(X[:, columns], low, high) @ coefficients + intercepts."""

    features: Ints
    """The chosen features, in the order of choice."""
    columns: Ints
    """Their columns. A text feature has one for each word."""
    low: Floats
    high: Floats
    coefficients: Floats
    """Shape (n_columns, n_classes), in the features' own units. The first class's are 0."""
    intercepts: Floats

    def decide(self, X: Floats) -> Decision:
        clipped = X[:, self.columns].clip(self.low, self.high)
        logits = (clipped @ self.coefficients + self.intercepts)[None]
        return Decision(logits.argmax(axis=2), softmax(logits))
