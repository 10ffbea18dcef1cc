"""Checking that confounds are out of the score, and keeping them out of the p-value."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Fold, indicators
from fewcase.core.design import Design, Grouping
from fewcase.core.views import View
from fewcase.steps.confounds import BalanceLabels, basis_of
from fewcase.validation.engine import Engine
from fewcase.validation.folds import draw_folds
from fewcase.validation.shuffling import Shuffling

TOLERATED = 0.02
"""How far above chance labels that depend on the confounds alone may score after removal."""
_DECOYS = 100
_SLOW_DECOYS = 16
_BAND = 4


@dataclass(frozen=True)
class Decoys:
    """Labellings that depend on the confounds as the true one does, but on no feature."""

    labellings: Ints
    folds: list[Fold]

    @classmethod
    def of(cls, confounds: View, design: Design, rng: np.random.Generator) -> Self:
        units, first = _units(design)
        chances = propensities(confounds, design)[first].cumsum(axis=1)[:, :-1]
        decoys = (rng.random((_DECOYS, len(first), 1)) > chances).sum(axis=2).astype(np.int8)
        folds = draw_folds(design, None, rng, rng.permutation(design.labels), most_repeats=2).folds
        return cls(decoys[:, units], folds)

    def checked(self, engine: Engine) -> tuple[Engine, float]:
        """The engine to use, and what the decoys score when the confounds are regressed out.

        If that is above chance, the features still tell the confounds, or removal has put them
        in. Then the recipe also trains on balanced labels.
        """
        batched = engine.recipe.batched
        decoys = self.labellings if batched else self.labellings[:_SLOW_DECOYS]
        folds = self.folds if batched else self.folds[:5]
        # A decoy that lacks a class has another level of chance.
        whole = np.all(indicators(decoys, engine.n_classes).any(axis=2), axis=1)
        decoys = decoys[whole] if whole.any() else decoys
        score = float(
            replace(engine.stand_in, jobs=1).balanced_accuracies(folds, decoys, None).mean()
        )
        if score > 1 / engine.n_classes + TOLERATED:
            engine = replace(engine, recipe=BalanceLabels.added_to(engine.recipe))
        return engine, score


def propensities(confounds: View, design: Design) -> Floats:
    """Each class's probability given the confounds, by logistic regression."""
    from sklearn.linear_model import LogisticRegression

    rows = design.labels
    basis = basis_of(confounds) * np.sqrt(len(rows))
    terms = np.column_stack([basis, np.zeros(len(rows))])
    # Heavy weights make the penalty light, and a subject's rows share one weight between them.
    weights = np.full(len(rows), 100 * _units(design)[1].size / len(rows))
    fit = LogisticRegression(max_iter=1000).fit(terms, design.labels, weights)
    return np.asarray(fit.predict_proba(terms))


def stratified(design: Design, confounds: View) -> Design:
    """The design in which only cases with nearly the same confounds trade labels."""
    units, first = _units(design)
    values = confounds.values[first]
    graded = [
        j
        for j, column in enumerate(values.T)
        if j not in confounds.levels and len(np.unique(column[~np.isnan(column)])) > 2
    ]
    position = np.nan_to_num(values[:, graded].sum(axis=1))
    if len(graded) > 1:
        # Few cases match on several numbers, and matching on the propensity does as well.
        chances = propensities(confounds, design)[first]
        position = np.linalg.svd(chances - chances.mean(axis=0), full_matrices=False)[0][:, 0]
    shuffling = Shuffling.of(replace(design, strata=None))
    within = shuffling.strata[shuffling.unit_of_row[first]]
    within = np.where(np.bincount(within)[within] >= 4 * _BAND, within, -1)
    exact = np.column_stack([np.delete(values, graded, axis=1), np.isnan(values), within])
    cells = np.unique(np.nan_to_num(exact, nan=-np.inf), axis=0, return_inverse=True)[1].ravel()
    bands = np.zeros(len(first), dtype=np.intp)
    for cell in range(cells.max() + 1):
        bands[cells == cell] = _bands(position[cells == cell])
    ids = pd.factorize((cells * len(first) + bands)[units])[0]
    return replace(design, strata=Grouping("group matched on the confounds", ids))


def _bands(position: Floats) -> Ints:
    """Runs of about `_BAND` neighbours. Equal values stay together."""
    below = np.searchsorted(np.sort(position), position)
    return np.asarray(below * max(1, len(position) // _BAND) // len(position))


def _units(design: Design) -> tuple[Ints, Ints]:
    """Each row's unit, which has one label and is permuted whole; and each unit's first row."""
    units = pd.factorize(Shuffling.of(replace(design, strata=None)).unit_of_row)[0]
    return units, np.unique(units, return_index=True)[1]
