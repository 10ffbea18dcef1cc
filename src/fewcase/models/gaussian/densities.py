"""Shrinking a covariance estimate towards a sphere, from the traces of its scatter matrix."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, Self

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored

Shrinkage = float | Literal["auto"]

FLOOR = 1e-9
"""The least variance in standardised units. It keeps a singular estimate usable."""


def check_shrinkage(shrinkage: object) -> None:
    if shrinkage != "auto" and not (isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1):
        raise InputError(f'shrinkage must be "auto" or from 0 to 1; got {shrinkage!r}.')


def shrinkage_words(shrinkage: Shrinkage) -> str:
    return "automatic shrinkage" if shrinkage == "auto" else f"a shrinkage of {shrinkage:g}"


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


# A ridge below this, times the number of features, could be lost in the scatter's rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Regulariser:
    """What a covariance is shrunk towards, and how far."""

    shrinkage: Shrinkage
    pooled: Floats
    """For each Gaussian, the mean variance within all classes."""
    n_features: int


@dataclass(frozen=True)
class Gaussians(Stored):
    """Each has covariance width * (gain * scatter + ridge * I). Leading axes are the stack's."""

    means: Floats
    wide_cases: Floats | None
    """With fewer cases than dimensions, `whiteners` act on products with these centred cases."""
    whiteners: Floats
    gain: Floats
    ridge: Floats
    width: Floats
    log_determinant: Floats

    @property
    def holds_cases(self) -> bool:
        return self.wide_cases is not None

    @classmethod
    def of(cls, cases: Floats, weights: Floats | None, regulariser: Regulariser) -> Self:
        """Fit to `cases`, shape (..., n_cases, rank), with `weights`, shape (..., n_cases)."""
        n_features, pooled = regulariser.n_features, regulariser.pooled
        if weights is None:
            count = np.full(cases.shape[:-2], float(cases.shape[-2]))
            means = cases.mean(axis=-2, keepdims=True)
            cases = cases - means
        else:
            count = np.maximum(weights.sum(axis=-1), FLOOR)
            means = weights[..., None, :] @ cases / count[..., None, None]
            cases = cases - means
            cases *= np.sqrt(weights)[..., None]
        count = np.maximum(count, 1)
        dof, wide = count - 1, cases.shape[-1] > cases.shape[-2]
        scatter = cases @ cases.mT if wide else cases.mT @ cases
        trace, size = np.einsum("...ii->...", scatter), scatter.shape[-1]
        square_trace = np.einsum("...ij,...ij->...", scatter, scatter)
        weight = sphere_weight(regulariser.shrinkage, trace, square_trace, dof, n_features)
        # One imagined case with the pooled variance keeps the sphere above zero.
        sphere = np.maximum((trace / n_features + pooled) / count, FLOOR)
        gain = (1 - weight) / np.maximum(dof, 1)
        ridge = np.maximum(weight * sphere, max(FLOOR, _ROUNDING * n_features))
        covariance = gain[..., None, None] * scatter + ridge[..., None, None] * np.eye(size)
        whiteners = _whiteners(covariance)
        log_determinant = (n_features - size) * np.log(ridge)
        log_determinant -= 2 * np.log(np.einsum("...ii->...i", whiteners)).sum(axis=-1)
        width = np.ones_like(count)
        if regulariser.shrinkage == "auto":
            # Widen each until its own new cases lie at the distance that a Gaussian implies.
            fitted = np.einsum("...ij,...ij->...", scatter @ whiteners, whiteners)
            observed = new_case_distance(fitted / np.maximum(dof, 1), weight, dof) / n_features
            width = np.maximum((dof * observed + pooled / sphere) / count, FLOOR)
            log_determinant += n_features * (np.log(width) - 1 / count)
        return cls(means, cases if wide else None, whiteners, gain, ridge, width, log_determinant)

    def log_density(self, points: Floats, outside: Floats | float = 0.0) -> Floats:
        """Shape (..., n_points), less a constant. `outside` is squared distance from the span."""
        ridge = self.ridge[..., None]
        axes = self.whiteners if self.wide_cases is None else self.wide_cases.mT @ self.whiteners
        white = points @ axes
        white -= self.means @ axes
        distances = np.einsum("...i,...i->...", white, white)
        if self.wide_cases is not None:
            offsets = points - self.means
            lengths = np.einsum("...i,...i->...", offsets, offsets)
            distances = (lengths - self.gain[..., None] * distances) / ridge
        distances = (distances + outside / ridge) / self.width[..., None]
        return np.asarray(-(distances + self.log_determinant[..., None]) / 2)


def _whiteners(covariances: Floats) -> Floats:
    """Upper triangular W with W Wᵀ the inverse; twice as quick as NumPy's general inverse."""
    from scipy.linalg import lapack

    if not covariances.size:
        return covariances
    factors = np.linalg.cholesky(covariances).reshape(-1, *covariances.shape[-2:])
    for factor in factors:
        factor.T[:] = lapack.dtrtri(factor.T, overwrite_c=True)[0]
    return factors.reshape(covariances.shape).mT
