"""Conformal p-values: how well a case fits each class, ranked among that class's own cases.

With confounds, each score first loses what they predict of it. Regressing them out of the features
instead would leave them in skewed features, and put them into discrete ones.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from fewcase.arrays import Floats, Ints, batches
from fewcase.errors import InputError
from fewcase.models.blend import Factorised, FittedBlend
from fewcase.models.confounds import basis_among, confound_basis
from fewcase.models.features import Features
from fewcase.models.interface import Fold
from fewcase.models.kernels import blend_kernels, joined_order, table_order
from fewcase.progress import track

# Kernels may be formed in single precision. Counting near-equals as equal only widens a set.
_EQUAL = 1e-6
_BATCH_VALUES = 2**18
FULL_LIMIT = 250


def fewest_to_rule_out(alpha: float) -> int:
    """The number of subjects that a class needs before its p-value can fall to `alpha`."""
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.1; got {alpha!r}.")
    return math.ceil(1 / alpha - 1e-9) - 1


def one_class_each(labels: Ints, subjects: Ints) -> bool:
    """Whether every subject has a single label."""
    return len(np.unique([subjects, labels], axis=1).T) == len(np.unique(subjects))


def full_p_values(
    X: Floats,
    labels: Ints,
    asked: Ints,
    n_classes: int,
    basis: Floats | None,
    order: Ints | None = None,
) -> tuple[Floats, Floats]:
    """Try each label for each `asked` row, with the other rows of `X` as its training cases.

    Every row is scored by the blend that leaves it out, so all are treated alike. The label of an
    asked row is overwritten before use. Returns p-values and margins, (n_asked, n_classes) each.
    """
    rows = np.arange(len(X))
    training = Factorised.of(blend_kernels(X, rows, len(X), order), X.shape[1], None, rows)
    cases, tried = np.repeat(asked, n_classes), np.tile(np.arange(n_classes), len(asked))
    found = np.empty((2, len(cases)))
    for batch in batches(len(cases), _BATCH_VALUES // (len(X) * n_classes)):
        is_case = rows == cases[batch, None]
        labellings = np.where(is_case, tried[batch, None], labels)
        scores = training.left_out_scores(training.blend(labellings, n_classes, calibrated=False))
        margins = _margins(scores if basis is None else scores - basis @ (basis.T @ scores))
        own = np.take_along_axis(margins, labellings[..., None], axis=2)[..., 0]
        peers = labellings == tried[batch, None]
        no_better = peers & (own <= own[is_case][:, None] + _EQUAL)
        found[:, batch] = no_better.sum(axis=1) / peers.sum(axis=1), own[is_case]
    return found[0].reshape(-1, n_classes), found[1].reshape(-1, n_classes)


def _margins(scores: Floats) -> Floats:
    """Each class's score less the best of the others, along the last axis."""
    ordered = np.sort(scores, axis=-1)
    best, second = ordered[..., -1:], ordered[..., -2:-1]
    return scores - np.where(scores == best, second, best)


@dataclass(frozen=True)
class Full:
    """One random row of each subject, which each new case joins in turn."""

    cases: Floats
    labels: Ints
    rows: Ints
    confounds: Features | None

    @classmethod
    def of(
        cls,
        X: Floats,
        labels: Ints,
        subjects: Ints,
        rng: np.random.Generator,
        confounds: Features | None,
    ) -> Self:
        rows = np.sort(_first_of_each(subjects, rng.permutation(len(X))))
        return cls(X[rows], labels[rows], rows, confounds)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        labels, last = np.append(self.labels, 0), np.array([len(self.labels)])
        order, found = table_order(self.cases), np.empty((2, len(X), len(self.sizes)))
        for i, case in enumerate(track(X, "Prediction sets", len(X))):
            cases, joined = np.vstack([self.cases, case]), joined_order(order, self.cases, case)
            rows = np.append(self.rows, i - len(X))
            basis = None if self.confounds is None else basis_among(self.confounds, rows)
            found[:, [i]] = full_p_values(cases, labels, last, len(self.sizes), basis, joined)
        return found[0], found[1]


@dataclass(frozen=True)
class Split:
    """A blend fitted to some subjects, and the margins of one row per class of the others."""

    model: FittedBlend
    margins: list[Floats]
    trend: Floats | None
    """What its confounds predict of each case's logits."""

    @classmethod
    def of(
        cls,
        X: Floats,
        labels: Ints,
        subjects: Ints,
        fewest: int,
        rng: np.random.Generator,
        confounds: Features | None,
    ) -> Self:
        shuffled = rng.permutation(len(X))
        # Subjects queue in one order for all classes, however many rows they have.
        _, first, numbers = np.unique(subjects, return_index=True, return_inverse=True)
        turn = rng.permutation(len(X))[first][numbers]
        queues = [
            _first_of_each(turn, shuffled[labels[shuffled] == k]) for k in range(labels.max() + 1)
        ]
        reserved = [turn[queue[-1]] for queue in queues]
        ranked = []
        for queue in queues:
            free = queue[~np.isin(turn[queue], reserved)]
            ranked.append(free[: max(len(queue) // 3, fewest if len(free) >= fewest else 0)])
        train = ~np.isin(turn, turn[np.concatenate(ranked)])
        model, trend = FittedBlend.of(X[train], labels[train], subjects[train]), None
        if confounds is not None:
            every = Fold(np.flatnonzero(train), np.arange(len(confounds.values)))
            own, basis = np.split(confound_basis(confounds, every), [train.sum()])
            trend = basis @ (own.T @ model.left_out_logits)
        margins = np.zeros((len(X), len(ranked)))
        if len(rows := np.concatenate(ranked)):
            margins[rows] = _fitted_margins(model, X[rows], 0.0 if trend is None else trend[rows])
        return cls(model, [np.sort(margins[own, k]) for k, own in enumerate(ranked)], trend)

    @property
    def sizes(self) -> Ints:
        return np.array([len(margins) for margins in self.margins])

    def __call__(self, X: Floats) -> tuple[Floats, Floats]:
        margins = _fitted_margins(
            self.model, X, 0.0 if self.trend is None else self.trend[-len(X) :]
        )
        pairs = zip(self.margins, margins.T + _EQUAL, strict=True)
        no_better = np.transpose([np.searchsorted(peers, own, "right") for peers, own in pairs])
        return (no_better + 1) / (self.sizes + 1), margins


def ranking(
    X: Floats,
    labels: Ints,
    subjects: Ints | None,
    alpha: float,
    rng: np.random.Generator,
    full_limit: int = FULL_LIMIT,
    confounds: Features | None = None,
) -> Full | Split:
    """What gives new cases their p-values and margins. See `ConformalClassifier`.

    `confounds` has the rows of `X`, and then those of the new cases.
    """
    fewest = fewest_to_rule_out(alpha)
    subjects = np.arange(len(X)) if subjects is None else subjects
    # A new subject brings one row. Where the others bring one per class, refitting would not
    # treat it as it treats them.
    if len(np.unique(subjects)) <= full_limit and one_class_each(labels, subjects):
        return Full.of(X, labels, subjects, rng, confounds)
    return Split.of(X, labels, subjects, fewest, rng, confounds)


def _fitted_margins(model: FittedBlend, X: Floats, trend: Floats | float) -> Floats:
    probabilities = model.decide(X).scores
    assert probabilities is not None
    return _margins(np.log(np.maximum(probabilities[0], 1e-300)) - trend)


def _first_of_each(keys: Ints, rows: Ints) -> Ints:
    """The first of `rows` for each value of `keys[rows]`, in the order of those values."""
    return rows[np.unique(keys[rows], return_index=True)[1]]
