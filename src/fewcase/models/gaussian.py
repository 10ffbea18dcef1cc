"""The Bayes classifier for Gaussian classes: LDA, QDA and naive Bayes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, get_args

from numpy.typing import ArrayLike

from fewcase.arrays import Floats, Ints
from fewcase.errors import InputError
from fewcase.models._bayes import BayesFold
from fewcase.models._gaussian_scores import class_scores, diagonal_scores, pooled_scores
from fewcase.models._shrinkage import Shrinkage, check_shrinkage
from fewcase.models._span import Span
from fewcase.models.estimator import TwoStepClassifier
from fewcase.models.interface import Fold, PreparedFold
from fewcase.models.priors import checked_priors
from fewcase.models.scaling import Scaling
from fewcase.wording import listed

Covariance = Literal["pooled", "class", "diagonal"]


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
    """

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
    def batched(self) -> bool:  # type: ignore[override]
        """A covariance for each class must be factorised again for every labelling."""
        return self.covariance != "class"

    def prepare(
        self, X: Floats, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator[PreparedFold]:
        """See `fewcase.models.interface.Model`."""
        self._check_parameters()
        for fold in folds:
            yield self._fold(self._summary(X[fold.train]), X[fold.test])

    def _learn(self, X: Floats, labels: Ints, subjects: Ints | None) -> None:
        self._check_parameters()
        checked_priors(self.priors, len(self.classes_))
        self.summary_, self.labels_ = self._summary(X), labels

    def _prepare_new(self, X: Floats) -> PreparedFold:
        return self._fold(self.summary_, X)

    def _summary(self, train: Floats) -> Span | tuple[Scaling, Floats]:
        """All that can be learned without labels."""
        if self.covariance != "diagonal":
            return Span.of(train)
        scaling = Scaling.of(train)
        return scaling, scaling(train)[:, scaling.gain > 0]

    def _fold(self, summary: Span | tuple[Scaling, Floats], X: Floats) -> BayesFold:
        if not isinstance(summary, Span):
            scaling, train = summary
            test = scaling(X)[:, scaling.gain > 0]
            diagonal = partial(diagonal_scores, train, test, shrinkage=self.shrinkage)
            return BayesFold(diagonal, self.priors, max(*train.shape, len(X)))
        scores = pooled_scores if self.covariance == "pooled" else class_scores
        rows = max(len(summary.train), len(X))
        return BayesFold(
            partial(scores, summary, summary.project(X), shrinkage=self.shrinkage),
            self.priors,
            rows if self.covariance == "pooled" else rows * len(summary.scatter),
        )

    def _check_parameters(self) -> None:
        if self.covariance not in get_args(Covariance):
            raise InputError(
                f"There is no covariance {self.covariance!r}. "
                f"Choose from {listed(get_args(Covariance))}."
            )
        check_shrinkage(self.shrinkage)
