"""The panel: a linear discriminant on a few features, which are chosen inside each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.decisions import Decision, Fold, indicators, softmax
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions, panel_size
from fewcase.core.recipe import Model
from fewcase.core.views import Features, View
from fewcase.core.wording import counted, listed
from fewcase.models.linear.fitted import FittedPanel
from fewcase.models.linear.loops import clipping_bounds, forward_selection
from fewcase.models.probabilities import calibrated_slope
from fewcase.steps.encoding import column_sources
from fewcase.steps.scaling import Scaling

USUAL_SIZE = 5
LARGEST_AUTO = 10
_CASES_PER_FEATURE = 2
_CLIP = 2.0  # standard deviations
_CLIP_ROUNDS = 6
_RIDGE = 1.0  # over the root of the number of cases
_DOUBT = 8.0  # over the number of cases: the squared correlation that is halved
_LISTED = 32
_MOST_LISTED = 128
_INNER_FOLDS = 5
_AS_GOOD = 0.5  # standard errors
_SUMS_AT_ONCE = 2**18


def largest_size(n_cases: int, n_features: int) -> int:
    return max(min(n_features, n_cases // _CASES_PER_FEATURE), 1)


class PanelModel(Model):
    """The two steps of `PanelClassifier`."""

    takes_chances = True
    traced = 0
    """If this is set, a fold decides with a `Trace` up to this size."""

    def __init__(self, size: int | str = USUAL_SIZE) -> None:
        self.size = size

    @property
    def description(self) -> str:
        size = (
            f"the fewest features, up to {LARGEST_AUTO}, that did as well as any number in an "
            "inner cross-validation (its permutation test had at most two repeats of the folds)"
            if self.size == "auto"
            else f"at most {counted(int(self.size), 'feature')}"
        )
        return (
            f"a regularised linear discriminant on {size}, chosen by forward selection within the "
            "training cases after extreme values were clipped, and calibrated by inner folds that "
            "chose afresh, with the classes weighted equally"
        )

    @property
    def nested(self) -> bool:
        return self.size == "auto"

    def suited_to(self, features: Features, options: FitOptions) -> Model:
        if len(features.views) > 1:
            raise InputError(
                f"A panel is chosen from one set of features, and here are {listed(features.views)}"
                ". Put them in one table (`fewcase features` writes that of EEG), or drop --keep."
            )
        if features.view.kind == "voxels":
            raise InputError(
                "A panel is chosen from a table's columns or from EEG features, not from voxels. "
                "For a few regions of a scan, use --atlas with --top-regions."
            )
        model = self if options.panel is None else PanelModel(options.panel)
        model.check_size(*features.view.values.shape, asked=options.panel is not None)
        return model

    def check_size(self, n_cases: int, n_features: int, *, asked: bool = False) -> None:
        """Unless it was `asked` for, a size up to the usual one shrinks to suit a tiny table."""
        size, most = panel_size(self.size), largest_size(n_cases, n_features)
        if isinstance(size, str) or size <= (most if asked else max(most, USUAL_SIZE)):
            return
        cause = (
            f"is larger than the table, which has {counted(n_features, 'feature')}"
            if size > n_features
            else f"needs at least {_CASES_PER_FEATURE * size:,} cases, and there are {n_cases:,}"
        )
        raise InputError(f"A panel of {size:,} {cause}. Ask for {most:,} or fewer, or for auto.")

    def input_of(self, view: View) -> View:
        return view

    def prepare(
        self, X: Any, folds: Sequence[Fold], subjects: Ints | None
    ) -> Iterator["PanelFold"]:
        view = X if isinstance(X, View) else View(X)
        sources = column_sources(view)
        starts = np.append(np.flatnonzero(np.diff(sources, prepend=-1)), len(sources))
        for fold in folds:
            train = view.values[fold.train].astype(np.float64, copy=False)
            bounds = _bounds(train)
            scaling = Scaling.of(train.clip(*bounds, out=train))
            test = view.values[fold.test].clip(*bounds)
            columns = Standardised(scaling(train).T.copy(), scaling(test).T.copy(), starts)
            own = np.arange(len(train)) if subjects is None else subjects[fold.train]
            features = sources[starts[:-1]]
            yield PanelFold(self.size, self.traced, columns, own, features, bounds, scaling)

    def learn(self, X: Any, labels: Any, subjects: Ints | None) -> FittedPanel:
        if labels.ndim == 1:
            labels = indicators(labels[None], int(labels.max()) + 1)[0].astype(np.float64)
        fold = next(self.prepare(X, [Fold.first(len(X), len(X))], subjects))
        return fold.fitted(labels)


def _bounds(train: Floats) -> Floats:
    """Where to clip each column: shape (2, n_columns). One of two values is left as it is."""
    extremes = np.array([train.min(axis=0), train.max(axis=0)])
    two_values = ((train == extremes[0]) | (train == extremes[1])).all(axis=0)
    # On a scale from 0 to 1 any units can be squared.
    width = extremes[1] - extremes[0]
    scaled = (train - extremes[0]) / np.where(width > 0, width, 1)
    bounds = extremes[0] + width * clipping_bounds(scaled, _CLIP, _CLIP_ROUNDS)
    return np.where(two_values, extremes, bounds)


@dataclass(frozen=True)
class Path:
    """What `forward_selection` fills."""

    chosen: Ints
    logits: Floats
    weights: Floats


@dataclass(frozen=True)
class Standardised:
    """Standardised training and held-out values, with a row for each column."""

    train: Floats
    test: Floats
    starts: Ints
    """Each feature's first column, and then the number of columns."""

    @cached_property
    def _coarse(self) -> Floats:
        """Single precision is enough for drawing up the short list, and twice as fast."""
        return self.train.astype(np.float32)

    def split(self, fold: Fold) -> Self:
        """An inner fold of the training cases."""
        train, test = self.train.take(fold.train, axis=1), self.train.take(fold.test, axis=1)
        mean = (train @ np.full(len(fold.train), 1 / len(fold.train)))[:, None]
        train -= mean
        spread = np.sqrt(np.einsum("ij,ij->i", train, train) / len(fold.train))[:, None]
        gain = 1 / np.where(spread > 1e-9, spread, np.inf)
        train *= gain
        return replace(self, train=train, test=(test - mean) * gain)

    def path(self, chances: Floats, size: int, n_sizes: int = 1) -> Path:
        """Choose `size` features for each labelling, with the logits of the last `n_sizes`."""
        (n_labellings, n_classes, n), n_columns = chances.shape, len(self.train)
        n_listed = max(min(_LISTED * (n_classes - 1), _MOST_LISTED), size)
        n_listed = min(n_listed, len(self.starts) - 1)
        path = Path(
            np.empty((n_labellings, size), dtype=np.intp),
            np.empty((n_labellings, n_sizes, self.test.shape[1], n_classes)),
            np.zeros((n_columns + 1, n_classes)),
        )
        # A class that an inner fold lacks then sits at the mean of all.
        chances = np.ascontiguousarray(np.maximum(chances, 1e-12))
        # Centred columns make two classes' sums mirror each other.
        own = chances[:, :1] if n_classes == 2 else chances
        contrasts = (own / np.sqrt(own.sum(axis=2, keepdims=True))).astype(np.float32)
        for part in batches(n_labellings, max(_SUMS_AT_ONCE // (n_columns * own.shape[1]), 64)):
            sums = contrasts[part].reshape(-1, n) @ self._coarse.T
            path.weights[:] = 0
            forward_selection(
                self.train,
                self.test,
                self.starts,
                chances[part],
                sums.reshape(-1, own.shape[1], n_columns),
                n_listed,
                _RIDGE / n**0.5,
                _DOUBT / n,
                path.chosen[part],
                path.logits[part],
                path.weights,
            )
        return path


@dataclass(frozen=True)
class Trace(Decision):
    """With what the first labelling learned."""

    chosen: Ints = field(kw_only=True)
    """Its features, in the order of choice."""
    by_size: Ints = field(kw_only=True)
    """What it would predict with 1, 2, ... features: shape (n_sizes, n_test)."""


@dataclass(frozen=True)
class PanelFold:
    size: int | str
    traced: int
    columns: Standardised
    subjects: Ints
    features: Ints
    """Which of the user's features each run of columns is."""
    bounds: Floats
    scaling: Scaling

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        return self.decide_on(indicators(labels, n_classes).astype(np.float64), scored=scored)

    def decide_on(self, chances: Floats, *, scored: bool) -> Decision:
        """As `decide`, from each case's chance of each class."""
        sizes, slopes = self._tuned(chances, calibrated=scored)
        n_sizes = int(np.ptp(sizes)) + 1
        path = self.columns.path(chances, int(sizes.max()), n_sizes)
        logits = path.logits[np.arange(len(sizes)), sizes - sizes.min()]
        scores = softmax(slopes[:, None, None] * logits) if scored else None
        if not self.traced:
            return Decision(logits.argmax(axis=2), scores)
        chosen = self.features[path.chosen[0, : sizes[0]]]
        by_size = self.columns.path(chances[:1], self.traced, self.traced).logits[0].argmax(axis=2)
        return Trace(logits.argmax(axis=2), scores, chosen=chosen, by_size=by_size)

    def fitted(self, chances: Floats) -> FittedPanel:
        (size,), (slope,) = self._tuned(chances[None], calibrated=True)
        path, starts = self.columns.path(chances[None], int(size)), self.columns.starts
        columns = np.concatenate([np.arange(starts[f], starts[f + 1]) for f in path.chosen[0]])
        weights = slope * (path.weights - path.weights[:, :1])
        coefficients = weights[columns] * self.scaling.gain[columns, None]
        intercepts = weights[-1] - self.scaling.mean[columns] @ coefficients
        low, high = self.bounds[:, columns]
        return FittedPanel(
            self.features[path.chosen[0]], columns, low, high, coefficients, intercepts
        )

    def _tuned(self, chances: Floats, *, calibrated: bool) -> tuple[Ints, Floats]:
        """Each labelling's size, and the factor that calibrates its logits."""
        (n_labellings, n_classes, n), auto = chances.shape, self.size == "auto"
        size = min(LARGEST_AUTO, n // _CASES_PER_FEATURE) if auto else int(self.size)
        size = max(min(size, len(self.features)), 1)
        sizes, slopes = np.full(n_labellings, size), np.ones(n_labellings)
        if not (auto or calibrated):
            return sizes, slopes
        left_out = np.zeros((n_labellings, size if auto else 1, n, n_classes))
        for fold, columns in self._inner:
            path = columns.path(chances[..., fold.train], size, left_out.shape[1])
            left_out[:, :, fold.test] = path.logits
        independent = len(np.unique(self.subjects)) / n
        if auto:
            sizes = _smallest_as_good(left_out, chances)
        for i in range(n_labellings if calibrated else 0):
            own = left_out[i, sizes[i] - 1 if auto else 0]
            # `calibrated_slope` expects to multiply by about this.
            usual = 2 * n_classes
            labels = chances[i].argmax(axis=0)
            if len(np.unique(labels)) == n_classes:
                slopes[i] = calibrated_slope(own / usual, labels, independent) / usual
        return sizes, slopes

    @cached_property
    def _inner(self) -> list[tuple[Fold, Standardised]]:
        """Folds of whole subjects, dealt out without the labels; of rows, if there is only one."""
        units = np.unique(self.subjects, return_inverse=True)[1]
        units = units if units.any() else np.arange(len(units))
        dealt = np.random.default_rng(0).permutation(units.max() + 1)[units] % _INNER_FOLDS
        folds = [Fold(np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in set(dealt)]
        return [(fold, self.columns.split(fold)) for fold in folds if len(fold.train)]


def _smallest_as_good(left_out: Floats, chances: Floats) -> Ints:
    """The smallest size whose Brier score is as good as the best, by a paired comparison."""
    logits = np.ascontiguousarray(left_out.transpose(3, 0, 1, 2), dtype=np.float32)
    truth = chances.transpose(1, 0, 2)[:, :, None].astype(np.float32)
    losses = ((softmax(logits, axis=0) - truth) ** 2).sum(axis=0)
    weights = (truth / truth.sum(axis=3, keepdims=True)).mean(axis=0)
    best = np.vecdot(losses, weights).argmin(axis=1)
    excess = losses - losses[np.arange(len(best)), best, None]
    mean = np.vecdot(excess, weights)
    error = np.linalg.norm((excess - mean[..., None]) * weights, axis=2)
    return np.asarray((mean <= _AS_GOOD * error).argmax(axis=1) + 1)
