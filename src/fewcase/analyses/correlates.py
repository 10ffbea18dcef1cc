"""Which features carry nearly the same information, so that one can stand in for another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.views import View
from fewcase.models.blend.loops import centred_ranks
from fewcase.steps.confounds import Regression
from fewcase.steps.encoding import Encoder, encoded
from fewcase.steps.scaling import Scaling

CLOSE = 0.8
"""The rank correlation, of either sign, from which two features are near-equivalent."""
_MOST_RANKS = 2**15 - 1


@dataclass(frozen=True)
class Ranks:
    """Standardised ranks, less what any confounds predict of them. No label goes into these."""

    values: Floats
    sources: Ints
    """Each column's feature, numbered through the views. A text feature has a column per word."""
    names: Sequence[str]

    @classmethod
    def of(cls, views: Sequence[View], confounds: View | None) -> Self:
        blocks, sources, names = [], [], list[str]()
        for view in views:
            blocks.append(centred_ranks(encoded(view), min(len(view), _MOST_RANKS)))
            sources.append(Encoder.of(view, np.zeros(len(view.names), bool)).sources + len(names))
            names += view.names
        ranks: Floats = np.hstack(blocks, dtype=np.float64)
        if confounds is not None:
            ranks = Regression.of(ranks, confounds).residuals(ranks, confounds)
        return cls(Scaling.of(ranks)(ranks), np.concatenate(sources), names)

    def by_feature(self, by_column: Floats) -> Floats:
        """The largest of each feature's columns, for numbers that are not negative."""
        largest = np.zeros(len(self.names))
        np.maximum.at(largest, self.sources, by_column)
        return largest

    def close_to(self, feature: int) -> dict[int, float]:
        """Its near-equivalents, closest first, each with the size of the correlation.

        A text feature is matched by whatever matches each of its words.
        """
        own = self.values[:, self.sources == feature]
        each = np.abs(own.T @ self.values) / len(own)
        sizes = np.min([self.by_feature(row) for row in each], axis=0).clip(max=1)
        sizes[feature] = 0
        close = np.flatnonzero(sizes >= CLOSE)
        return {int(j): float(sizes[j]) for j in close[np.argsort(-sizes[close], kind="stable")]}
