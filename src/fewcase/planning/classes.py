"""Classes as a user describes them for a simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.planning.sampling.population import Population


@dataclass(frozen=True)
class GaussianClass:
    """One Gaussian class, or a mixture of Gaussians.

    Parameters
    ----------
    mean : shape (n_features,), or (n_components, n_features) for a mixture.
    covariance : one variance, one for each feature, a matrix, or one matrix for each component.
    weights : each component's weight; equal by default.
    """

    mean: ArrayLike
    covariance: ArrayLike = 1.0
    weights: ArrayLike | None = None


def described_population(
    classes: Sequence[GaussianClass | ArrayLike], most_features: int
) -> Population:
    """The classes in standardised features. A bare mean stands for a unit Gaussian."""
    described = [c if isinstance(c, GaussianClass) else GaussianClass(c) for c in classes]
    means = [np.atleast_2d(_numbers(c.mean, "mean")) for c in described]
    if len(means) < 2 or any(
        m.ndim > 2 or not m.size or m.shape[1] != means[0].shape[1] for m in means
    ):
        raise InputError(
            "Describe two or more classes, whose means have the same number of features; "
            f"got means of shapes {[m.shape for m in means]}."
        )
    if means[0].shape[1] > most_features:
        raise InputError(
            f"This model is simulated on at most {most_features:,} features; got "
            f"{means[0].shape[1]:,}. `plan` takes more."
        )
    pairs = list(zip(described, means, strict=True))
    factors = np.concatenate([_factors(c.covariance, *m.shape) for c, m in pairs])
    shares = np.concatenate([_shares(c.weights, len(m)) for c, m in pairs])
    centres, weights = np.vstack(means), shares / len(means)
    centres -= weights @ centres
    spread = np.sqrt(weights @ (np.square(centres) + np.square(factors).sum(axis=2)))
    owners = np.repeat(np.arange(len(means)), [len(m) for m in means])
    return Population(centres / spread, owners, shares, factors / spread[:, None])


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"A class's {name} must be an array of finite numbers.")
    return numbers


def _factors(covariance: ArrayLike, n_components: int, size: int) -> Floats:
    matrices, shape = _numbers(covariance, "covariance"), (n_components, size, size)
    if matrices.shape not in ((), shape[2:], shape[1:], shape):
        raise InputError(
            f"A covariance must be a number or have shape {shape[2:]}, {shape[1:]} or {shape}; "
            f"got {matrices.shape}."
        )
    if matrices.ndim < 2:
        matrices = matrices * np.eye(size)
    try:
        factors = np.linalg.cholesky(matrices)
        scale = np.linalg.norm(factors, axis=-1, keepdims=True)
        if (np.abs(matrices - matrices.mT) <= 1e-8 * scale * scale.mT).all():
            return np.broadcast_to(factors, shape)
    except np.linalg.LinAlgError:
        pass
    raise InputError("A covariance must be symmetric and positive definite.")


def _shares(weights: ArrayLike | None, n_components: int) -> Floats:
    shares = np.ones(n_components) if weights is None else _numbers(weights, "weights")
    if shares.shape != (n_components,) or shares.min() <= 0:
        raise InputError(f"Give {n_components} positive weights, one for each component.")
    return np.asarray(shares / shares.sum())
