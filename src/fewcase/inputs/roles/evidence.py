"""Tests of whether rows that share a value have more in common than chance would give them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtrc, fdtrc

from fewcase.core.arrays import Floats, Ints

_STANDARD_ERRORS = 2.5
_ONE_CLASS = 0.95


class Excess(NamedTuple):
    share: float = 0.0
    """From 0 for what chance gives, to 1 for rows that are the same."""
    p: float = 1.0

    def beyond(self, share: float, p: float) -> bool:
        return self.share >= share and self.p < p


def likeness(features: Floats, groups: Ints, labels: Ints, order: Floats | None = None) -> Excess:
    """The features' intraclass correlation in the groups, beyond what the classes explain.

    Rows of one age are alike too, but so are rows of nearly one age. So if the groups have an
    `order`, only what they have beyond a smooth trend, and beyond their neighbours, counts.
    """
    terms = np.eye(labels.max() + 1)[labels]
    if order is not None:
        ranks = pd.Series(order).rank(pct=True).to_numpy()
        terms = np.hstack([terms, np.vander(ranks - 0.5, 4)])
    both, groups = np.hstack([terms, features]), pd.factorize(groups)[0]
    inside = both - _means(both, groups)[groups]
    (total, used), (within, also_used) = (_residuals(x, terms.shape[1]) for x in (both, inside))
    count = groups.max() + 1
    df_between, df_within = count + also_used - used, len(groups) - count - also_used
    squares, left = np.sum(total**2), np.sum(within**2)
    if min(df_between, df_within) < 1 or squares < 1e-9:
        return Excess()
    ratio = (squares - left) / df_between / max(left / df_within, 1e-12)
    # Features that go together count as fewer (Box's correction).
    products = total.T @ total if total.shape[1] < len(total) else total @ total.T
    worth = squares**2 / np.sum(products**2)
    share = (ratio - 1) / (ratio - 1 + len(groups) / count)
    if order is not None:
        tied, near = (each + 1e-12 for each in _tied_and_near(total, order))
        error = np.hypot(
            *(x.std() / x.mean() / np.sqrt(n) for x, n in ((tied, len(tied)), (near, count)))
        )
        closer = np.log(near.mean() / tied.mean()) > _STANDARD_ERRORS * error
        share = min(share, 1 - tied.mean() / near.mean()) if closer else 0
    return Excess(share, fdtrc(df_between * worth, df_within * worth, max(ratio, 0)))


def likeness_by_mix(features: Floats, sites: Ints, labels: Ints) -> Excess:
    """Of sites that lean to the same class, beyond what the class does within a site."""
    classes = np.eye(labels.max() + 1)[labels]
    mix, means = _means(classes, sites), _means(features, sites)
    if association(sites, labels).share > _ONE_CLASS:  # then no site shows what the class does
        return Excess()
    effect = np.linalg.lstsq(classes - mix[sites], features - means[sites], rcond=1e-8)[0]
    leaning = (mix / classes.mean(axis=0)).argmax(axis=1)
    return likeness(means - mix @ effect, leaning, np.zeros_like(leaning))


def _means(values: Floats, groups: Ints) -> Floats:
    return np.asarray(pd.DataFrame(values).groupby(groups).mean())


def _residuals(both: Floats, n_terms: int) -> tuple[Floats, int]:
    """Of the later columns after regression on the first few, and the rank of those."""
    axes, strengths, _ = np.linalg.svd(both[:, :n_terms], full_matrices=False)
    basis, rest = axes[:, strengths > 1e-8], both[:, n_terms:]
    return rest - basis @ (basis.T @ rest), basis.shape[1]


def agreement(groups: Ints, labels: Ints, order: Floats | None = None) -> Excess:
    """How much more often than other rows the rows of a group share a class.

    A good marker also has one class to a value, but so have its neighbouring values. So if the
    groups have an `order`, those other rows are the neighbours along it.
    """
    tied, near = _tied_and_near(
        np.eye(labels.max() + 1)[labels], groups if order is None else order
    )
    usual = float(1 - np.sum((np.bincount(labels) / len(labels)) ** 2))
    if order is not None:  # any marker passes through each class once
        nearby = near.mean() / 2 - labels.max() / (groups.max() + 1)
        if nearby < usual / 2:
            return Excess()
        usual = min(usual, nearby)
    usual, differ = max(usual, 1e-12), np.count_nonzero(tied)
    return Excess(1 - differ / len(tied) / usual, bdtr(differ, len(tied), usual))


def _tied_and_near(values: Floats, order: Floats | Ints) -> tuple[Floats, Floats]:
    """Squared distances between rows of one value; and for each, those to the next values' rows."""
    shuffled = np.random.default_rng(0).permutation(len(order))
    rows = shuffled[np.argsort(order[shuffled], kind="stable")]
    steps, tied = np.sum(np.diff(values[rows], axis=0) ** 2, axis=1), np.diff(order[rows]) == 0
    edges, run = np.pad(steps[~tied], 1, mode="edge"), np.cumsum(~tied)[tied]
    return steps[tied], (edges[run] + edges[run + 1]) / 2


def crossed(groups: Ints, labels: Ints) -> Floats:
    """The count of each class in each group that has any, shape (n_groups, n_classes)."""
    groups, labels = (np.unique(each, return_inverse=True)[1] for each in (groups, labels))
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    return counts


def fewest_per_class(groups: Ints, labels: Ints) -> int:
    """How many groups hold the class that the fewest hold."""
    return int((crossed(groups, labels) > 0).sum(axis=0).min())


def association(groups: Ints, labels: Ints) -> Excess:
    """The balanced accuracy of naming the class from the group alone, and a chi-squared test."""
    counts = crossed(groups, labels)
    if min(counts.shape) < 2:
        return Excess()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(labels)
    statistic = np.sum((counts - expected) ** 2 / expected)
    right = (counts / counts.sum(axis=0)).max(axis=1).sum() / counts.shape[1]
    return Excess(right, chdtrc((len(counts) - 1) * (counts.shape[1] - 1), statistic))
