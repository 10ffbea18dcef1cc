"""A fitted default model. Like a fitted blend, it needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.stored import Stored
from fewcase.models.blend.fitted import FittedBlend

_STEPS = 2048  # to a standard deviation
_INTERCEPT = 10.0  # a constant in the kernel, large enough to leave the intercept almost free


def robust_scores(z: Floats, ranks: Ints, n_reference: int) -> Ints:
    """Clipped z-scores plus ranks on the same scale. 16 bits halve the memory of a scan."""
    scores = ranks * z.dtype.type(3**0.5 / n_reference)
    scores += z
    scores *= _STEPS
    return np.rint(scores, out=scores).astype(np.int16)


def weighted_kernel(cases: Floats, landmarks: Floats, weights: Floats, *, gaussian: bool) -> Floats:
    """Linear or Gaussian, with each feature's square weighted. Leading axes are broadcast."""
    kernel = cases @ (landmarks * weights[..., None, :]).mT
    if gaussian:
        halves = weights[..., None] / 2
        kernel -= np.square(cases) @ halves
        kernel -= (np.square(landmarks) @ halves).mT
        np.exp(kernel, out=kernel)
        kernel *= 2  # for a variance near that of the linear kernel
    kernel += _INTERCEPT
    return np.asarray(kernel)


@dataclass(frozen=True)
class Shortlist(Stored):
    """The features that separate the classes best, and the members fitted to them."""

    columns: Ints
    loadings: Floats
    """Of a constant and of any shared factors, which are taken out of these features."""
    gains: Floats
    """They give what is left a variance of 1."""
    landmarks: Floats
    """The training cases to which a new one is compared: their features, then their factors."""
    weights: Floats
    """Of the landmarks' columns, for each member."""
    gaussian: bool
    coefficients: Floats
    """Shape (n_members, n_landmarks, n_outputs)."""
    holds_cases = True

    def outputs(self, scores: Ints, factors: Floats) -> Floats:
        """Shape (n_members, n_cases, n_outputs), from the `robust_scores` of its columns."""
        factors = factors[:, : len(self.loadings)]
        cases = np.hstack([(scores - factors @ self.loadings) * self.gains, factors[:, 1:]])
        kernels = weighted_kernel(cases, self.landmarks, self.weights, gaussian=self.gaussian)
        return kernels @ self.coefficients


@dataclass(frozen=True)
class Factors(Stored):
    """The leading principal components, as a map from the linear kernel."""

    axes: Floats
    means: Floats

    def __call__(self, kernel: Floats) -> Floats:
        """A column of ones, then the factors. In training they are uncorrelated, of variance 1."""
        factors = kernel[:, : len(self.axes)] @ self.axes - self.means
        return np.hstack([np.ones((len(kernel), 1)), factors])


@dataclass(frozen=True)
class FittedAuto(FittedBlend):
    """The blend's logits, with those of the shortlists' members added."""

    factors: Factors
    shortlists: Sequence[Shortlist]

    def _logits(self, new: Floats, kernels: Floats) -> Floats:
        logits, factors = super()._logits(new, kernels), self.factors(kernels[0])
        for each in self.shortlists:
            z, ranks = self.reference.standardised(new, each.columns)
            scores = robust_scores(z, ranks, len(self.reference.cases))
            logits += each.outputs(scores, factors).sum(axis=0)
        return logits
