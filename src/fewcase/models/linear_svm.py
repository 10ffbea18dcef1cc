"""The linear SVM on all features."""

from fewcase.arrays import Floats, Ints
from fewcase.models.dual_svm import fit_planes
from fewcase.models.pairwise import ClassWeight, PairwiseSVM
from fewcase.models.spaces import Space


class LinearSVM(PairwiseSVM):
    """The soft-margin SVM that `SVC(kernel="linear")` fits, with work shared between labellings.

    Parameters
    ----------
    C : the cost of a margin violation.
    standardize : whether to scale each feature to unit variance on the training cases. Without
        it, the effect of `C` depends on the features' units.
    class_weight : "balanced" weights the classes equally, None the cases; or a weight per class.

    Attributes
    ----------
    coef_, intercept_ : one row per pair of classes, in the features' own units.
    """

    def __init__(
        self, C: float = 1.0, standardize: bool = True, class_weight: ClassWeight = "balanced"
    ) -> None:
        self.C = C
        self.standardize = standardize
        self.class_weight = class_weight

    def _separate(self, space: Space, signs: Ints, costs: Floats) -> tuple[Floats, Floats]:
        return fit_planes(space.rows[None], space.dual, signs, costs)
