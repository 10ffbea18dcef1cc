"""Text features and missing values, turned into numbers inside each fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.decisions import Fold, PreparedFold
from fewcase.core.options import FitOptions
from fewcase.core.recipe import Model, Recipe, Transform, transformed_folds
from fewcase.core.stored import Stored
from fewcase.core.views import Features, View


@dataclass(frozen=True)
class Encoder(Stored):
    """Gives complete numbers: first the numeric columns, then each text column's indicators."""

    medians: Floats
    """What fills each numeric column's gaps. NaN if no training case has a value."""
    words: Mapping[int, tuple[Floats, Floats]]
    """For each text column, the codes of the words that occur twice or more, and their shares."""

    @classmethod
    def of(cls, train: View, gappy: Bools | None = None) -> Self:
        """With `gappy`, only those columns need a median."""
        numeric = np.delete(np.arange(train.values.shape[1]), list(train.levels))
        needed = slice(None) if gappy is None else gappy[numeric]
        medians = np.zeros(len(numeric), train.values.dtype)
        medians[needed] = _medians(train.values.T[numeric[needed]])
        return cls(medians, {j: _common_words(train.values[:, j]) for j in sorted(train.levels)})

    def __call__(self, features: Features) -> View:
        view = features.view
        if view.given is None:
            return View(self.encoded(view.values), kind=view.kind, origin=self)
        names = [name for j, name in enumerate(view.names) if j not in self.words]
        return replace(view, names=names, levels={}).with_values(self.encoded(view.values))

    @property
    def sources(self) -> Ints:
        """For each column that it gives, the feature that it came from."""
        numeric = np.delete(np.arange(len(self.medians) + len(self.words)), list(self.words))
        widths = [max(len(words), 1) for words, _ in self.words.values()]
        return np.append(numeric, np.repeat(list(self.words), widths).astype(np.intp))

    def encoded(self, values: Floats) -> Floats:
        numbers = values.take(np.delete(np.arange(values.shape[1]), list(self.words)), axis=1)
        np.copyto(numbers, self.medians, where=np.isnan(numbers))
        numbers[:, np.isnan(self.medians)] = 0
        words = [_indicators(values[:, [j]], *common) for j, common in self.words.items()]
        return np.hstack([numbers, *words]) if words else numbers


@dataclass(frozen=True)
class Encode(Transform):
    """A gap becomes the training median, and a word an indicator, whose mean fills its gaps."""

    words: bool = False
    gaps: bool = False
    """Whether the cases have any. New cases may have gaps all the same."""
    neutral = True

    @classmethod
    def wanted(cls, model: Model, features: Features, options: FitOptions) -> Self | None:
        views = [view for view in features.views.values() if _is_encoded(view)]
        if features.confounds is None and all(map(model.takes_as_it_is, views)):
            return None
        words = any(view.levels and view.given is None for view in views)
        return cls(words, any(view.has_gaps for view in views))

    def applies_to(self, features: Features) -> bool:
        return any(map(_is_encoded, features.views.values()))

    @property
    def sentence(self) -> str:
        done = {
            "words were turned into indicators": self.words,
            "gaps were filled with the training cases' medians": self.gaps,
        }
        clauses = " and ".join(clause for clause, so in done.items() if so)
        return clauses and f"In each training fold, {clauses}."

    def learn(self, train: Features) -> Encoder:
        return Encoder.of(train.view)

    def prepare(
        self, rest: Recipe, features: Features, folds: Sequence[Fold]
    ) -> Iterator[PreparedFold]:
        view = features.view
        if not view.levels and not view.has_gaps:  # so that the folds can share work
            return rest.prepare(features, folds)
        gappy = np.isnan(view.values).any(axis=0)
        return transformed_folds(lambda train: Encoder.of(train.view, gappy), rest, features, folds)


def encoded(view: View) -> Floats:
    """Complete numbers, by rules that treat all the cases alike."""
    if not view.levels and not view.has_gaps:
        return np.asarray(view.values)
    return Encoder.of(view, np.isnan(view.values).any(axis=0)).encoded(view.values)


def column_sources(view: View) -> Ints:
    """For each column of a view that may have been encoded, the feature that it came from."""
    is_encoded = isinstance(view.origin, Encoder)
    return view.origin.sources if is_encoded else np.arange(view.values.shape[1])


def _is_encoded(view: View) -> bool:
    return view.is_table and view.kind != "voxels"  # voxels with a gap are left out of the mask


def _medians(features: Floats) -> Floats:
    """Of each row, which is sorted in place. `np.nanmedian` takes ten times as long."""
    features.sort(axis=1)
    known, each = np.count_nonzero(features == features, axis=1), np.arange(len(features))
    return np.asarray((features[each, (known - 1) // 2] + features[each, known // 2]) / 2)


def _common_words(codes: Floats) -> tuple[Floats, Floats]:
    known = codes[~np.isnan(codes)]
    words, first, counts = np.unique(known, return_index=True, return_counts=True)
    kept = [i for i in np.argsort(first) if counts[i] > 1]
    return words[kept], counts[kept] / max(len(known), 1)


def _indicators(codes: Floats, words: Floats, shares: Floats) -> Floats:
    if not len(words):
        return np.zeros(codes.shape)
    return np.where(np.isnan(codes), shares, codes == words)
