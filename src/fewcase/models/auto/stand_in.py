"""A quick likeness of the default model, for the thousand labellings of a permutation test.

It adds two sets of logits: the blend's, and those of a diagonal discriminant in which each feature
counts by the probability that it matters. It looks where the model looks: at each feature's level,
its spread, and its level with shared factors taken out. It needs no inner folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import Decision, Fold, indicators, softmax
from fewcase.core.recipe import Model
from fewcase.models.auto.features import SMALLEST_SPREAD, FoldFeatures
from fewcase.models.auto.members import EVIDENCE, SPREAD_COST
from fewcase.models.blend.model import shared_order
from fewcase.models.probabilities import checked_priors

_FAINTEST = -3.0  # log odds below which a feature is passed over
_MOST_EXPLAINED = 0.9
_CONTRASTS_AT_ONCE = 256


@dataclass(frozen=True)
class StandIn(Model):
    priors: ArrayLike | None
    description = (
        "the sum of the logits of the blend on all features and of a diagonal discriminant on the "
        "features that stood out in the training cases"
    )

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["_StandInFold"]:
        order = shared_order(X, folds)
        for fold in folds:
            yield _StandInFold(FoldFeatures.of(X, fold, subjects, self.priors, order)[0])


@dataclass(frozen=True)
class _StandInFold:
    features: FoldFeatures

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        fold = self.features.blend
        labels = labels[:, fold.shuffle]
        blend = fold.training.blend(labels, n_classes, calibrated=False, precision=np.float32)
        logits = 2 * n_classes * blend.scores(fold.to_test(blend.targets))
        first = int(n_classes == 2)  # of two classes, one against the rest says it all
        logits[..., first:] += self._discriminant(labels, n_classes, first)
        logits += np.log(checked_priors(fold.priors, n_classes))
        return Decision(logits.argmax(axis=2), softmax(logits) if scored else None)

    def _discriminant(self, labels: Ints, n_classes: int, first: int) -> Floats:
        """Each class from the `first` against the rest: (n_labellings, n_test, n_contrasts)."""
        features, n_train = self.features, labels.shape[1]
        members = indicators(labels, n_classes)[:, first:].reshape(-1, n_train)
        shares = members.mean(axis=1)
        lengths = n_train * np.sqrt(shares * (1 - shares))
        contrasts = ((members - shares[:, None]) / lengths[:, None]).astype(np.float32)
        sizes = np.repeat(n_train * features.independent(labels), n_classes - first)
        logits = np.zeros((len(members), len(features.scores) - n_train))
        counts = np.zeros(len(members))
        for values, cost in self._standardised(n_train):
            prior = -1 - cost - np.log(features.n_varying)
            new = np.ascontiguousarray(values[n_train:].T)
            for rows in batches(len(members), _CONTRASTS_AT_ONCE):
                found = contrasts[rows] @ values[:n_train]
                _add_markers(
                    found, new, shares[rows], sizes[rows], prior, logits[rows], counts[rows]
                )
        # Many markers mostly repeat each other, and must not drown the blend.
        logits /= np.sqrt(counts.clip(1))[:, None]
        return logits.reshape(len(labels), n_classes - first, -1).mT

    def _standardised(self, n_train: int) -> Iterator[tuple[Floats, float]]:
        """Yield blocks of columns, each with the log odds that count against it."""
        for _, block, loadings in self.features.blocks(len(self.features.scores)):
            spread = np.abs(block)
            spread -= spread[:n_train].mean(axis=0)
            kinds = [(block, 0.0), (spread, SPREAD_COST)]
            if len(loadings) > 1:
                kinds.append((self.features.without_factors(block, loadings), 0.0))
            for values, cost in kinds:
                squares = np.einsum("ij,ij->j", values[:n_train], values[:n_train])
                values /= np.sqrt(squares / n_train + SMALLEST_SPREAD**2)
                yield values, cost


@njit(cache=True, nogil=True)
def _add_markers(
    correlations: Floats,
    new: Floats,
    shares: Floats,
    sizes: Floats,
    prior: float,
    logits: Floats,
    counts: Floats,
) -> None:
    """For each contrast, add its features' logits and count them, each by its probability."""
    for i in range(len(correlations)):
        row, slope = correlations[i], EVIDENCE * sizes[i]
        least = np.float32(np.sqrt(1 - np.exp(min(prior - _FAINTEST, 0.0) / slope)))
        for start in range(0, len(row), 64):
            # Nearly every run holds nothing, which a loop without branches finds out quickly.
            run, found = row[start : start + 64], np.int32(0)
            for j in range(len(run)):
                found = np.int32(found + np.int32(abs(run[j]) > least))
            for j in range(len(run) if found else 0):
                if abs(run[j]) > least:
                    within = 1 - min(run[j] ** 2, _MOST_EXPLAINED)
                    probability = 1 / (1 + np.exp(slope * np.log(within) - prior))
                    gap = run[j] / np.sqrt(shares[i] * (1 - shares[i]))
                    weight, middle = probability * gap / within, gap * (0.5 - shares[i])
                    counts[i] += probability
                    for case in range(logits.shape[1]):
                        logits[i, case] += weight * (new[start + j, case] - middle)
