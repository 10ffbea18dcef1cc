"""New cases that are unlike those a model learned from: a warning for one, a stop for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.views import Features, View
from fewcase.core.wording import listed
from fewcase.steps.scaling import Scaling

_FAR = 2.0  # times the distance within which 95% of the training cases lie
_NEVER_FAR = 5.0  # standard deviations
_CHANCE = 0.001
_RELIES = 0.2
"""The mean change in probability, or share of changed classes, from which a feature matters."""
_FEW, _RELIES_ON_MANY = 5, 0.3
"""A new site shifts many features, each of which matters little, and that is no reason to stop."""
_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True)
class TrainingRange(Stored):
    """Where the training cases of one view lie."""

    scaling: Scaling
    """Its gain is 0 for a text column."""
    bounds: Floats
    """Each feature's lowest and highest value, shape (2, n_features). NaN for a text column."""
    limit: float
    """The sum of squared z-scores beyond which a case is far."""
    n_words: dict[int, int]
    most_gaps: float

    @classmethod
    def of(cls, view: View) -> Self:
        (n, width), distances = view.values.shape, np.zeros(len(view))
        (mean, gain), bounds = np.zeros((2, width)), np.full((2, width), np.nan, view.values.dtype)
        numeric: Ints = np.delete(np.arange(width), list(view.levels))
        for columns in (numeric[part] for part in batches(len(numeric), _VALUES_AT_ONCE // n)):
            values = view.values.take(columns, axis=1)
            bounds[:, columns] = np.fmin.reduce(values), np.fmax.reduce(values)
            known = ~np.isnan(values)
            values = np.where(known, values, np.nansum(values, 0) / np.maximum(known.sum(0), 1))
            scaling = Scaling.of(values)
            mean[columns], gain[columns] = scaling.mean, scaling.gain
            distances += _among_the_others(scaling(values) ** 2).sum(axis=1)
        return cls(
            Scaling(mean, gain),
            bounds,
            float(max(_FAR**2 * np.quantile(distances, 0.95), _NEVER_FAR**2)),
            {j: len(words) for j, words in view.levels.items()},
            float(np.isnan(view.values).mean(axis=1).max()),
        )

    def outside(self, new: View, smallest_class: int) -> tuple[Ints, Ints]:
        """Features whose every new value is out of range: beyond chance; and, if not, far out.

        The new cases might all be of one class, and then m of them all pass its n training cases
        with a probability of 1 / (n + m choose m).
        """
        (low, high), counts = self.bounds, np.count_nonzero(~np.isnan(new.values), axis=0)
        beyond = np.fmin.reduce(np.maximum(low - new.values, new.values - high))
        rarity = np.cumsum(np.log1p(smallest_class / np.arange(1, len(new) + 1)))
        unlikely = np.append(0, rarity)[counts] > np.log(2 * len(low) / _CHANCE)
        far = beyond * self.scaling.gain > 1
        return np.flatnonzero((beyond > 0) & unlikely), np.flatnonzero(far & ~unlikely)

    def warnings(self, new: View) -> list[str]:
        """For each case, why to distrust its prediction, or ""."""
        notes = []
        for case in new.values:
            gaps = np.isnan(case)
            z = np.where(gaps, 0, np.abs(self.scaling(case))).clip(max=1e100)
            unknown = [j for j, count in self.n_words.items() if case[j] >= count]
            if gaps.mean() > self.most_gaps:
                notes.append("more gaps than any training case had")
            elif unknown:
                j = unknown[-1]
                notes.append(f"the word {new.levels[j][int(case[j])]!r} in {new.names[j]} is new")
            elif z @ z > self.limit:
                notes.append(
                    f"far from the training cases, most of all in {_name(new, z.argmax())}"
                )
            else:
                notes.append("")
        return notes


def range_warning(
    ranges: Sequence[TrainingRange | None],
    smallest_class: int,
    new: Features,
    said: Floats,
    probabilities: Callable[[Features], Floats],
    extrapolate: bool,
) -> str:
    """Stop if the answers rest on a feature that is out of range in every case, as in other units.

    Whether they do is seen by giving such features their training means, which suits any model.
    `ranges` are those of the views and then the confounds, and `said` is `probabilities(new)`.
    Returns a warning for all the cases, or "".
    """
    typical = []
    certain, doubtful = [], []
    for own, view in zip(ranges, [*new.views.values(), new.confounds], strict=True):
        if own is not None and view is not None:
            sure, far = own.outside(view, smallest_class)
            certain += [(own, view, j) for j in sure]
            doubtful += [(own, view, j) for j in far]
            if len(both := np.append(sure, far)):
                view = replace(view, values=view.values.copy())
                view.values[:, both] = own.scaling.mean[both]
        typical.append(view)
    if not (found := certain or doubtful):
        return ""
    views = {name: view for name, view in zip(new.views, typical, strict=False) if view}
    without = probabilities(Features(views, typical[-1]))
    moved = np.abs(said - without).max(axis=1).mean()
    switched = np.mean(said.argmax(axis=1) != without.argmax(axis=1))
    relies = moved >= _RELIES_ON_MANY if len(found) > _FEW else max(moved, switched) >= _RELIES
    names = listed((_name(view, j) for _, view, j in found), 3)
    if certain and relies and not extrapolate:
        own, view, j = certain[0]
        given, known = np.nanquantile(view.values[:, j], [0, 1]), own.bounds[:, j]
        raise InputError(
            f"The model relies on {names}, and every new case is outside the training range: "
            f"{_name(view, j)} runs from {given[0]:.4g} to {given[1]:.4g} here, and from "
            f"{known[0]:.4g} to {known[1]:.4g} in training. If the units or the method differ, "
            "convert the values. If they really are so, add --extrapolate."
        )
    return f"outside the training range in {names}" if certain or relies else ""


def _name(view: View, feature: Any) -> str:
    return str(getattr(view.extraction, "place", view.names.__getitem__)(int(feature)))


def _among_the_others(squares: Floats) -> Floats:
    """From squared z-scores among all the cases, to each one's among the others."""
    n = len(squares)
    variance = (n - squares * n / (n - 1)) / (n - 1)
    return np.asarray(squares * (n / (n - 1)) ** 2 / np.where(variance > 1e-9, variance, np.inf))
