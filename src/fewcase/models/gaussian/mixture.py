"""The Bayes classifier for classes that are mixtures of Gaussians."""

from collections.abc import Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_random_state

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.citations import SALAZAR
from fewcase.core.decisions import Fold, PreparedFold, indicators
from fewcase.core.errors import InputError
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.gaussian.classifier import BayesFold, ClassDensities, each_class
from fewcase.models.gaussian.densities import (
    Regulariser,
    Shrinkage,
    check_shrinkage,
    shrinkage_words,
)
from fewcase.models.gaussian.em import N_STARTS, Mixtures, subclass_memberships
from fewcase.models.gaussian.scores import stacked_classes
from fewcase.models.gaussian.span import Projected, Span
from fewcase.models.probabilities import checked_priors, weighting

_MOST_CHOSEN = 5
_CASES_PER_COMPONENT = 3


class MixtureClassifier(TwoStepClassifier):
    """Models each class as Σ πᵢ N(bᵢ, Cᵢ) (Salazar et al., 2023, eq. 34), fitted by EM.

    Parameters
    ----------
    n_components : int or "auto"
        Subclasses in each class. "auto" chooses from 1 to 5 for each class by BIC. A class with
        fewer than three cases for each component gets fewer components.
    shrinkage : "auto" or float from 0 to 1
        As in `GaussianClassifier(covariance="class")`, for each component.
    priors : array of shape (n_classes,), optional
        Each class's share of the population; equal by default.
    random_state : int, RandomState or None
        Seeds the k-means clustering from which EM starts.

    Attributes
    ----------
    n_components_ : array of shape (n_classes,)
        The components that each class was given.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.MixtureClassifier(n_components=2).fit(X, y).n_components_
    array([2, 2, 2])
    """

    batched = False
    citations = (SALAZAR,)

    def __init__(
        self,
        n_components: int | Literal["auto"] = 2,
        shrinkage: Shrinkage = "auto",
        priors: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.priors = priors
        self.random_state = random_state

    @property
    def description(self) -> str:
        count = "chosen by BIC" if self.n_components == "auto" else f"at most {self.n_components}"
        return (
            f"a Gaussian mixture for each class (components: {count}) with "
            f"{shrinkage_words(self.shrinkage)}, {weighting(self.priors)}"
        )

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        subclasses: ArrayLike | None = None,
    ) -> Self:
        """Learn from cases `X` with labels `y`. Known `subclasses` take the place of EM."""
        check_consistent_length(y, subclasses)
        self.subclasses_ = None if subclasses is None else np.ravel(subclasses)
        return super().fit(X, y, groups)

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        starts = self._starts()
        for fold in folds:
            span = Span.of(X[fold.train])
            scores = partial(self._log_densities, span, span.project(X[fold.test]), starts)
            rows = max(len(fold.train), len(fold.test))
            yield BayesFold(scores, self.priors, rows * len(span.scatter))

    def learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> ClassDensities:
        starts, priors = self._starts(), checked_priors(self.priors, int(labels.max()) + 1)
        span, known, mixtures = Span.of(X), getattr(self, "subclasses_", None), []
        for k, (cases, regulariser) in enumerate(each_class(span, labels, self.shrinkage)):
            if known is None:
                memberships = self._memberships(cases, starts, regulariser)
            else:
                names, numbers = np.unique(known[labels == k], return_inverse=True)
                memberships = indicators(numbers[None], len(names)).astype(float)
            mixtures.append(Mixtures.of(cases, memberships, regulariser))
        return ClassDensities(span.axes, mixtures, priors)

    @property
    def n_components_(self) -> Ints:
        return np.array([np.isfinite(each.log_shares).sum() for each in self.state_.by_class])

    def _log_densities(self, span: Span, test: Projected, starts: Floats, members: Bools) -> Floats:
        scores = np.empty((*members.shape[:2], len(test.coordinates)))
        for chosen, cases, pooled in stacked_classes(span, members):
            regulariser = Regulariser(self.shrinkage, pooled, span.n_features)
            mixtures = Mixtures.of(
                cases, self._memberships(cases, starts, regulariser), regulariser
            )
            scores[chosen] = mixtures.log_density(test.coordinates, test.outside)
        return scores

    def _memberships(self, cases: Floats, starts: Floats, regulariser: Regulariser) -> Floats:
        n_stacked, n_cases, _ = cases.shape
        most = min(starts.shape[1], max(1, n_cases // _CASES_PER_COMPONENT))
        if self.n_components != "auto":
            return subclass_memberships(cases, starts[:, :most], regulariser)[0]
        n_features = regulariser.n_features
        penalty = (n_features + 1) * (n_features + 2) / 4 * np.log(n_cases) / n_cases
        # With no more cases than features, any component fits its own cases perfectly.
        most = min(most, max(1, n_cases // (n_features + 2)))
        chosen, best = np.zeros((n_stacked, most, n_cases)), np.full(n_stacked, -np.inf)
        for count in range(1, most + 1):
            memberships, likelihood = subclass_memberships(cases, starts[:, :count], regulariser)
            sound = (memberships.sum(axis=2).min(axis=1) > n_features + 1) | (count == 1)
            better = sound & (likelihood - count * penalty > best)
            chosen[better, :count] = memberships[better]
            best[better] = likelihood[better] - count * penalty
        return chosen

    def _starts(self) -> Floats:
        """Check the parameters, and draw the random numbers that every class's k-means uses."""
        check_shrinkage(self.shrinkage)
        most: Any = _MOST_CHOSEN if self.n_components == "auto" else self.n_components
        if not isinstance(most, Integral) or int(most) < 1:
            raise InputError(f'n_components must be "auto" or 1 or more; got {most!r}.')
        return np.asarray(check_random_state(self.random_state).random((int(most), N_STARTS)).T)
