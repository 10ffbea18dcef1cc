"""How a classifier's scores are distributed in two classes (section III-C of Górriz et al.)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.result import Result
from fewcase.core.wording import listed

if TYPE_CHECKING:
    pass

_GRID_POINTS = 256


@dataclass(frozen=True)
class RejectRegion:
    """Scores from `low` to `high`, both included, are too risky to decide."""

    low: float
    high: float
    rejected: float
    """The share of the cases inside the region."""
    error: float
    """The share of errors among the others; 0 if there are none."""

    def rejects(self, scores: ArrayLike) -> Bools:
        values = np.asarray(scores)
        return np.asarray((values >= self.low) & (values <= self.high))


@dataclass(frozen=True, repr=False)
class ScoreDistribution(Result):
    """Scores of labelled cases, where a positive score predicts the second of two classes."""

    classes: tuple[Any, ...]
    scores: Floats
    labels: Ints
    """Each case's place in `classes`."""

    def cdf(self, t: ArrayLike, label: Any) -> Floats:
        """The share of the class `label` that scores below `t` (eq. 11)."""
        scores = np.sort(self._of(label))
        return np.asarray(np.searchsorted(scores, np.asarray(t)) / len(scores))

    def error_rate(self, low: ArrayLike, high: ArrayLike, label: Any) -> Floats:
        """The share of all cases that are of class `label` and score in [low, high) (eq. 12).

        It is the error rate of a region in which the other class is predicted.
        """
        share = len(self._of(label)) / len(self.scores)
        return share * (self.cdf(high, label) - self.cdf(low, label))

    def densities(self) -> tuple[Floats, Floats]:
        """A grid of scores, and each class's smoothed histogram on it, shape (2, n_points)."""
        groups = [self._of(label) for label in self.classes]
        # Gaussian kernels of one width for both classes, by Scott's rule.
        width = np.sqrt(np.mean([group.var() for group in groups])) * (len(self.scores) / 2) ** -0.2
        width = max(width, np.ptp(self.scores) / 100) or 1.0
        reach = 3 * width
        grid = np.linspace(self.scores.min() - reach, self.scores.max() + reach, _GRID_POINTS)
        heights = np.array(
            [np.exp(-(((grid - g[:, None]) / width) ** 2) / 2).sum(0) for g in groups]
        )
        return grid, heights / heights.sum(axis=1, keepdims=True) / (grid[1] - grid[0])

    @property
    def divergence(self) -> tuple[float, float]:
        """Kullback-Leibler distances in nats: first class from second, and second from first."""
        grid, densities = self.densities()
        sizes = np.bincount(self.labels)[:, None]
        # One more case, spread evenly, keeps the nearly empty tails from deciding the distance.
        mass = (sizes * densities * (grid[1] - grid[0]) + 1 / len(grid)) / (sizes + 1)
        forward, backward = np.vecdot(mass, np.log(mass / mass[::-1]))
        return float(forward), float(backward)

    def reject_region(self, target_error: float) -> RejectRegion:
        """The narrowest region around 0 that leaves at most `target_error` on each side of it.

        This describes these scores. On training cases it is optimistic about new ones.
        """
        if not 0 <= target_error <= 1:
            raise InputError(f"target_error must be a share from 0 to 1; got {target_error!r}.")
        above = self.scores > 0
        wrong = above != self.labels
        low = _first_risky(-self.scores[~above], wrong[~above], target_error)
        high = _first_risky(self.scores[above], wrong[above], target_error)
        # Where a side needs no rejection its limit lies just across 0, which keeps 0 itself out.
        limits = (np.nextafter(0.0, 1) if low is None else -low, high or 0.0)
        rejected = RejectRegion(*limits, 0.0, 0.0).rejects(self.scores)
        error = wrong[~rejected].sum() / max((~rejected).sum(), 1)
        return RejectRegion(float(limits[0]), limits[1], float(rejected.mean()), float(error))

    def to_frame(self) -> Any:
        """A pandas DataFrame with one row per case."""
        import pandas as pd

        return pd.DataFrame({"label": np.take(self.classes, self.labels), "score": self.scores})

    def _of(self, label: Any) -> Floats:
        if label not in self.classes:
            raise InputError(f"There is no class {label!r}. Choose from {listed(self.classes)}.")
        return np.asarray(self.scores[self.labels == self.classes.index(label)])


def _first_risky(distances: Floats, wrong: Bools, target: float) -> float | None:
    """The largest distance from the boundary that must be rejected, or None."""
    values, place = np.unique(distances, return_inverse=True)
    errors = np.bincount(place, wrong)[::-1].cumsum()[::-1]
    cases = np.bincount(place)[::-1].cumsum()[::-1]
    first_safe = int(np.append(errors <= target * cases + 1e-9, True).argmax())
    return float(values[first_safe - 1]) if first_safe else None
