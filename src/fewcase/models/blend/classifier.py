"""The blend as a scikit-learn estimator."""

from fewcase.models.blend.model import BlendModel
from fewcase.models.estimator import TwoStepClassifier


class BlendClassifier(BlendModel, TwoStepClassifier):
    """A classifier for few cases that counts every feature equally (`--model blend`).

    Eight kernel ridge regressions on class membership (four kernels at two penalties) are averaged
    with weights proportional to E ** (-1.5 * sqrt(n)), where E is a member's squared error when
    each of the n training subjects is left out in turn. The same left-out scores set the threshold
    and calibrate the probabilities, both for equally common classes.

    Parameters
    ----------
    priors : array of shape (n_classes,), optional
        How common each class is, in the order of `classes_`. Equal by default.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.BlendClassifier().fit(X[::4], y[::4]).predict(X[[1, 70, 170]])
    array([0, 1, 2])
    """
