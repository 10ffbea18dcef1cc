"""The default model as a scikit-learn estimator."""

from fewcase.arrays import Floats, Ints
from fewcase.models.blend import BlendModel, FittedBlend
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.interface import Decision
from fewcase.models.priors import checked_priors


class BlendClassifier(BlendModel, TwoStepClassifier):
    """A classifier for few cases, with nothing to tune (`--model auto`).

    Eight kernel ridge regressions on class membership (four kernels at two penalties) are averaged
    with weights proportional to E ** (-1.5 * sqrt(n)), where E is a member's squared error when
    each of the n training subjects is left out in turn. The same left-out scores set the threshold
    and calibrate the probabilities, both for equally common classes.

    Parameters
    ----------
    priors : array of shape (n_classes,), optional
        How common each class is, in the order of `classes_`. Equal by default.
    """

    def _learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> None:
        checked_priors(self.priors, len(self.classes_))
        self.fitted_ = FittedBlend.of(X, labels, subjects)

    def _decide_new(self, X: Floats) -> Decision:
        return self.fitted_.decide(X, self.priors)
