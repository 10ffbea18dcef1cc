"""Expectation maximisation for a stack of classes at once, started from k-means."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.core.stored import Stored
from fewcase.models.gaussian.densities import Gaussians, Regulariser

N_STARTS = 3
_K_MEANS_STEPS = 8
_MOST_STEPS = 100
_TOLERANCE = 1e-3
"""EM has converged when a step changes the mean log likelihood by less than this."""


@dataclass(frozen=True)
class Mixtures(Stored):
    """One mixture for each class of a stack."""

    components: Gaussians
    log_shares: Floats
    """Shape (n_stacked, n_components)."""

    @classmethod
    def of(cls, cases: Floats, memberships: Floats, regulariser: Regulariser) -> Self:
        """`cases` has shape (n_stacked, n_cases, rank); `memberships` has components for rows."""
        regulariser = replace(regulariser, pooled=regulariser.pooled[:, None])
        with np.errstate(divide="ignore"):
            log_shares = np.log(memberships.mean(axis=2))
        return cls(Gaussians.of(cases[:, None], memberships, regulariser), log_shares)

    def log_joint(self, points: Floats, outside: Floats | float = 0.0) -> Floats:
        """Shape (n_stacked, n_components, n_points)."""
        return self.components.log_density(points, outside) + self.log_shares[..., None]

    def log_density(self, points: Floats, outside: Floats | float = 0.0) -> Floats:
        """Shape (n_stacked, n_points)."""
        return normalised(self.log_joint(points, outside))[1]


def normalised(log_joint: Floats) -> tuple[Floats, Floats]:
    """Probabilities along the last axis but one, and the log of what they added up to."""
    peak = log_joint.max(axis=-2, keepdims=True)
    joint = np.exp(log_joint - peak)
    total = joint.sum(axis=-2, keepdims=True)
    return joint / total, (peak + np.log(total))[..., 0, :]


def subclass_memberships(
    cases: Floats, starts: Floats, regulariser: Regulariser
) -> tuple[Floats, Floats]:
    """Each case's membership of each component, and each class's mean log likelihood.

    `starts` holds uniform numbers, shape (N_STARTS, n_components). Every class uses the same ones
    and stops on its own, so its result does not depend on the rest of the stack.
    """
    memberships = _k_means(cases, starts)
    likelihood = np.full(len(cases), -np.inf)
    active = np.arange(len(cases))
    for _ in range(_MOST_STEPS):
        own = replace(regulariser, pooled=regulariser.pooled[active])
        mixtures = Mixtures.of(cases, memberships[active], own)
        memberships[active], log_density = normalised(mixtures.log_joint(cases[:, None]))
        latest = log_density.mean(axis=1)
        moving = np.abs(latest - likelihood[active]) > _TOLERANCE
        likelihood[active] = latest
        if not moving.any():
            break
        if not moving.all():
            active, cases = active[moving], cases[moving]
    return memberships, likelihood


def _k_means(cases: Floats, starts: Floats) -> Floats:
    """The tightest of a few clusterings seeded by k-means++, as memberships."""
    n_stacked, n_cases, rank = cases.shape
    n_starts, n_components = starts.shape
    stack = np.arange(n_stacked)
    lengths = np.einsum("sir,sir->si", cases, cases)[:, None, None]

    def distances(centres: Floats) -> Floats:
        products = centres.reshape(n_stacked, n_starts * centres.shape[2], rank) @ cases.mT
        squares = lengths - 2 * products.reshape(*centres.shape[:3], n_cases)
        squares += np.einsum("...r,...r->...", centres, centres)[..., None]
        # Rounding must not settle a tie, or results would depend on the features' units.
        return np.asarray(squares.round(8))

    centres = np.empty((n_stacked, n_starts, n_components, rank))
    chances = np.ones((n_stacked, n_starts, n_cases))
    for j in range(n_components):
        running = chances.cumsum(axis=2)
        picked = (running < starts[:, j, None] * running[..., -1:]).sum(axis=2)
        centres[:, :, j] = cases[stack[:, None], picked]
        chances = np.maximum(distances(centres[:, :, : j + 1]).min(axis=2), 0)
    for _ in range(_K_MEANS_STEPS):
        squares = distances(centres)
        nearest = squares.min(axis=2, keepdims=True)
        members = (squares == nearest).astype(float)
        members /= members.sum(axis=2, keepdims=True)
        sums = members.reshape(n_stacked, -1, n_cases) @ cases
        counts = members.sum(axis=3, keepdims=True)
        np.divide(sums.reshape(centres.shape), counts, out=centres, where=counts > 0)
    return np.asarray(members[stack, nearest.sum(axis=(2, 3)).round(5).argmin(axis=1)])
