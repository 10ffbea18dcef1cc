"""Selection by ANOVA F, then any classifier, as one estimator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, Fold, PreparedFold
from fewcase.core.recipe import Fitted, Recipe, Step
from fewcase.core.views import Features, View
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.recipes import two_step_model
from fewcase.steps.selection import Select


class SelectingClassifier(TwoStepClassifier):
    """Keep the `k` features with the largest ANOVA F in the training cases, then classify.

    Parameters
    ----------
    model : str or classifier
        A built-in model's name, or any scikit-learn classifier.
    k : int
        How many features to keep; all of them if there are fewer.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.SelectingClassifier("lda", k=3).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85
    True
    """

    batched = False

    def __init__(self, model: Any = "auto", k: int = 20) -> None:
        self.model = model
        self.k = k

    @property
    def parts(self) -> tuple[Step, Any]:
        """The step and the model, which a recipe takes in place of this estimator."""
        return Select(self.k), self.model

    @property
    def probabilistic(self) -> bool:
        return self._recipe().probabilistic

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        return self._recipe().prepare(Features({"X": View(X)}, None, subjects), folds)

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> "_OnArrays":
        return _OnArrays(self._recipe().fit(Features({"X": View(X)}, None, subjects), labels))

    def _recipe(self) -> Recipe:
        return Recipe("", two_step_model(self.model, None, 0), (Select(self.k),))


@dataclass(frozen=True)
class _OnArrays:
    fitted: Fitted

    def decide(self, X: Floats) -> Decision:
        return self.fitted.decide(Features({"X": View(X)}))
