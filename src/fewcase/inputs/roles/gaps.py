"""Values that are missing in one class far more than in another.

A filled-in value is recognisable, so a model would learn which tests were ordered for whom.
"""

import numpy as np
from scipy.special import chdtrc

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.inputs.roles.groups import CHANCE

_FAR_MORE, _NEARLY_ALL = 0.25, 0.75
_TELLING = 0.25


def uneven_gaps(missing: Bools, labels: Ints) -> Bools:
    """The columns to leave out. Only the gaps are looked at, never the values."""
    gappy = np.flatnonzero(missing.any(axis=0))
    uneven = np.zeros(missing.shape[1], dtype=bool)
    if not len(gappy):
        return uneven
    spread, _, p = _by_class(missing[:, gappy], labels)
    clear = (p < CHANCE / len(gappy)) | ((spread >= _NEARLY_ALL) & (p < CHANCE))
    uneven[gappy] = clear & (spread >= _FAR_MORE)
    rest = gappy[~uneven[gappy]]
    # Many columns, each a little uneven, add up.
    _, explained, p = _by_class(missing[:, rest].sum(axis=1, keepdims=True), labels)
    if explained[0] >= _TELLING and p[0] < CHANCE / 10:
        uneven[rest] = True
        if uneven.mean() > 0.5:
            raise InputError(
                "Cases of one class lack far more values than those of another, across most "
                "columns, and that alone would give the class away. Use only columns that were "
                "measured alike in every class; or, if the gaps are themselves a measurement, add "
                "--keep-gaps."
            )
    return uneven


def _by_class(counts: Bools | Ints, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """The range of the class means, the share of variance between them, and its p-value."""
    sizes = np.bincount(labels)
    means = np.array([counts[labels == k].mean(axis=0) for k in range(len(sizes))])
    between = sizes @ (means - counts.mean(axis=0)) ** 2 / len(labels)
    total = counts.var(axis=0)
    explained = between / np.where(total > 0, total, 1)
    return np.ptp(means, axis=0), explained, chdtrc(len(sizes) - 1, (len(labels) - 1) * explained)
