"""Linear SVMs: on all features, and on a supervised projection as in Górriz et al. (2017)."""

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.citations import GORRIZ
from fewcase.core.errors import InputError
from fewcase.core.wording import counted
from fewcase.models.svm.dual_solver import fit_planes
from fewcase.models.svm.line_solver import fit_lines
from fewcase.models.svm.pairwise import ROUNDING, ClassWeight, PairwiseSVM
from fewcase.models.svm.pls import check_components, pls_scores
from fewcase.models.svm.spaces import Space


class LinearSVM(PairwiseSVM):
    """The soft-margin SVM that `SVC(kernel="linear")` fits, with work shared between labellings.

    Parameters
    ----------
    C : float
        The cost of a margin violation.
    standardize : bool
        Whether to scale each feature to unit variance on the training cases. Without that, the
        effect of `C` depends on the features' units.
    class_weight : "balanced", None or dict
        Weights the classes equally, or the cases equally, or each class as given.

    Attributes
    ----------
    coef_, intercept_ : arrays
        One row per pair of classes, in the features' own units.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.LinearSVM().fit(X, y).coef_.shape
    (3, 13)
    """

    def __init__(
        self, C: float = 1.0, standardize: bool = True, class_weight: ClassWeight = "balanced"
    ) -> None:
        self.C = C
        self.standardize = standardize
        self.class_weight = class_weight

    @property
    def description(self) -> str:
        return self._machine_words()

    def _separate(self, space: Space, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
        return fit_planes(space.rows[None], space.dual, signs, costs)


class ProjectionSVM(PairwiseSVM):
    """Project the cases towards their labels, z-score the result, and fit a linear SVM to it.

    With more than two classes each pair has its own projection and SVM, and a case goes to the
    class whose worst margin against the others is best.

    Parameters
    ----------
    projection : {"pls", "ols"}
        Partial least squares (eq. 9 and 10); or least squares with an intercept (eq. 8), of minimum
        norm where features outnumber cases.
    n_components : int
        The number of PLS scores. Least squares always gives one.
    C, standardize, class_weight
        As for `LinearSVM`, whose attributes it has too.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.ProjectionSVM().fit(X[::4], y[::4]).predict(X[[1, 170]])
    array([0, 2])
    """

    citations = (GORRIZ,)

    def __init__(
        self,
        projection: str = "pls",
        n_components: int = 1,
        C: float = 1.0,
        standardize: bool = True,
        class_weight: ClassWeight = "balanced",
    ) -> None:
        self.projection = projection
        self.n_components = n_components
        self.C = C
        self.standardize = standardize
        self.class_weight = class_weight

    @property
    def description(self) -> str:
        scores = counted(self.n_components, "partial least squares score")
        scores = scores if self.projection == "pls" else "a least squares score"
        return f"{self._machine_words()} on {scores}"

    def _check_settings(self) -> None:
        super()._check_settings()
        check_components(self.n_components)
        if self.projection not in ("pls", "ols"):
            raise InputError(f"projection must be 'pls' or 'ols'; got {self.projection!r}.")

    def _adapted(self, space: Space) -> Space:
        # Least squares is the first PLS component of whitened features.
        return space.whitened() if self.projection == "ols" else space

    def _separate(self, space: Space, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
        scores = _pair_scores(space, signs, self.n_components if self.projection == "pls" else 1)
        if len(scores) > 1:
            return fit_planes(np.moveaxis(scores, 0, -1), False, signs, costs)
        slopes, intercepts = fit_lines(scores[0], signs, costs)
        scores[0] *= slopes[:, None]
        return scores[0], intercepts


def _pair_scores(space: Space, signs: Ints, n_components: int) -> Floats:
    """PLS scores for a pair of classes, with unit variance over that pair's cases."""
    targets = signs.astype(np.float64)
    if signs.all():
        return pls_scores(space, targets, n_components)
    # Cases of other classes get the pair's mean target, so that they pull neither way.
    inside = np.abs(targets)
    shares = inside / inside.sum(axis=1, keepdims=True)
    scores = pls_scores(space, targets - inside * np.vecdot(shares, targets)[:, None], n_components)
    train = scores[..., : space.n_train]
    spread = np.sqrt(np.vecdot(shares, (train - np.vecdot(shares, train)[..., None]) ** 2))
    return np.asarray(scores / np.where(spread > ROUNDING, spread, np.inf)[..., None])
