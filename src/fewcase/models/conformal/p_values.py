"""Class-conditional conformal p-values: a case's margin, ranked among each class's own cases.

With confounds, each score first loses what they predict of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.steps.confounds import ConfoundBasis

CANNOT_TELL = "cannot tell"
# Kernels may be formed in single precision. Counting near-equals as equal only widens a set.
EQUAL = 1e-6


@dataclass(frozen=True)
class Ranking(Stored):
    """The margins of cases that their model had not seen, against which a new case is ranked."""

    margins: list[Floats]
    """For each class, in order."""
    basis: ConfoundBasis | None = None
    trend: Floats | None = None
    """The regression of the logits on the basis of the confounds."""

    @classmethod
    def of(
        cls,
        logits: Floats,
        labels: Ints,
        subjects: Ints | None,
        confounds: View | None,
        rng: np.random.Generator,
    ) -> Self:
        """From left-out logits. One random row in each class stands for a subject."""
        basis = trend = None
        if confounds is not None:
            basis = ConfoundBasis.of(confounds)
            trend = basis(confounds).T @ logits
        found = cls([], basis, trend).margins_of(logits, confounds)
        order, subjects = rng.permutation(len(labels)), each_row(subjects, len(labels))
        rows = [first_of_each(subjects, order[labels[order] == k]) for k in range(found.shape[1])]
        return cls([np.sort(found[own, k]) for k, own in enumerate(rows)], basis, trend)

    @property
    def sizes(self) -> Ints:
        return np.array([len(margins) for margins in self.margins])

    def margins_of(self, logits: Floats, confounds: View | None) -> Floats:
        if self.basis is None or self.trend is None:
            return margins(logits)
        return margins(logits - self.basis(confounds) @ self.trend)

    def p_values(self, logits: Floats, confounds: View | None) -> Floats:
        """Shape (n_new, n_classes)."""
        pairs = zip(self.margins, self.margins_of(logits, confounds).T + EQUAL, strict=True)
        no_better = np.transpose([np.searchsorted(peers, own, "right") for peers, own in pairs])
        return np.asarray((no_better + 1) / (self.sizes + 1))


def margins(scores: Floats) -> Floats:
    """Each class's score less the best of the others, along the last axis."""
    ordered = np.sort(scores, axis=-1)
    best, second = ordered[..., -1:], ordered[..., -2:-1]
    return scores - np.where(scores == best, second, best)


def each_row(subjects: Ints | None, n_rows: int) -> Ints:
    """Where no subjects are named, each row is its own."""
    return np.arange(n_rows) if subjects is None else subjects


def first_of_each(keys: Ints, rows: Ints) -> Ints:
    """The first of `rows` for each value of `keys[rows]`, in the order of those values."""
    return rows[np.unique(keys[rows], return_index=True)[1]]


def fewest_to_rule_out(alpha: float) -> int:
    """The number of subjects that a class needs before its p-value can fall to `alpha`."""
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.1; got {alpha!r}.")
    return math.ceil(1 / alpha - 1e-9) - 1


def sets_columns(
    p_values: Floats, names: Sequence[str], values: Sequence[Any], alpha: float
) -> dict[str, Any]:
    """Each case's answer, as one of the classes' `values`; what remains possible; the p-values."""
    fewest_to_rule_out(alpha)
    members = [np.flatnonzero(row).tolist() for row in p_values > alpha]
    return {
        "answer": [values[own[0]] if len(own) == 1 else CANNOT_TELL for own in members],
        "possible": ["; ".join(names[k] for k in own) for own in members],
        **{f"p_value_{name}": p_values[:, k] for k, name in enumerate(names)},
    }
