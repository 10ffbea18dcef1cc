"""The default model: a blend of kernel ridge classifiers, weighted inside the training fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.linalg import helmert

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, Fold, indicators, softmax
from fewcase.core.recipe import Model
from fewcase.models.blend.fitted import FittedBlend, Reference
from fewcase.models.blend.kernels import blend_kernels, table_order
from fewcase.models.blend.loops import centred_ranks
from fewcase.models.blend.ridge import Members, Predictor
from fewcase.models.probabilities import calibrated_slope, checked_priors, weighting, with_priors
from fewcase.steps.scaling import Scaling

_SHARPNESS = 1.5


class BlendModel(Model):
    """The two steps of `BlendClassifier`. Importing scikit-learn would double a small job."""

    family = "blend"

    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    @property
    def description(self) -> str:
        return (
            "a blend of kernel ridge classifiers on standardised and ranked features, weighted and "
            f"calibrated by leave-one-out error within the training cases, {weighting(self.priors)}"
        )

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["BlendFold"]:
        shared = len(folds) > 1 and _n_reference(*X.shape) == len(X)
        order = table_order(X) if shared else None
        for fold in folds:
            shuffle, n_reference = _reference_first(len(fold.train), X.shape[1])
            train = fold.train[shuffle]
            kernels = blend_kernels(
                X, np.concatenate([train, fold.test]), n_reference, order
            ).values
            training = Factorised.of(kernels[:, : len(train)], X.shape[1], subjects, train)
            to_test = training.members.predictor(kernels[:, len(train) :])
            yield BlendFold(training, shuffle, to_test, self.priors)

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> FittedBlend:
        (train, n_reference), n_classes = _reference_first(*X.shape), int(labels.max()) + 1
        log_priors = np.log(checked_priors(self.priors, n_classes) * n_classes)
        kernels = blend_kernels(X, train, n_reference)
        training = Factorised.of(kernels.values, X.shape[1], subjects, train)
        blend = training.blend(labels[None, train], n_classes, calibrated=True)
        assert blend.slopes is not None
        to_logits = blend.slopes * _corners(n_classes).T
        weighted = training.members.coefficients(blend.targets) * blend.weights[..., None]
        by_kernel = weighted.reshape(4, -1, *weighted.shape[1:]).sum(axis=1)
        cases = X[train[:n_reference]]
        ranks = centred_ranks(cases, n_reference)
        return FittedBlend(
            Reference(cases, ranks, Scaling.of(cases), kernels.bandwidths),
            by_kernel[:, :-1] @ to_logits / kernels.variances[:, None, None],
            (by_kernel[:, -1].sum(axis=0) - blend.centre[:, 0]) @ to_logits + log_priors,
            blend.slopes * training.left_out_scores(blend)[0, np.argsort(train)] + log_priors,
        )


@dataclass(frozen=True)
class Blend:
    """What is learned from a batch of labellings. The last axis of each array is the labelling."""

    targets: Floats
    """Labels as corners of a simplex: (n_train, (n_classes - 1) * n_labellings)."""
    weights: Floats
    """(n_members, n_labellings)."""
    centre: Floats
    """Where no class is preferred: (n_classes - 1, n_labellings)."""
    slopes: Floats | None

    def scores(self, outputs: Floats) -> Floats:
        """Blend the members' outputs into shape (n_labellings, n_cases, n_classes)."""
        outputs = outputs.reshape(*outputs.shape[:2], *self.centre.shape)
        blended = np.einsum("ml,mndl->ndl", self.weights, outputs) - self.centre
        return np.asarray(np.einsum("ndl,kd->lnk", blended, _corners(len(self.centre) + 1)))

    def decision(self, outputs: Floats, priors: ArrayLike | None) -> Decision:
        scores = self.scores(outputs)
        if self.slopes is None:
            return Decision(scores.argmax(axis=2))
        probabilities = softmax(self.slopes[:, None, None] * scores)
        if priors is not None:
            scores = probabilities = with_priors(
                probabilities, checked_priors(priors, scores.shape[2])
            )
        return Decision(scores.argmax(axis=2), probabilities)


@dataclass(frozen=True)
class Factorised:
    """The training cases of one fold, factorised without their labels."""

    members: Members
    n_subjects: int

    @classmethod
    def of(
        cls, kernels: Floats, n_features: int, subjects: Ints | None, rows: Ints
    ) -> "Factorised":
        own = None if subjects is None else subjects[rows]
        members = Members(kernels, own, ranks=(n_features, n_features))
        return cls(members, len(rows if own is None else np.unique(own)))

    def left_out_scores(self, blend: Blend) -> Floats:
        return blend.scores(blend.targets - self.members.left_out_residuals(blend.targets))

    def blend(
        self, labels: Ints, n_classes: int, *, calibrated: bool, precision: DTypeLike = np.float64
    ) -> Blend:
        n_labellings, n_train = labels.shape
        membership = indicators(labels, n_classes).astype(precision)
        corners = _corners(n_classes).astype(precision)
        targets = np.take(corners, labels.T, axis=0).swapaxes(1, 2).copy()
        flat = targets.reshape(n_train, -1)
        residuals = self.members.left_out_residuals(flat).reshape(-1, *targets.shape)
        errors = np.einsum("mndl,mndl->ml", residuals, residuals)
        weights = softmax(-_SHARPNESS * self.n_subjects**0.5 * np.log(errors), axis=0)
        left_out = targets - np.einsum("ml,mndl->ndl", weights, residuals)
        shares = np.einsum("lkn,lk->nl", membership, 1 / (n_classes * membership.sum(axis=2)))
        centre = np.einsum("ndl,nl->dl", left_out, shares)
        if not calibrated:
            return Blend(flat, weights, centre, None)
        slopes = [
            calibrated_slope(
                (left_out[..., i] - centre[:, i]) @ _corners(n_classes).T,
                labels[i],
                self.n_subjects / n_train,
            )
            for i in range(n_labellings)
        ]
        return Blend(flat, weights, centre, np.array(slopes))


@dataclass(frozen=True)
class BlendFold:
    training: Factorised
    shuffle: Ints
    to_test: Predictor
    priors: ArrayLike | None

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        calibrated = scored or self.priors is not None
        # Which class wins needs few digits, and single precision is twice as fast.
        precision = np.float64 if calibrated else np.float32
        blend = self.training.blend(
            labels[:, self.shuffle], n_classes, calibrated=calibrated, precision=precision
        )
        return blend.decision(self.to_test(blend.targets), self.priors)


@cache
def _corners(n_classes: int) -> Floats:
    """Centred class indicators in n_classes - 1 dimensions, which halves the work for two."""
    return np.asarray(helmert(n_classes).T)


def _n_reference(n_train: int, n_features: int) -> int:
    """How many training cases the kernels refer to: all, unless fewer will do at far less cost."""
    enough = min(max(2 * n_features, 300), 1500)
    return n_train if n_train <= 2 * enough else enough


def _reference_first(n_train: int, n_features: int) -> tuple[Ints, int]:
    """An order of the training cases that starts with the reference cases, and their number."""
    n_reference = _n_reference(n_train, n_features)
    if n_reference == n_train:
        return np.arange(n_train), n_train
    return np.random.default_rng(0).permutation(n_train), n_reference
