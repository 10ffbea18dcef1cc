"""Taking confounds out of the features, and if need be out of the labels, inside each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import (
    Decision,
    Fold,
    PreparedFold,
    indicators,
    stack_decisions,
    vote_shares,
)
from fewcase.core.options import FitOptions
from fewcase.core.recipe import Fitted, Model, Recipe, Step, Transform
from fewcase.core.stored import Stored
from fewcase.core.views import Features, View
from fewcase.steps.encoding import Encoder
from fewcase.steps.scaling import Scaling

_CASES_PER_CURVE_TERM = 12
_CASES_PER_TERM = 8
_MOST_PAIRED = 12
_MOST_TERMS = 4
_BLOCK = 2048
_DRAWS = 7
_SLOW_DRAWS = 3
_ROUNDS = 6
_SMALLEST_CELL = 6


@dataclass(frozen=True)
class ConfoundBasis(Stored):
    """Functions of the confounds that are centred and orthonormal on the training cases.

    A word becomes an indicator and a number a line. As far as the cases allow, the lines become
    natural cubic splines, and then the products of pairs are added.
    """

    encoder: Encoder
    scaling: Scaling
    knots: Mapping[int, Floats]
    """For each number that takes more than two values."""
    paired: bool
    mean: Floats
    rotation: Floats

    @classmethod
    def of(cls, train: View) -> "ConfoundBasis":
        encoder, n = Encoder.of(train), len(train)
        scaling = Scaling.of(encoder.encoded(train.values))
        plain = scaling(encoder.encoded(train.values))
        curved = [j for j in range(len(encoder.medians)) if len(np.unique(plain[:, j])) > 2]
        n_terms = min(_MOST_TERMS, n // (_CASES_PER_CURVE_TERM * max(len(curved), 1)))
        places = np.linspace(0.05, 0.95, max(n_terms, 1) + 1)
        knots = {j: np.unique(np.quantile(plain[:, j], places)) for j in curved}
        if len(train.names) > 1 and plain.shape[1] <= _MOST_PAIRED:
            mean, rotation = _orthonormal(_terms(plain, knots, True))
            if rotation.shape[1] * _CASES_PER_TERM <= n:
                return cls(encoder, scaling, knots, True, mean, rotation)
        return cls(encoder, scaling, knots, False, *_orthonormal(_terms(plain, knots, False)))

    def standardised(self, confounds: View) -> Floats:
        return self.scaling(self.encoder.encoded(confounds.values))

    def __call__(self, confounds: View | None) -> Floats:
        assert confounds is not None
        terms = _terms(self.standardised(confounds), self.knots, self.paired)
        return (terms - self.mean) @ self.rotation


def basis_of(confounds: View) -> Floats:
    """The basis for these cases, treating them all alike."""
    return ConfoundBasis.of(confounds)(confounds)


def _terms(plain: Floats, knots: Mapping[int, Floats], paired: bool) -> Floats:
    first, second = np.triu_indices(plain.shape[1] if paired else 0, 1)
    bends = [_bends(plain[:, j], own) for j, own in knots.items()]
    return np.hstack([plain, *bends, plain[:, first] * plain[:, second]])


def _orthonormal(terms: Floats) -> tuple[Floats, Floats]:
    mean = terms.mean(axis=0)
    _, strengths, axes = np.linalg.svd(terms - mean, full_matrices=False)
    # Made of standardised confounds, so a term that varies this little is rounding error.
    kept = strengths > 1e-7 * np.sqrt(len(terms))
    return mean, axes[kept].T / strengths[kept]


def _bends(x: Floats, knots: Floats) -> Floats:
    """The terms of a natural cubic spline beyond the line. It is straight outside its knots."""
    return _from_cubes(np.maximum(x[:, None] - knots, 0) ** 3, knots)


def _from_cubes(cubes: Floats, knots: Floats) -> Floats:
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.asarray(slopes[:, :-1] - slopes[:, -1:])


@dataclass(frozen=True)
class Regression(Stored):
    """Of each feature on the confounds. Taking it away leaves a feature its training mean."""

    basis: ConfoundBasis
    coefficients: Floats
    explained: Ints
    """The features of which only rounding is left. Scaled up, that would be a confound again."""
    means: Floats
    """Of those."""

    @classmethod
    def of(cls, X: Floats, confounds: View) -> Self:
        basis = ConfoundBasis.of(confounds)
        terms = basis(confounds).astype(X.dtype)
        coefficients = np.empty((terms.shape[1], X.shape[1]), X.dtype)
        explained = np.zeros(X.shape[1], dtype=bool)
        rounding = (100 * np.finfo(X.dtype).eps) ** 2 + 1e-18
        for columns in batches(X.shape[1], _BLOCK):
            # Measuring from the first case keeps a constant feature exactly constant.
            block = X[:, columns] - X[0, columns]
            coefficients[:, columns] = own = terms.T @ block
            squares = np.einsum("ij,ij->j", block, block)
            if not ((squares == 0) == ~own.any(axis=0)).all() or np.isinf(squares).any():
                size = np.maximum(np.abs(block).max(axis=0), np.finfo(X.dtype).tiny)
                block, own = block / size, own / size  # such units cannot be squared
                squares = np.einsum("ij,ij->j", block, block)
            fitted = np.einsum("ij,ij->j", own, own) + block.sum(axis=0) ** 2 / len(X)
            close = np.flatnonzero(fitted > 0.99 * squares)
            left = block[:, close] - terms @ own[:, close]
            explained[columns][close] = ((left - left[0]) ** 2).sum(0) <= rounding * squares[close]
        return cls(basis, coefficients, np.flatnonzero(explained), X[:, explained].mean(axis=0))

    def __call__(self, features: Features) -> View:
        return features.view.with_values(self.residuals(features.view.values, features.confounds))

    def residuals(self, X: Floats, confounds: View | None) -> Floats:
        left = self.basis(confounds).astype(X.dtype) @ self.coefficients
        np.subtract(X, left, out=left)
        left[:, self.explained] = self.means
        return left

    def written(self, names: Sequence[str]) -> list[str]:
        """For each feature, what is taken away, as arithmetic on the encoded confounds' names."""
        basis, (mean, gain) = self.basis, (self.basis.scaling.mean, self.basis.scaling.gain)
        weights = basis.rotation @ self.coefficients
        lines = [f"({name} {-centre:+.12g})" for name, centre in zip(names, mean, strict=True)]
        terms, rest = (
            dict(zip(lines, weights[: len(lines)] * gain[:, None], strict=True)),
            len(lines),
        )
        for j, knots in basis.knots.items():
            bends = _from_cubes(np.eye(len(knots)), knots)
            own, rest = bends @ weights[rest : rest + bends.shape[1]], rest + bends.shape[1]
            for knot, weight in zip(mean[j] + knots / gain[j], own * gain[j] ** 3, strict=True):
                terms[f"max({names[j]} {-knot:+.12g}, 0)^3"] = weight
        pairs = zip(*np.triu_indices(len(names) if basis.paired else 0, 1), strict=True)
        for (a, b), weight in zip(pairs, weights[rest:], strict=True):
            terms[f"{lines[a]} * {lines[b]}"] = weight * gain[a] * gain[b]
        return [
            f"({constant:.10g}{''.join(f' {w[i]:+.10g} * {t}' for t, w in terms.items() if w[i])})"
            for i, constant in enumerate(-basis.mean @ weights)
        ]


@dataclass(frozen=True)
class RemoveConfounds(Transform):
    """Subtracts from each feature what a regression on the training cases' confounds predicts."""

    names: Sequence[str]

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        return None if features.confounds is None else cls(features.confounds.names)

    @property
    def sentence(self) -> str:
        return (
            f"Confounds ({', '.join(self.names)}) were regressed out of each feature inside each "
            "training fold, numbers as natural cubic splines where the cases sufficed."
        )

    def learn(self, train: Features) -> Regression:
        assert train.confounds is not None
        return Regression.of(train.view.values, train.confounds)


@dataclass(frozen=True)
class BalanceLabels(Step):
    """Trains on labels that the confounds do not predict, so that no model can learn from them.

    Dropping the surplus cases of the class that is commoner at, say, each age would do that, but
    every labelling would then need a fold prepared for itself. Here the surplus gets random labels
    instead. They cancel in a vote over several draws, and one prepared fold serves all. A
    model that can learn from the chances of those labels needs no draws, and stays one model.
    """

    probabilistic = False
    sentence = "Training labels were also balanced on the confounds."

    @classmethod
    def added_to(cls, recipe: Recipe) -> Recipe:
        steps = list(recipe.steps)
        steps.insert([type(step) for step in steps].index(RemoveConfounds) + 1, cls())
        return replace(recipe, steps=tuple(steps))

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        for fold, prepared in zip(folds, rest.prepare(features, folds), strict=True):
            kind = _FoldOnChances if rest.model.takes_chances else _BalancedFold
            yield kind(prepared, _Balancing.of(features, fold.train, rest))

    def fit(self, rest: Recipe, features: Features, labels: Ints) -> Fitted:
        balancing = _Balancing.of(features, np.arange(len(labels)), rest)
        if rest.model.takes_chances:
            chances: Any = balancing.chances(labels[None], int(labels.max()) + 1)[0]
            return rest.fit(features, chances)
        draws = balancing.draws(labels[None], int(labels.max()) + 1)[0]
        return BalancedVote([rest.fit(features, draw) for draw in draws])


@dataclass(frozen=True)
class _Balancing:
    basis: Floats
    """Of the training cases."""
    cells: Ints
    n_draws: int

    @classmethod
    def of(cls, features: Features, train: Ints, rest: Recipe) -> Self:
        assert features.confounds is not None
        basis = ConfoundBasis.of(own := features.confounds.take(train))
        cells = matched_cells(basis.standardised(own))
        return cls(basis(own), cells, _DRAWS if rest.batched else _SLOW_DRAWS)

    def chances(self, labels: Ints, n_classes: int) -> Floats:
        return balanced_chances(labels, n_classes, self.basis, self.cells)

    def draws(self, labels: Ints, n_classes: int) -> Ints:
        """Shape (n_labellings, n_draws, n_train)."""
        n_draws, n_train, rng = self.n_draws, labels.shape[1], np.random.default_rng(0)
        # Evenly spaced, so that each case gets each label in close to its due share of draws.
        levels = rng.permuted(np.arange(n_draws)[:, None] + rng.random(n_train), axis=0) / n_draws
        bounds = self.chances(labels, n_classes).cumsum(axis=1)
        draws = np.zeros((len(labels), n_draws, n_train), dtype=labels.dtype)
        for k in range(n_classes - 1):
            draws += bounds[:, k, None] < levels
        lacking = ~np.all([(draws == k).any(axis=2) for k in range(n_classes)], axis=0)
        draws[lacking] = labels[lacking.nonzero()[0]][:, rng.permutation(n_train)]
        return draws


@dataclass(frozen=True)
class _BalancedFold:
    prepared: PreparedFold
    balancing: _Balancing

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        draws = self.balancing.draws(labels, n_classes).reshape(-1, labels.shape[1])
        each = self.prepared.decide(draws, n_classes, scored=scored)
        return _vote(each, self.balancing.n_draws, n_classes)


@dataclass(frozen=True)
class _FoldOnChances:
    prepared: Any
    balancing: _Balancing

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        chances = self.balancing.chances(labels, n_classes)
        decision: Decision = self.prepared.decide_on(chances, scored=scored)
        return decision


@dataclass(frozen=True)
class BalancedVote(Fitted):
    by_draw: Sequence[Fitted]

    def decide(self, new: Features) -> Decision:
        each = stack_decisions([fitted.decide(new) for fitted in self.by_draw])
        return _vote(each, len(self.by_draw), each.n_classes)


def _vote(each: Decision, n_draws: int, n_classes: int) -> Decision:
    by_draw = (-1, n_draws, each.predicted.shape[1])
    shares, scores = vote_shares(each.predicted.reshape(by_draw), n_classes), None
    if each.scores is not None:
        # Less than one vote's worth of the model's own scores orders cases with equal votes.
        mean = each.scores.reshape(*by_draw, n_classes).mean(axis=1)
        scores = shares + np.tanh(mean) / (4 * n_draws)
    flags = {name: flag.reshape(by_draw)[:, 0] for name, flag in each.flags.items()}
    return replace(each, predicted=shares.argmax(axis=2), scores=scores, flags=flags)


def balanced_chances(labels: Ints, n_classes: int, basis: Floats, cells: Ints) -> Floats:
    """Each case's chance of each label, shape (n_labellings, n_classes, n_cases).

    They start as the true labels. Then each cell gets the overall shares of the classes, which
    takes out sharp edges, and any smooth trend that is left is taken out too.
    """
    from scipy.sparse import csr_array

    chances = indicators(labels, n_classes).astype(np.float64)
    shares, n = chances.mean(axis=2, keepdims=True), len(basis)
    averaging = csr_array((1 / np.bincount(cells)[cells], (np.arange(n), cells)))
    local = (chances.reshape(-1, n) @ averaging)[:, cells].reshape(chances.shape)
    for _ in range(_ROUNDS):
        excess = np.maximum(local / shares, 1e-6)
        kept = chances * (excess.min(axis=1, keepdims=True) / excess)
        chances = kept + shares * (1 - kept.sum(axis=1, keepdims=True))
        local = shares + (chances.reshape(-1, n) @ basis @ basis.T).reshape(chances.shape)
    return chances


def matched_cells(confounds: Floats) -> Ints:
    """Groups of like cases, by halving along the widest of the standardised confounds."""
    smallest = max(_SMALLEST_CELL, np.sqrt(len(confounds)) / 2)
    cells, waiting = np.zeros(len(confounds), dtype=np.intp), [np.arange(len(confounds))]
    while waiting:
        rows = waiting.pop()
        own = confounds[rows]
        middle = np.median(own, axis=0)
        above = np.hstack([own > middle, own >= middle])  # equal values stay together
        sizes = np.minimum(above.sum(axis=0), (~above).sum(axis=0))
        widths = np.where(sizes >= smallest, np.tile(own.std(axis=0).round(9), 2), 0)
        if widths.any():
            upper = above[:, widths.argmax()]
            cells[rows[upper]] = cells.max() + 1
            waiting += [rows[upper], rows[~upper]]
    return cells
