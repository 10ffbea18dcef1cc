"""A fold's features as the default model ranks them: robust scores and shared factors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints, batches
from fewcase.core.decisions import Fold
from fewcase.models.auto.fitted import Factors, robust_scores
from fewcase.models.blend.kernels import Kernels
from fewcase.models.blend.model import BlendFold, n_reference_of

_MOST_FACTORS, _CASES_FOR_FACTORS = 10, 150
_ABOVE_NOISE = 1.1
_IN_CACHE = 2**17
SMALLEST_SPREAD = 8.0
"""Of robust scores. Less is rounding."""


@dataclass(frozen=True)
class FoldFeatures:
    """Rows are the training cases in the blend's order, then the held-out ones."""

    blend: BlendFold
    scores: Ints
    factors: Floats
    to_factors: Factors
    n_varying: int
    subjects: Ints
    """For each training row, the first row of its subject."""

    @classmethod
    def of(
        cls,
        X: Floats,
        fold: Fold,
        subjects: Ints | None,
        priors: ArrayLike | None,
        order: Ints | None = None,
    ) -> tuple[Self, Kernels]:
        """Also gives the blend's kernels."""
        n_train, n_reference = len(fold.train), n_reference_of(len(fold.train), X.shape[1])
        scores = np.empty((n_train + len(fold.test), X.shape[1]), dtype=np.int16)

        def keep(columns: slice, z: Floats, ranks: Ints) -> None:
            scores[:, columns] = robust_scores(z, ranks, n_reference)

        blend, kernels = BlendFold.of(X, fold, subjects, priors, order, keep)
        n_varying = max(int(np.count_nonzero(scores[:n_train].max(axis=0))), 1)
        linear = kernels.values[0] * kernels.variances[0]
        to_factors = _shared_factors(linear[:n_train], n_varying, blend.training.n_subjects)
        firsts = np.arange(n_train)
        # A lone subject cannot be left out, so its rows are.
        if subjects is not None and blend.training.n_subjects > 1:
            own = subjects[fold.train[blend.shuffle]]
            _, starts, numbers = np.unique(own, return_index=True, return_inverse=True)
            firsts = starts[numbers]
        return cls(blend, scores, to_factors(linear), to_factors, n_varying, firsts), kernels

    def independent(self, labels: Ints) -> Floats:
        """For each labelling, the share of rows that count. One-label subjects count once."""
        n_subjects = np.count_nonzero(self.subjects == np.arange(len(self.subjects)))
        if n_subjects == len(self.subjects):
            return np.ones(len(labels))
        one_label: Bools = np.all(labels == labels[:, self.subjects], axis=1)
        return np.where(one_label, n_subjects / len(self.subjects), 1.0)

    def blocks(self, n_rows: int) -> Iterator[tuple[slice, Floats, Floats]]:
        """Yield some columns, their centred scores in the first rows, and their loadings.

        The loadings are those of the mean and of each factor in the training cases.
        """
        n_train = len(self.subjects)
        basis = (self.factors[:n_train].T / n_train).astype(np.float32)
        for columns in batches(self.scores.shape[1], max(_IN_CACHE // n_rows, 256)):
            block = self.scores[:n_rows, columns].astype(np.float32)
            loadings = basis @ block[:n_train]
            block -= loadings[0]
            yield columns, block, loadings

    def without_factors(self, block: Floats, loadings: Floats) -> Floats:
        return block - self.factors[: len(block), 1:].astype(np.float32) @ loadings[1:]


def _shared_factors(kernel: Floats, n_features: int, n_subjects: int) -> Factors:
    """The components whose variance lies above the Marchenko-Pastur edge for those that follow."""
    n = min(kernel.shape[1], _CASES_FOR_FACTORS)
    # What a subject's rows share looks like a factor too, but no new subject has it.
    most = min(n_subjects // 5, n_features // 4, _MOST_FACTORS)
    if most:
        values, vectors = (each[..., ::-1] for each in np.linalg.eigh(kernel[:n, :n]))
        taken = np.arange(most)
        noise = values[::-1].cumsum()[::-1][:most] / ((n - 1 - taken) * (n_features - taken))
        edge = _ABOVE_NOISE * noise * (n**0.5 + n_features**0.5) ** 2
        clear = values[:most] > np.maximum(edge, 1e-4 * values[0])
        if count := int(np.cumprod(clear).sum()):
            factors = kernel[:, :n] @ vectors[:, :count]
            means = factors.mean(axis=0)
            _, spreads, rotation = np.linalg.svd(factors - means, full_matrices=False)
            whitening = rotation.T * len(kernel) ** 0.5 / np.maximum(spreads, 1e-6 * spreads[0])
            return Factors(vectors[:, :count] @ whitening, means @ whitening)
    return Factors(np.zeros((n, 0)), np.zeros(0))
