"""Shrinking a covariance estimate towards a sphere, from the traces of its scatter matrix."""

from numbers import Real
from typing import Literal

import numpy as np

from fewcase.arrays import Floats
from fewcase.errors import InputError

Shrinkage = float | Literal["auto"]

FLOOR = 1e-9
"""The least variance in standardised units. It keeps a singular estimate usable."""


def check_shrinkage(shrinkage: object) -> None:
    if shrinkage != "auto" and not (isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1):
        raise InputError(f'shrinkage must be "auto" or from 0 to 1; got {shrinkage!r}.')


def sphere_weight(
    shrinkage: Shrinkage, trace: Floats, square_trace: Floats, dof: float | Floats, n_features: int
) -> Floats:
    """The sphere's weight, given tr W and tr W² of a scatter with `dof` degrees of freedom.

    "auto" is the oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010).
    """
    estimable = np.greater(dof, 0.5)
    if shrinkage != "auto":
        return np.where(estimable, shrinkage, np.ones_like(trace))
    noise = (1 - 2 / n_features) * square_trace + trace**2
    spread = (dof + 1 - 2 / n_features) * (square_trace - trace**2 / n_features)
    estimable = estimable & (spread > noise + FLOOR)
    return np.divide(noise, spread, out=np.ones_like(trace), where=estimable)


def new_case_distance(fitted: Floats, weight: Floats, dof: float | Floats) -> Floats:
    """tr S⁻¹Σ, a new case's mean squared distance, from that of the training cases, tr S⁻¹Ŝ.

    Training cases look closer because S was fitted to them; this undoes their mean leverage.
    """
    leverage = (1 - weight) * fitted / np.maximum(dof, 1)
    return np.asarray(fitted / np.maximum(1 - leverage, FLOOR))
