"""Taking confounds out of the features, inside each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewcase.arrays import Floats, Ints, batches
from fewcase.models.balancing import BalancedFold, matched_cells
from fewcase.models.encoding import encode
from fewcase.models.features import Features
from fewcase.models.interface import Fold, PreparedFold, Step, prepare_alone
from fewcase.models.scaling import Scaling

_CASES_PER_CURVE_TERM = 12
_CASES_PER_TERM = 8
_MOST_PAIRED = 12
_MOST_TERMS = 4
_BLOCK = 2048


@dataclass(frozen=True)
class ConfoundRemoval(Step):
    """Subtracts from each feature what a regression on the training cases' confounds predicts."""

    confounds: Features
    text_columns: Sequence[int] | None
    """Of the features, if they need encoding first."""
    balance: bool = False
    """Whether also to make the training labels independent of the confounds."""

    @property
    def probabilistic(self) -> bool:
        return self.model.probabilistic and not self.balance

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        for fold in folds:
            n_train, own = len(fold.train), X[fold.rows]
            if self.text_columns is not None:
                own = encode(own, self.text_columns, n_train)
            basis = confound_basis(self.confounds, fold)
            remove(own, basis, n_train)
            prepared = prepare_alone(self.model, own, fold, subjects)
            if self.balance:
                cells = matched_cells(_standardised(self.confounds, fold)[:n_train])
                prepared = BalancedFold(prepared, basis[:n_train], cells, self.batched)
            yield prepared


def confound_basis(confounds: Features, fold: Fold) -> Floats:
    """Functions of the confounds for `fold.rows`, centred and orthonormal on the training cases.

    A word becomes an indicator and a number a line. As far as the cases allow, the lines become
    natural cubic splines, and then the products of pairs are added.
    """
    n_train, plain = len(fold.train), _standardised(confounds, fold)
    numbers = plain[:, : len(confounds.names) - len(confounds.levels)].T
    curved = [column for column in numbers if len(np.unique(column[:n_train])) > 2]
    n_terms = min(_MOST_TERMS, n_train // (_CASES_PER_CURVE_TERM * max(len(curved), 1)))
    terms = np.hstack([plain, *(_bends(column, n_train, n_terms) for column in curved)])
    if len(confounds.names) > 1 and plain.shape[1] <= _MOST_PAIRED:
        first, second = np.triu_indices(plain.shape[1], 1)
        paired = _orthonormal(np.hstack([terms, plain[:, first] * plain[:, second]]), n_train)
        if paired.shape[1] * _CASES_PER_TERM <= n_train:
            return paired
    return _orthonormal(terms, n_train)


def basis_among(confounds: Features, rows: Ints) -> Floats:
    """`confound_basis` for these rows, treating them all alike."""
    return confound_basis(confounds, Fold(rows, rows[:0]))


def _standardised(confounds: Features, fold: Fold) -> Floats:
    """The numbers, then the words' indicators."""
    encoded = encode(confounds.values[fold.rows], sorted(confounds.levels), len(fold.train))
    return Scaling.of(encoded[: len(fold.train)])(encoded)


def _orthonormal(terms: Floats, n_train: int) -> Floats:
    # Made of standardised confounds, so a term that varies this little is rounding error.
    terms = terms - terms[:n_train].mean(axis=0)
    _, strengths, axes = np.linalg.svd(terms[:n_train], full_matrices=False)
    kept = strengths > 1e-7 * np.sqrt(n_train)
    return np.asarray(terms @ axes[kept].T / strengths[kept])


def _bends(x: Floats, n_train: int, n_terms: int) -> Floats:
    """The terms of a natural cubic spline beyond the line. It is straight outside its knots."""
    knots = np.unique(np.quantile(x[:n_train], np.linspace(0.05, 0.95, max(n_terms, 1) + 1)))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.asarray(slopes[:, :-1] - slopes[:, -1:])


def remove(X: Floats, basis: Floats, n_train: int) -> None:
    """In place. Each feature keeps its training mean."""
    rounding = (100 * np.finfo(X.dtype).eps) ** 2 + 1e-18
    basis = basis.astype(X.dtype)
    for columns in batches(X.shape[1], _BLOCK):
        # Measuring from the first case keeps a constant feature exactly constant.
        origin = X[0, columns].copy()
        block = X[:, columns] - origin
        train = block[:n_train]
        before = np.einsum("ij,ij->j", train, train)
        block -= basis @ (basis[:n_train].T @ train)
        # What rounding leaves of a copy of a confound would be scaled up into that confound again.
        left = train - train[0]
        block[:, np.einsum("ij,ij->j", left, left) <= rounding * before] = 0
        X[:, columns] = block + origin
