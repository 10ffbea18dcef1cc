"""The members that weight features, with the weights learned afresh in every inner fold.

Arrays have an axis for the inner folds. Its last place trains on all the cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fewcase.core.arrays import Floats, Ints
from fewcase.models.auto.features import SMALLEST_SPREAD, FoldFeatures
from fewcase.models.auto.fitted import Shortlist, weighted_kernel

_LISTED = 128
_EXACT_UP_TO, _LANDMARKS = 160, 128
_MARKERS = 10
"""How many features are expected to matter, before the data is seen."""
EVIDENCE = 0.425
"""A feature's log Bayes factor is taken as -EVIDENCE n log(share of its variance within classes),
less 1 for each degree of freedom. That is close to Zellner's with g = 6."""
SPREAD_COST = 1.5
"""In log odds: a feature less often differs between classes in spread than in level."""
_MOST_EXPLAINED = 0.98
_FACTOR_WEIGHT = 0.16


@dataclass(frozen=True)
class Member:
    power: float
    """A feature's weight is its F statistic to this power."""
    gated: bool
    """Whether that is multiplied by the probability that the feature matters."""
    penalty: float


_GAUSSIAN = (Member(1, False, 0.5), Member(0.5, True, 0.5), Member(4, False, 0.5))
_LINEAR = (Member(0.5, True, 4.0), Member(4, False, 0.5))
"""These see the features with the shared factors taken out, and the factors beside them."""


def fit_members(
    features: FoldFeatures, labels: Ints, targets: Floats
) -> tuple[list[Shortlist], Floats]:
    """The fitted members, and their left-out outputs: (n_members, n_train, n_classes - 1)."""
    freedom = targets.shape[1]
    trains = _inner_training(features.subjects, labels)
    sizes = trains.sum(axis=1, keepdims=True) * features.independent(labels[None])
    unexplained, loadings, gains = _unexplained(features, labels, trains, sizes, freedom)
    shortlists, left_out = [], []
    for kind, members in enumerate((_GAUSSIAN, _LINEAR)):
        listed = _best(unexplained[kind])
        shares = np.take_along_axis(unexplained[kind], listed, axis=1).astype(np.float64)
        odds = np.log(_MARKERS / features.n_varying) - EVIDENCE * sizes * np.log(shares) - freedom
        weights = _weights(members, 1 / shares - 1, odds)

        own = loadings[: None if kind else 1]
        factors = features.factors[: len(labels), : len(own)]
        cases = _listed_cases(features.scores[: len(labels)], listed, factors, own, gains[kind])
        weights = np.dstack([weights, np.full((*weights.shape[:2], len(own) - 1), _FACTOR_WEIGHT)])
        landmarks = cases[:, _landmarks(len(labels))]
        kernels = weighted_kernel(cases, landmarks, weights, gaussian=not kind)
        coefficients = _ridge(kernels, trains, targets, [each.penalty for each in members])
        left_out.append(np.einsum("mfnd,fn->mnd", kernels @ coefficients, 1 - trains))
        columns = listed[-1]
        last = (landmarks[-1].copy(), weights[:, -1], not kind, coefficients[:, -1])
        shortlists.append(Shortlist(columns, own[:, columns], gains[kind, columns], *last))
    return shortlists, np.concatenate(left_out)


def _inner_training(subjects: Ints, labels: Ints) -> Floats:
    """1 for the rows that each inner fold trains on. Whole subjects are dealt out by class."""
    firsts = np.unique(subjects)
    n_folds = min(len(firsts), 10 if len(labels) <= 80 else 5)
    # By first appearance, so that the names of the classes do not matter.
    appearance = np.unique(labels, return_index=True)[1]
    dealt = firsts[np.argsort(appearance[labels[firsts]], kind="stable")]
    fold_of = np.empty(len(labels), dtype=np.intp)
    fold_of[dealt] = np.arange(len(dealt)) % n_folds
    return np.not_equal(fold_of[subjects], np.arange(n_folds + 1)[:, None]).astype(np.float64)


def _unexplained(
    features: FoldFeatures, labels: Ints, trains: Floats, sizes: Floats, freedom: int
) -> tuple[Floats, Floats, Floats]:
    """Each feature's share of variance within the classes, (2, n_folds + 1, n_features).

    First in level or spread, whichever tells more; then in level with the factors taken out. Also
    gives the features' loadings, and the gains that standardise them without and with the factors.
    """
    members = trains * (labels == np.arange(freedom + 1)[:, None])[:, None]
    counts = members.sum(axis=2, keepdims=True)
    rows = [trains / trains.sum(axis=1, keepdims=True) ** 0.5, *(members / counts.clip(1) ** 0.5)]
    sums, inside = np.vstack(rows).astype(np.float32), trains.astype(np.float32)
    floor = np.float32(len(labels) * SMALLEST_SPREAD**2)
    handicap = np.exp(2 * SPREAD_COST * freedom / sizes).astype(np.float32)

    def within(block: Floats, squares: Floats) -> Floats:
        parts = np.square(sums @ block).reshape(len(rows), len(trains), -1)
        between = parts[1:].sum(axis=0) - parts[0]
        return np.asarray(1 - (between / (squares - parts[0] + floor)).clip(0, _MOST_EXPLAINED))

    n_features = features.scores.shape[1]
    shares = np.empty((2, len(trains), n_features), dtype=np.float32)
    loadings, totals = np.empty((features.factors.shape[1], n_features)), np.empty((2, n_features))
    for columns, block, own in features.blocks(len(labels)):
        squares = inside @ np.square(block)
        shares[1, :, columns] = level = within(block, squares)
        shares[0, :, columns] = np.minimum(level, handicap * within(np.abs(block), squares))
        loadings[:, columns], totals[:, columns] = own, squares[-1]
        if len(own) > 1:
            rest = features.without_factors(block, own)
            squares = inside @ np.square(rest)
            shares[1, :, columns], totals[1, columns] = within(rest, squares), squares[-1]
    return shares, loadings, np.sqrt(len(labels) / (totals + floor))


def _best(unexplained: Floats) -> Ints:
    if unexplained.shape[1] <= _LISTED:
        return np.broadcast_to(np.arange(unexplained.shape[1]), unexplained.shape)
    return np.array([np.sort(each.argpartition(_LISTED)[:_LISTED]) for each in unexplained])


def _weights(members: Sequence[Member], ratios: Floats, odds: Floats) -> Floats:
    """Shape (n_members, n_folds + 1, n_listed). They add up to 1 unless no feature varies."""
    ratios = ratios / ratios.max(axis=1, keepdims=True).clip(1e-9)
    weights = np.array(
        [ratios**each.power * (expit(odds) if each.gated else 1) for each in members]
    )
    return np.asarray(weights / weights.sum(axis=2, keepdims=True).clip(1e-300))


def _listed_cases(
    scores: Ints, listed: Ints, factors: Floats, loadings: Floats, gains: Floats
) -> Floats:
    """Each inner fold's listed features as `Shortlist` writes them, followed by the factors."""
    columns, places = np.unique(listed, return_inverse=True)
    rest = (scores[:, columns] - factors @ loadings[:, columns]) * gains[columns]
    beside = len(columns) + np.arange(factors.shape[1] - 1)
    places = np.hstack([places, np.broadcast_to(beside, (len(listed), len(beside)))])
    return np.asarray(np.vstack([rest.T, factors[:, 1:].T])[places].mT)


def _landmarks(n_train: int) -> slice | Ints:
    """All the cases, or for many a sample, which gives Nyström's approximation."""
    if n_train <= _EXACT_UP_TO:
        return slice(None)
    return np.random.default_rng(0).permutation(n_train)[:_LANDMARKS]


def _ridge(kernels: Floats, trains: Floats, targets: Floats, penalties: Sequence[float]) -> Floats:
    """The landmarks' coefficients, for each member and inner fold."""
    n_train, n_landmarks = kernels.shape[2:]
    penalty, diagonal = np.reshape(penalties, (-1, 1, 1)), np.arange(n_landmarks)
    known = trains[..., None] * targets
    if n_landmarks == n_train:
        # A held-out row gets a penalty so vast that it has no say, and all folds have one size.
        system = kernels.copy()
        system[..., diagonal, diagonal] += np.where(trains, penalty, 1e18)
        return np.asarray(np.linalg.solve(system, known))
    trained = kernels * trains[..., None]
    system = trained.mT @ trained + penalty[..., None] * kernels[:, :, _landmarks(n_train)]
    system[..., diagonal, diagonal] *= 1 + 1e-10
    return np.asarray(np.linalg.solve(system, trained.mT @ known))
