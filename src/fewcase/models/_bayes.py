"""Bayes' rule for models that give a log density for each class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewcase.arrays import Bools, Floats, Ints, batches
from fewcase.models.calibration import softmax
from fewcase.models.interface import Decision, indicators, stack_decisions
from fewcase.models.priors import checked_priors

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
