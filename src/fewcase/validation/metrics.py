"""Figures for each class, from the confusion matrix; and the AUC, from the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Decision, Fold
from fewcase.core.design import Design, Grouping
from fewcase.core.result import Estimate


@dataclass(frozen=True)
class ClassFigures:
    """One class against the rest. A ratio with nothing to divide by is NaN or infinite."""

    recall: Estimate
    prevalence: float
    """What the predictive values assume."""
    positive_predictive_value: float
    negative_predictive_value: float
    positive_likelihood_ratio: float
    negative_likelihood_ratio: float


def class_figures(
    confusion: Floats, recalls: Sequence[Estimate], prevalence: Floats
) -> list[ClassFigures]:
    joint = prevalence[:, None] * confusion / confusion.sum(axis=1, keepdims=True)
    figures = []
    for k, recall in enumerate(recalls):
        rest = np.arange(len(joint)) != k
        found, missed = joint[k, k], joint[k, rest].sum()
        false_alarms, cleared = joint[rest, k].sum(), joint[np.ix_(rest, rest)].sum()
        odds = prevalence[k] / (1 - prevalence[k])
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = (
                found / (found + false_alarms),
                cleared / (cleared + missed),
                found / false_alarms / odds,
                missed / cleared / odds,
            )
        figures.append(ClassFigures(recall, float(prevalence[k]), *map(float, ratios)))
    return figures


_SIDES: tuple[Literal["left"], Literal["right"]] = ("left", "right")
_SITE_CASES = 10


@dataclass(frozen=True)
class RankedRows:
    """An AUC, and each row's part in it."""

    auc: float
    placements: Floats
    """The share of its pairs that each row won, as in DeLong's variance; NaN if it had none."""
    pairs: Floats
    """NaN for a row that was never held out."""
    folds: Sequence[Fold]
    within_sites: "RankedRows | None" = None
    """The same from pairs inside one site, if sites were held out."""


def pooled_auc(
    design: Design, folds: Sequence[Fold], decisions: Sequence[Decision]
) -> RankedRows | None:
    """The mean over pairs of classes (Hand and Till), or None if two never share a fold.

    Pairs from one subject are left out: they are easier than a pair of new cases.
    """
    rows = np.concatenate([fold.test for fold in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    scores = np.concatenate([d.scores[0] for d in decisions if d.scores is not None])
    labels = design.labels[rows]

    def inside(level: Grouping) -> Floats:
        cells = np.unique(fold_of * level.count + level.ids[rows], return_inverse=True)[1]
        return _ordered_pairs(scores, labels, cells)

    own = inside(design.counted) if design.counted.repeats else 0
    ranking = _ranking(design, folds, rows, _ordered_pairs(scores, labels, fold_of) - own)
    sites = design.hold_out
    coarser = sites is not design.subject and sites.count < design.counted.count
    large = design.counted.within(sites) and np.median(sites.sizes) >= _SITE_CASES
    if ranking and coarser and large:
        return replace(ranking, within_sites=_ranking(design, folds, rows, inside(sites) - own))
    return ranking


def _ranking(
    design: Design, folds: Sequence[Fold], rows: Ints, counts: Floats
) -> RankedRows | None:
    members = np.eye(design.n_classes)[design.labels[rows]]
    ordered, pairs = (members.T @ counts)[:, ~np.eye(design.n_classes, dtype=bool)]
    if not pairs.all():
        return None
    n_rows = len(design.labels)
    won, met = (np.bincount(rows, each, n_rows) for each in (counts * (1 - members)).sum(axis=2))
    placements = won / np.where(met, met, np.nan)
    held_out = np.bincount(rows, minlength=n_rows) > 0
    auc = float((ordered / pairs).mean())
    return RankedRows(auc, placements, np.where(held_out, met, np.nan), folds)


def _ordered_pairs(scores: Floats, labels: Ints, cells: Ints) -> Floats:
    """At [:, i, j], among the cases of class j in the cell of case i: those that it outscores on
    the score of its own class, a tie counting half; and all of them."""
    n_classes = scores.shape[1]
    members = np.eye(n_classes)[labels]
    counts = np.empty((2, *scores.shape))
    for k in range(n_classes):
        # Complex numbers sort by their real part first: by cell, then by score.
        keys = cells.astype(np.complex128)
        keys.imag = scores[:, k]
        order = np.argsort(keys)
        before = np.vstack([np.zeros(n_classes), members[order].cumsum(axis=0)])
        own = labels == k
        below, through = (before[np.searchsorted(keys[order], keys[own], s)] for s in _SIDES)
        start, end = (before[np.searchsorted(cells[order], cells[own], s)] for s in _SIDES)
        counts[:, own] = (below + through) / 2 - start, end - start
    return counts
