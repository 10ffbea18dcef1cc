"""Flagging new cases that are unlike those a model learned from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.steps.scaling import Scaling

_FAR = 2.0  # times the distance within which 95% of the training cases lie
_NEVER_FAR = 5.0  # standard deviations
_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True)
class TrainingRange(Stored):
    """Where the training cases of one view lie."""

    scaling: Scaling
    """Its gain is 0 for a text column."""
    limit: float
    """The sum of squared z-scores beyond which a case is far."""
    n_words: dict[int, int]
    most_gaps: float

    @classmethod
    def of(cls, view: View) -> Self:
        (n, width), distances = view.values.shape, np.zeros(len(view))
        mean, gain = np.zeros((2, width))
        numeric: Ints = np.delete(np.arange(width), list(view.levels))
        for columns in (numeric[part] for part in batches(len(numeric), _VALUES_AT_ONCE // n)):
            values = view.values.take(columns, axis=1)
            known = ~np.isnan(values)
            values = np.where(known, values, np.nansum(values, 0) / np.maximum(known.sum(0), 1))
            scaling = Scaling.of(values)
            mean[columns], gain[columns] = scaling.mean, scaling.gain
            distances += _among_the_others(scaling(values) ** 2).sum(axis=1)
        return cls(
            Scaling(mean, gain),
            float(max(_FAR**2 * np.quantile(distances, 0.95), _NEVER_FAR**2)),
            {j: len(words) for j, words in view.levels.items()},
            float(np.isnan(view.values).mean(axis=1).max()),
        )

    def warnings(self, new: View) -> list[str]:
        """For each case, why to distrust its prediction, or ""."""
        place = getattr(new.extraction, "place", new.names.__getitem__)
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
                    f"far from the training cases, most of all in {place(int(z.argmax()))}"
                )
            else:
                notes.append("")
        return notes


def _among_the_others(squares: Floats) -> Floats:
    """From squared z-scores among all the cases, to each one's among the others."""
    n = len(squares)
    variance = (n - squares * n / (n - 1)) / (n - 1)
    return np.asarray(squares * (n / (n - 1)) ** 2 / np.where(variance > 1e-9, variance, np.inf))
