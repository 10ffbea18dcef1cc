"""Scaling the proxy curve of Salazar et al. (2023) to a measured learning curve."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fewcase.arrays import Floats
from fewcase.planning.pilot.subsets import Measured
from fewcase.theory.proxy import first_size, proxy_mse


def scaled_proxy(curve: Sequence[Measured], n_features: int, sizes: ArrayLike) -> Floats | None:
    """The accuracy at `sizes` if the error is a + b √proxy, with a, b ≥ 0 fitted to the curve.

    The proxy starts at n_features + 5 cases per class, and two measured points must lie there.
    """
    usable = [point for point in curve if point.per_class >= first_size(n_features)]
    if len(usable) < 2:
        return None
    from scipy.optimize import nnls

    shape = np.sqrt(proxy_mse([point.per_class for point in usable], n_features))
    errors = [1 - point.balanced_accuracy for point in usable]
    (floor, scale), _ = nnls(np.column_stack([np.ones(len(shape)), shape]), errors)
    return np.asarray(np.clip(1 - floor - scale * np.sqrt(proxy_mse(sizes, n_features)), 0, 1))
