"""How well single features tell the classes apart."""

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.interface import indicators


def explained_variance(standardised: Floats, labels: Ints, n_classes: int) -> Floats:
    """The share of each feature's variance that lies between classes: (n_labellings, n_features).

    It orders features as the F statistic does.
    """
    membership = indicators(labels, n_classes).astype(standardised.dtype)
    sizes = membership.sum(axis=2, keepdims=True)
    if n_classes == 2:
        # Centred columns make the two classes' sums mirror each other.
        membership = membership[:, :1] / np.sqrt(sizes[:, :1] * sizes[:, 1:])
    else:
        membership /= np.sqrt(sizes * len(standardised))
    sums = membership.reshape(-1, len(standardised)) @ standardised
    sums = sums.reshape(*membership.shape[:2], -1)
    return np.asarray(np.einsum("lkj,lkj->lj", sums, sums))
