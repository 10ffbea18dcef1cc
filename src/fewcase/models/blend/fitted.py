"""A fitted blend. It needs only NumPy, since loading compiled loops would double `predict`."""

from dataclasses import dataclass

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import Decision, softmax
from fewcase.core.stored import Stored
from fewcase.steps.scaling import Scaling

CLIP = 3.0  # standard deviations: one wild value must not decide a distance
BLOCK = 992  # features at a time, to stay in the cache; a power of two transposes slowly
_NEW_CASES_AT_ONCE = 512
_IN_CACHE = 2**18


@dataclass(frozen=True)
class Reference(Stored):
    """The training cases to which the four kernels of `blend_kernels` compare a new case."""

    cases: Floats
    ranks: Ints
    """Their `centred_ranks`."""
    scaling: Scaling
    bandwidths: Floats
    """Of the Gaussian and the Laplace kernel."""
    holds_cases = True

    def kernels(self, X: Floats) -> Floats:
        """Shape (4, n_new, n_reference), before each is scaled to a variance of 1."""
        kernels = np.zeros((4, len(X), len(self.cases)))
        linear, rank_linear, gaussian, laplace = kernels
        for columns in batches(X.shape[1], BLOCK):
            z, ranks = self.standardised(X, columns)
            own = self._clipped(self.cases, columns)
            linear += z @ own.T
            gaussian += np.vecdot(z, z)[:, None] + np.vecdot(own, own)
            own_ranks = self.ranks[:, columns] * (self.scaling.gain[columns] > 0)
            rank_linear += ranks.astype(float) @ own_ranks.astype(float).T
            laplace += _city_block(ranks, own_ranks)
        gaussian[:] = np.maximum(gaussian - 2 * linear, 0)
        kernels[2:] = np.exp(kernels[2:] / -self.bandwidths[:, None, None])
        return kernels

    def standardised(self, X: Floats, columns: slice | Ints) -> tuple[Floats, Ints]:
        """The clipped z-scores and the centred ranks of these columns of new cases."""
        ranks = _ranks_among(self.cases[:, columns], X[:, columns])
        return self._clipped(X, columns), ranks * (self.scaling.gain[columns] > 0)

    def _clipped(self, X: Floats, columns: slice | Ints) -> Floats:
        scaling = Scaling(self.scaling.mean[columns], self.scaling.gain[columns])
        return scaling(X[:, columns]).clip(-CLIP, CLIP)


@dataclass(frozen=True)
class FittedBlend(Stored):
    """Logits are the sum over the four kernels of kernel @ coefficients, plus the intercepts."""

    reference: Reference
    coefficients: Floats
    """Shape (4, n_reference, n_classes), with the members' weights and the calibration in them."""
    intercepts: Floats
    left_out_logits: Floats
    """Of each training case, with its subject left out."""

    def logits(self, X: Floats) -> Floats:
        parts = (X[part] for part in batches(len(X), _NEW_CASES_AT_ONCE))
        return np.vstack([self._logits(new, self.reference.kernels(new)) for new in parts])

    def _logits(self, new: Floats, kernels: Floats) -> Floats:
        return np.asarray((kernels @ self.coefficients).sum(axis=0) + self.intercepts)

    def decide(self, X: Floats) -> Decision:
        logits = self.logits(X)[None]
        return Decision(logits.argmax(axis=2), softmax(logits))


def _ranks_among(known: Floats, new: Floats) -> Ints:
    """For each new value, the known values of its feature below it less those above it."""
    if new.shape[0] * known.shape[0] < 2000:  # for so few, a call per feature would cost more
        signs = ((row > known).view(np.int8) - (row < known).view(np.int8) for row in new)
        return np.array([each.sum(axis=0, dtype=np.int16) for each in signs])
    ordered, order = np.sort(known.T.copy()), new.T.copy().argsort()
    # A search is several times faster for sorted values.
    pairs = zip(ordered, np.take_along_axis(new.T, order, axis=1), strict=True)
    counts = [own.searchsorted(x) + own.searchsorted(x, "right") for own, x in pairs]
    ranks = np.empty(new.shape, dtype=np.int16)
    np.put_along_axis(ranks.T, order, np.array(counts) - len(known), axis=1)
    return ranks


def _city_block(new: Ints, known: Ints) -> Ints:
    """Σ|a - b| = 2 Σ max(a, b) - Σa - Σb, summed in 16 bits for as many features as fit."""
    larger = np.zeros((len(new), len(known)), dtype=np.int32)
    first, second = new.T.copy(), known.T.copy()
    for features in batches(len(first), (2**15 - 1) // len(known)):
        a, b = first[features, :, None], second[features, None, :]
        for rows in batches(len(new), _IN_CACHE // b.size):
            larger[rows] += np.maximum(a[:, rows], b).sum(axis=0, dtype=np.int16)
    return np.asarray(2 * larger - new.sum(axis=1)[:, None] - known.sum(axis=1))
