"""The default model as a scikit-learn estimator."""

from fewcase.models.auto.model import AutoModel
from fewcase.models.estimator import TwoStepClassifier


class AutoClassifier(AutoModel, TwoStepClassifier):
    """The default classifier (`--model auto`), which learns whether few features matter or many.

    It joins `BlendClassifier`, which counts every feature equally, with five kernel ridge
    regressions that weight features by how well each separates the classes. Two of them allow for
    noise that the features share. Cross-validation within the training cases, with the features
    chosen afresh each time, weights them all and calibrates the probabilities. There is nothing to
    tune.

    Parameters
    ----------
    priors : array of shape (n_classes,), optional
        How common each class is, in the order of `classes_`. Equal by default.

    Examples
    --------
    >>> import fewcase
    >>> import numpy as np
    >>> X, y = np.random.default_rng(0).normal(size=(260, 2000)), np.arange(260) % 2
    >>> X[:, :3] += 2 * y[:, None]
    >>> fewcase.AutoClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9
    True
    """
