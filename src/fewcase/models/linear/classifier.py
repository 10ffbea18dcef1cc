"""The panel as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.options import panel_size
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.linear.panel import PanelModel


class PanelClassifier(PanelModel, TwoStepClassifier):
    """A linear classifier on a few features, which it chooses (`--panel`).

    Features enter a regularised linear discriminant one at a time. Inner folds, which choose
    afresh, calibrate its probabilities for equally common classes. After `fit`, `selected_` has
    the chosen columns' numbers in the order of choice, and the logits are
    `X[:, selected_].clip(*bounds_) @ coef_.T + intercept_`. As in scikit-learn, `coef_` has one
    row for two classes, and otherwise one for each.

    Parameters
    ----------
    size : int or "auto"
        How many features. "auto" takes the fewest, up to 10, that do as well as any number in the
        inner folds. A size may not exceed the features or half the cases, except that one of 5 or
        less shrinks to the features that there are.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> panel = fewcase.PanelClassifier(size=3).fit(X[::2], y[::2])
    >>> panel.coef_.shape, panel.score(X[1::2], y[1::2]) > 0.85
    ((3, 3), True)
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from cases `X` with labels `y`. `groups` names each row's subject."""
        panel_size(self.size)
        panel = super().fit(X, y, groups).state_
        self.check_size(len(np.asarray(y)), self.n_features_in_)
        shown = slice(1 if len(self.classes_) == 2 else 0, None)
        self.selected_, self.bounds_ = panel.columns, np.array([panel.low, panel.high])
        self.coef_, self.intercept_ = panel.coefficients.T[shown], panel.intercepts[shown]
        return self
