"""A blend of kernel ridge classifiers, weighted inside the training fold."""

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
from fewcase.models.blend.kernels import Keep, Kernels, blend_kernels, table_order
from fewcase.models.blend.loops import centred_ranks
from fewcase.models.blend.ridge import Members, Predictor
from fewcase.models.probabilities import calibrated_slope, checked_priors, weighting, with_priors
from fewcase.steps.scaling import Scaling

SHARPNESS = 1.5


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
        order = shared_order(X, folds)
        for fold in folds:
            yield BlendFold.of(X, fold, subjects, self.priors, order)[0]

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> FittedBlend:
        fold, kernels = BlendFold.of(X, Fold.first(len(X), len(X)), subjects, self.priors)
        n_classes = int(labels.max()) + 1
        blend = fold.training.blend(labels[None, fold.shuffle], n_classes, calibrated=True)
        return fold.fitted(X, kernels, blend, fold.training.left_out_scores(blend))


def shared_order(X: Floats, folds: Sequence[Fold]) -> Ints | None:
    """The table's order, where it saves time."""
    return table_order(X) if len(folds) > 1 and n_reference_of(*X.shape) == len(X) else None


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

    @classmethod
    def of(
        cls,
        targets: Floats,
        weights: Floats,
        left_out: Floats,
        labels: Ints,
        independent: float | None,
    ) -> "Blend":
        """From blended left-out outputs, shape (n_train, n_classes - 1, n_labellings).

        It is calibrated if given the number of `independent` subjects per row.
        """
        n_classes = left_out.shape[1] + 1
        membership = indicators(labels, n_classes).astype(left_out.dtype)
        shares = np.einsum("lkn,lk->nl", membership, 1 / (n_classes * membership.sum(axis=2)))
        centre = np.einsum("ndl,nl->dl", left_out, shares)
        if independent is None:
            return cls(targets, weights, centre, None)
        slopes = [
            calibrated_slope(
                (left_out[..., i] - centre[:, i]) @ _corners(n_classes).T, own, independent
            )
            for i, own in enumerate(labels)
        ]
        return cls(targets, weights, centre, np.array(slopes))

    @property
    def to_logits(self) -> Floats:
        """From centred outputs, for one labelling."""
        assert self.slopes is not None
        return self.slopes * _corners(len(self.centre) + 1).T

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
        n_train = labels.shape[1]
        corners = _corners(n_classes).astype(precision)
        targets = np.take(corners, labels.T, axis=0).swapaxes(1, 2).copy()
        flat = targets.reshape(n_train, -1)
        residuals = self.members.left_out_residuals(flat).reshape(-1, *targets.shape)
        errors = np.einsum("mndl,mndl->ml", residuals, residuals)
        weights = weights_from(errors, self.n_subjects)
        left_out = targets - np.einsum("ml,mndl->ndl", weights, residuals)
        independent = self.n_subjects / n_train if calibrated else None
        return Blend.of(flat, weights, left_out, labels, independent)


@dataclass(frozen=True)
class BlendFold:
    training: Factorised
    shuffle: Ints
    to_test: Predictor
    priors: ArrayLike | None

    @classmethod
    def of(
        cls,
        X: Floats,
        fold: Fold,
        subjects: Ints | None,
        priors: ArrayLike | None,
        order: Ints | None = None,
        keep: Keep | None = None,
    ) -> tuple["BlendFold", Kernels]:
        """Also gives the kernels, whose rows are the shuffled training cases, then the others."""
        shuffle, n_reference = _reference_first(len(fold.train), X.shape[1])
        train = fold.train[shuffle]
        kernels = blend_kernels(X, np.concatenate([train, fold.test]), n_reference, order, keep)
        training = Factorised.of(kernels.values[:, : len(train)], X.shape[1], subjects, train)
        to_test = training.members.predictor(kernels.values[:, len(train) :])
        return cls(training, shuffle, to_test, priors), kernels

    def fitted(self, X: Floats, kernels: Kernels, blend: Blend, left_out: Floats) -> FittedBlend:
        """For a fold that trains on all of `X`, given one labelling's left-out scores."""
        assert blend.slopes is not None
        n_classes = left_out.shape[2]
        log_priors = np.log(checked_priors(self.priors, n_classes) * n_classes)
        weighted = self.training.members.coefficients(blend.targets) * blend.weights[..., None]
        by_kernel = weighted.reshape(4, -1, *weighted.shape[1:]).sum(axis=1)
        cases = X[self.shuffle[: kernels.values.shape[2]]]
        ranks = centred_ranks(cases, len(cases))
        return FittedBlend(
            Reference(cases, ranks, Scaling.of(cases), kernels.bandwidths),
            by_kernel[:, :-1] @ blend.to_logits / kernels.variances[:, None, None],
            (by_kernel[:, -1].sum(axis=0) - blend.centre[:, 0]) @ blend.to_logits + log_priors,
            blend.slopes * left_out[0, np.argsort(self.shuffle)] + log_priors,
        )

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        calibrated = scored or self.priors is not None
        # Which class wins needs few digits, and single precision is twice as fast.
        precision = np.float64 if calibrated else np.float32
        blend = self.training.blend(
            labels[:, self.shuffle], n_classes, calibrated=calibrated, precision=precision
        )
        return blend.decision(self.to_test(blend.targets), self.priors)


def weights_from(errors: Floats, n_subjects: int, sharpness: float = SHARPNESS) -> Floats:
    """Of members, from their left-out errors along the first axis."""
    return softmax(-sharpness * n_subjects**0.5 * np.log(errors), axis=0)


@cache
def _corners(n_classes: int) -> Floats:
    """Centred class indicators in n_classes - 1 dimensions, which halves the work for two."""
    return np.asarray(helmert(n_classes).T)


def n_reference_of(n_train: int, n_features: int) -> int:
    """How many training cases the kernels refer to: all, unless fewer will do at far less cost."""
    enough = min(max(2 * n_features, 300), 1500)
    return n_train if n_train <= 2 * enough else enough


def _reference_first(n_train: int, n_features: int) -> tuple[Ints, int]:
    """An order of the training cases that starts with the reference cases, and their number."""
    n_reference = n_reference_of(n_train, n_features)
    if n_reference == n_train:
        return np.arange(n_train), n_train
    return np.random.default_rng(0).permutation(n_train), n_reference
