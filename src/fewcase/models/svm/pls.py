"""Partial least squares against the labels."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.models.svm.spaces import Space, centring

# A component this small beside the data it came from is rounding error.
_EXHAUSTED = 1e-12


def check_components(n_components: object) -> None:
    if not isinstance(n_components, Integral) or int(n_components) < 1:
        raise InputError(f"n_components must be a whole number from 1 up; got {n_components!r}.")


def pls_scores(space: Space, targets: Floats, n_components: int) -> Floats:
    """PLS scores for each row of `targets`, shape (n_components, n_targets, n_cases).

    With K the inner products, a component is K·r less its projection on the earlier ones, where r
    is what they leave of the target. Each has unit variance over the training cases, or is zero
    once the features or the target are used up. Targets are of the size of ±1.
    """
    n = space.n_train
    components: list[Floats] = []
    for _ in range(max(1, min(n_components, n - 1, space.rows.shape[1]))):
        if components:
            last = components[-1][:, :n]
            targets = targets - last * np.vecdot(last, targets)[:, None] / n
        scores = space.project(targets)
        for earlier in components:
            scores -= earlier * np.vecdot(earlier[:, :n], scores[:, :n])[:, None] / n
        spread = np.sqrt(np.vecdot(scores[:, :n], scores[:, :n]) / n)
        scores *= 1 / np.where(spread > _EXHAUSTED * space.trace, spread, np.inf)[:, None]
        components.append(scores)
    return np.stack(components) if len(components) > 1 else components[0][None]


class PLSTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The directions that covary most with the class labels (eq. 9 and 10 of Górriz et al., 2017).

    The labels become one indicator column per class, so their names and order do not matter.
    It learns from the labels: put it in a Pipeline, never before the split.

    Parameters
    ----------
    n_components : int
        The number of scores. Those beyond the rank of the data are zero.
    standardize : bool
        Whether to scale each feature to unit variance first.

    Attributes
    ----------
    weights_, rotations_ : arrays of shape (n_features, n_components)
        Unit vectors in the deflated, scaled features; and the map from scaled features to scores.
    explained_ : array of shape (n_components,)
        The share of the labels' variance that each score explains.
    vip_ : array of shape (n_features,)
        Variable importance in projection. Its squares average 1.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.PLSTransformer(n_components=2).fit_transform(X, y).shape
    (178, 2)
    """

    def __init__(self, n_components: int = 1, standardize: bool = True) -> None:
        self.n_components = n_components
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the directions from cases `X` with labels `y`."""
        check_components(self.n_components)
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; PLS needs two or more.")
        targets = (labels[:, None] == self.classes_).astype(np.float64)
        self.scaling_ = centring(features, self.standardize)
        self.weights_, self.rotations_, self.explained_ = _directions(
            self.scaling_(features), targets - targets.mean(axis=0), self.n_components
        )
        shares = self.explained_ / (self.explained_.sum() or 1.0)
        self.vip_ = np.sqrt(features.shape[1] * self.weights_**2 @ shares)
        self._n_features_out = self.n_components
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The scores, shape (n_cases, n_components)."""
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        return self.scaling_(features) @ self.rotations_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _directions(X: Floats, targets: Floats, n_components: int) -> tuple[Floats, Floats, Floats]:
    """Weights, rotations and explained shares. Deflating XᵀY instead of X saves copying X."""
    weights, rotations, loadings = np.zeros((3, X.shape[1], n_components))
    explained = np.zeros(n_components)
    covariance = X.T @ targets
    negligible = _EXHAUSTED * np.linalg.norm(X) * np.linalg.norm(targets)
    for k in range(min(n_components, len(X) - 1, X.shape[1])):
        left, strengths, _ = np.linalg.svd(covariance, full_matrices=False)
        if strengths[0] <= negligible:
            break
        # The sign is arbitrary: the largest weight is made positive, as scikit-learn does.
        weights[:, k] = left[:, 0] * np.sign(left[np.abs(left[:, 0]).argmax(), 0])
        rotations[:, k] = weights[:, k] - rotations @ (loadings.T @ weights[:, k])
        scores = X @ rotations[:, k]
        loadings[:, k] = X.T @ scores / (scores @ scores)
        captured = scores @ targets
        covariance -= np.outer(loadings[:, k], captured)
        explained[k] = captured @ captured / (scores @ scores) / np.vdot(targets, targets)
    return weights, rotations, explained
