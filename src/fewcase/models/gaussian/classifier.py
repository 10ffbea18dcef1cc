"""The Bayes classifier for Gaussian classes: LDA, QDA and naive Bayes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints, batches
from fewcase.core.citations import SALAZAR
from fewcase.core.decisions import (
    Decision,
    Fold,
    PreparedFold,
    indicators,
    softmax,
    stack_decisions,
)
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.gaussian.densities import (
    Gaussians,
    Regulariser,
    Shrinkage,
    check_shrinkage,
    shrinkage_words,
)
from fewcase.models.gaussian.em import Mixtures
from fewcase.models.gaussian.scores import (
    class_scores,
    diagonal_scores,
    diagonal_terms,
    pooled_scores,
    stacked_classes,
)
from fewcase.models.gaussian.span import Axes, Projected, Span
from fewcase.models.probabilities import checked_priors, weighting
from fewcase.steps.scaling import Scaling

Covariance = Literal["pooled", "class", "diagonal"]
_NAMES = {
    "pooled": "linear discriminant analysis",
    "class": "quadratic discriminant analysis",
    "diagonal": "Gaussian naive Bayes",
}
_BATCH_NUMBERS = 2**18


def posterior(log_densities: Floats, priors: ArrayLike | None, *, scored: bool) -> Decision:
    """Decide from log densities of shape (n_labellings, n_classes, n_test)."""
    joint = log_densities + np.log(checked_priors(priors, log_densities.shape[1]))[:, None]
    # Rounding must not settle a tie, or results would depend on the features' units.
    joint = np.round(joint - joint.max(axis=1, keepdims=True), 10)
    return Decision(joint.argmax(axis=1), softmax(joint, axis=1).mT if scored else None)


@dataclass(frozen=True)
class BayesFold:
    """A prepared fold that takes labellings in batches small enough for the processor's cache."""

    log_densities: Callable[[Bools], Floats]
    """From class membership, shape (n_labellings, n_classes, n_train)."""
    priors: ArrayLike | None
    numbers_per_class: int
    """The size of the largest array needed for one class of one labelling."""

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        step = _BATCH_NUMBERS // (n_classes * max(1, self.numbers_per_class))
        members = (indicators(labels[part], n_classes) for part in batches(len(labels), step))
        return stack_decisions(
            [posterior(self.log_densities(batch), self.priors, scored=scored) for batch in members]
        )


@dataclass(frozen=True)
class Discriminant(Stored):
    """Log densities are z @ linear + z² @ squares + constant, for standardised features z."""

    scaling: Scaling
    linear: Floats
    squares: Floats
    constant: Floats
    priors: Floats

    def decide(self, X: Floats) -> Decision:
        z = self.scaling(X)
        densities = z @ self.linear + z**2 @ self.squares + self.constant
        return posterior(densities.T[None], self.priors, scored=True)


@dataclass(frozen=True)
class ClassDensities(Stored):
    """A Gaussian or a mixture for each class, along the training cases' principal axes."""

    axes: Axes
    by_class: Sequence[Gaussians | Mixtures]
    priors: Floats

    def decide(self, X: Floats) -> Decision:
        new = self.axes.project(X)
        densities = [each.log_density(new.coordinates, new.outside) for each in self.by_class]
        return posterior(np.stack(densities, axis=1), self.priors, scored=True)


def each_class(span: Span, labels: Ints, shrinkage: Shrinkage) -> list[tuple[Floats, Regulariser]]:
    """Each class's cases as a stack of one, and what its covariance is shrunk towards."""
    members = indicators(labels[None], int(labels.max()) + 1)
    pooled = next(stacked_classes(span, members))[2][:1]
    regulariser = Regulariser(shrinkage, pooled, span.n_features)
    return [(span.train[own][None], regulariser) for own in members[0]]


class GaussianClassifier(TwoStepClassifier):
    """Chooses the class with the largest -½ ln|C| - ½ (x - b)ᵀ C⁻¹ (x - b) + ln P.

    Parameters
    ----------
    covariance : {"pooled", "class", "diagonal"}
        One covariance for all classes (LDA), one for each (QDA), or independent features within
        each class (naive Bayes).
    shrinkage : "auto" or float from 0 to 1
        The weight of a simpler covariance: a sphere in standardised features, or for "diagonal"
        the pooled variances. 0 gives the plain estimates of Salazar et al. (2023), eq. 12. "auto"
        estimates the weight, and corrects the bias against classes with few cases.
    priors : array of shape (n_classes,), optional
        Each class's share of the population. By default classes are equally common, however many
        cases each has.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.GaussianClassifier().fit(X[::4], y[::4]).predict(X[[1, 70, 170]])
    array([0, 1, 2])
    """

    citations = (SALAZAR,)

    def __init__(
        self,
        covariance: Covariance = "pooled",
        shrinkage: Shrinkage = "auto",
        priors: ArrayLike | None = None,
    ) -> None:
        self.covariance = covariance
        self.shrinkage = shrinkage
        self.priors = priors

    @property
    def description(self) -> str:
        shrinkage = shrinkage_words(self.shrinkage)
        return f"{_NAMES[self.covariance]} with {shrinkage}, {weighting(self.priors)}"

    @property
    def family(self) -> str | None:
        return self.covariance if self.shrinkage == "auto" else None

    @property
    def batched(self) -> bool:
        """A covariance for each class must be factorised again for every labelling."""
        return self.covariance != "class"

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        self._check_parameters()
        for fold in folds:
            yield self._fold(X[fold.train], X[fold.test])

    def _fold(self, train: Floats, test: Floats) -> BayesFold:
        if self.covariance == "diagonal":
            scaling = Scaling.of(train)
            train, test = (scaling(cases)[:, scaling.gain > 0] for cases in (train, test))
            diagonal = partial(diagonal_scores, train, test, shrinkage=self.shrinkage)
            return BayesFold(diagonal, self.priors, max(*train.shape, len(test)))
        span, rows = Span.of(train), max(len(train), len(test))
        scores = pooled_scores if self.covariance == "pooled" else class_scores
        return BayesFold(
            partial(scores, span, span.project(test), shrinkage=self.shrinkage),
            self.priors,
            rows if self.covariance == "pooled" else rows * len(span.scatter),
        )

    def learn(
        self, X: Floats, labels: Ints, subjects: Ints | None
    ) -> Discriminant | ClassDensities:
        self._check_parameters()
        members = indicators(labels[None], int(labels.max()) + 1)
        priors = checked_priors(self.priors, members.shape[1])
        linear, squares = np.zeros((2, X.shape[1], len(priors)))
        if self.covariance == "diagonal":
            varies = (scaling := Scaling.of(X)).gain > 0
            terms = diagonal_terms(scaling(X)[:, varies], members, self.shrinkage)
            linear[varies], squares[varies] = terms[0][0].T, -terms[1][0].T / 2
            return Discriminant(scaling, linear, squares, -terms[2].ravel() / 2, priors)
        span = Span.of(X)
        if self.covariance == "class":
            classes = each_class(span, labels, self.shrinkage)
            return ClassDensities(span.axes, [Gaussians.of(c, None, r) for c, r in classes], priors)
        # The scores are linear, so those of the origin and the unit vectors give their terms.
        probes = np.eye(len(span.scatter) + 1)[:, 1:]
        at = pooled_scores(span, Projected(probes, probes[:, :0]), members, self.shrinkage)[0].T
        linear = reduce(lambda so_far, factor: factor @ so_far, span.factors[::-1], at[1:] - at[0])
        return Discriminant(span.scaling, linear, squares, at[0], priors)

    def _check_parameters(self) -> None:
        if self.covariance not in get_args(Covariance):
            raise InputError(
                f"There is no covariance {self.covariance!r}. "
                f"Choose from {listed(get_args(Covariance))}."
            )
        check_shrinkage(self.shrinkage)
