"""The default model: the blend, joined with members that concentrate on few features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import FEW_FEATURES, Decision, Fold, stack_decisions
from fewcase.core.recipe import Model
from fewcase.models.auto.features import FoldFeatures
from fewcase.models.auto.fitted import FittedAuto, Shortlist
from fewcase.models.auto.members import fit_members
from fewcase.models.auto.stand_in import StandIn
from fewcase.models.blend.model import SHARPNESS, Blend, BlendModel, shared_order, weights_from
from fewcase.models.probabilities import weighting

_FEW = 10


class AutoModel(Model):
    """The two steps of `AutoClassifier`, which run without scikit-learn."""

    family = "auto"

    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    @property
    def description(self) -> str:
        return (
            "a blend of kernel ridge classifiers, some on all features alike and some on features "
            "weighted by their F statistics, with or without shared factors taken out; "
            "cross-validation within the training cases, which repeated the weighting of features, "
            f"combined and calibrated them, {weighting(self.priors)}"
        )

    @property
    def stand_in(self) -> Model:
        return StandIn(self.priors)

    @property
    def for_regions(self) -> Model:
        return BlendModel(self.priors)

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["AutoFold"]:
        order = shared_order(X, folds)
        for fold in folds:
            yield AutoFold(FoldFeatures.of(X, fold, subjects, self.priors, order)[0])

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> FittedAuto:
        features, kernels = FoldFeatures.of(X, Fold.first(len(X), len(X)), subjects, self.priors)
        joined = Joined.of(features, labels, int(labels.max()) + 1, calibrated=True)
        blend, (of_blend, *of_lists) = joined.blend, joined.weights_by_part()
        left_out = joined.as_if_new(features.blend.training.n_subjects)
        part = replace(blend, weights=of_blend)
        fitted = features.blend.fitted(X, kernels, part, blend.scores(left_out))
        shortlists = [
            replace(each, coefficients=weights[..., None] * each.coefficients @ blend.to_logits)
            for each, weights in zip(joined.shortlists, of_lists, strict=True)
        ]
        return FittedAuto(**vars(fitted), factors=features.to_factors, shortlists=shortlists)


@dataclass(frozen=True)
class Joined:
    """What is learned from one labelling. The blend's members come first, then the shortlists'."""

    blend: Blend
    shortlists: Sequence[Shortlist]
    left_out: Floats
    """Each member's left-out outputs."""

    @classmethod
    def of(
        cls, features: FoldFeatures, labels: Ints, n_classes: int, *, calibrated: bool
    ) -> "Joined":
        training, labels = features.blend.training, labels[features.blend.shuffle]
        plain, n_subjects = (
            training.blend(labels[None], n_classes, calibrated=False),
            training.n_subjects,
        )
        targets = plain.targets
        shortlists, selecting = fit_members(features, labels, targets)
        weights = [plain.weights[:, 0], weights_from(_errors(selecting, targets), n_subjects)]
        outputs = [targets - training.members.left_out_residuals(targets), selecting]
        halves = np.array([each.T @ w for each, w in zip(outputs, weights, strict=True)]).mT
        shares = weights_from(_errors(halves, targets), n_subjects, SHARPNESS / 4)
        blend = Blend.of(
            targets,
            np.concatenate([shares[0] * weights[0], shares[1] * weights[1]])[:, None],
            (halves.T @ shares).T[..., None],
            labels[None],
            n_subjects / len(labels) if calibrated else None,
        )
        return cls(blend, shortlists, np.concatenate(outputs))

    def weights_by_part(self) -> list[Floats]:
        """Those of the blend's members, then of each shortlist's."""
        from_end = np.cumsum([len(each.weights) for each in self.shortlists[::-1]])[::-1]
        return np.split(self.blend.weights, -from_end)

    def as_if_new(self, n: int) -> Floats:
        """The left-out outputs, with the spread that those of new cases will have.

        Regression on q factors leaves the n training subjects (n - q) / n of a feature's variance,
        but new cases (n + q) / n. Prediction sets would otherwise cover too little.
        """
        adjusted, outputs = self.shortlists[-1], self.left_out.copy()
        own, q = outputs[-len(adjusted.weights) :], len(adjusted.loadings) - 1
        own += (own - own.mean(axis=1, keepdims=True)) * (((n + q) / (n - q)) ** 0.5 - 1)
        return outputs

    def leans_on_few(self, n_features: int) -> bool:
        """Whether ten features, and no more than a quarter of all, hold half of the weight."""
        of_blend, *of_lists = self.weights_by_part()
        _, places = np.unique([each.columns for each in self.shortlists], return_inverse=True)
        held = [
            weights[:, 0] @ each.weights[:, : len(each.columns)]
            for each, weights in zip(self.shortlists, of_lists, strict=True)
        ]
        totals = np.sort(np.bincount(places.ravel(), np.ravel(held))) + of_blend.sum() / n_features
        return bool(totals[::-1][: min(_FEW, n_features // 4)].sum() > 0.5)


def _errors(outputs: Floats, targets: Floats) -> Floats:
    """1 - r² of left-out outputs, which does not hold their shrinkage against them."""
    centred, truth = outputs - outputs.mean(axis=1, keepdims=True), targets - targets.mean(axis=0)
    spreads = np.einsum("mnd,mnd->m", centred, centred) * np.vdot(truth, truth)
    correlations = np.einsum("mnd,nd->m", centred, truth) / np.sqrt(spreads + 1e-12)
    return np.asarray(1.001 - correlations * np.abs(correlations))


@dataclass(frozen=True)
class AutoFold:
    features: FoldFeatures

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        return stack_decisions([self._decide(each, n_classes, scored) for each in labels])

    def _decide(self, labels: Ints, n_classes: int, scored: bool) -> Decision:
        features, priors = self.features, self.features.blend.priors
        joined = Joined.of(features, labels, n_classes, calibrated=scored or priors is not None)
        scores, factors = features.scores[len(labels) :], features.factors[len(labels) :]
        outputs = [
            features.blend.to_test(joined.blend.targets),
            *(each.outputs(scores[:, each.columns], factors) for each in joined.shortlists),
        ]
        decision = joined.blend.decision(np.concatenate(outputs), priors)
        if not scored:
            return decision
        few = np.full(decision.predicted.shape, joined.leans_on_few(features.n_varying))
        return replace(decision, flags={FEW_FEATURES: few})
