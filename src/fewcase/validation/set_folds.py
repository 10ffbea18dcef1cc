"""Conformal p-values for every case of a study, each from the other subjects' labels alone."""

from dataclasses import replace

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.conformity import FULL_LIMIT, full_p_values, one_class_each, ranking
from fewcase.models.confounds import basis_among
from fewcase.models.features import Features
from fewcase.progress import track


def held_out_p_values(
    X: Floats,
    labels: Ints,
    subjects: Ints,
    alpha: float,
    rng: np.random.Generator,
    confounds: Features | None,
) -> tuple[Floats, Ints]:
    """P-values, (n_cases, n_classes), and the subjects of each class that others rank against.

    Subjects are numbered from 0 without gaps.
    """
    sizes = np.bincount(subjects)
    # One subject with most of the rows would need a round for each of them.
    affordable = len(sizes) * sizes.max() <= max(3 * len(X), 6000)
    if len(sizes) <= FULL_LIMIT + 1 and affordable and one_class_each(labels, subjects):
        return _in_rounds(X, labels, subjects, rng, confounds)
    return _in_folds(X, labels, subjects, alpha, rng, confounds)


def _in_rounds(
    X: Floats, labels: Ints, subjects: Ints, rng: np.random.Generator, confounds: Features | None
) -> tuple[Floats, Ints]:
    """Leave one subject out. A round takes one row of each, so its rows share one extended set."""
    n_classes, sizes = int(labels.max()) + 1, np.bincount(subjects)
    queue = np.lexsort([rng.permutation(len(X)), subjects])
    starts = sizes.cumsum() - sizes
    p_values = np.empty((len(X), n_classes))
    for turn in track(range(sizes.max()), "Prediction sets", sizes.max()):
        rows, asked = queue[starts + turn % sizes], np.flatnonzero(sizes > turn)
        cases = X if np.array_equal(rows, np.arange(len(X))) else X[rows]
        basis = None if confounds is None else basis_among(confounds, rows)
        p_values[rows[asked]] = full_p_values(cases, labels[rows], asked, n_classes, basis)[0]
    return p_values, np.bincount(labels[queue[starts]])


def _in_folds(
    X: Floats,
    labels: Ints,
    subjects: Ints,
    alpha: float,
    rng: np.random.Generator,
    confounds: Features | None,
) -> tuple[Floats, Ints]:
    """Split conformal prediction in folds drawn without the labels; small data get more folds."""
    n_classes, n_subjects = int(labels.max()) + 1, int(subjects.max()) + 1
    n_folds = min(n_subjects, int(np.clip(min(4000 // len(X), 400 // n_subjects), 5, 20)))
    folds = rng.permutation(n_subjects)[subjects] % n_folds
    # A class that a fold has never seen cannot be ruled out.
    p_values, ranked = np.ones((len(X), n_classes)), np.zeros((n_folds, n_classes), dtype=int)
    for fold, seed in track(enumerate(rng.spawn(n_folds)), "Prediction sets", n_folds):
        out = folds == fold
        seen, own = np.unique(labels[~out], return_inverse=True)
        if len(seen) > 1:
            order = np.argsort(out, kind="stable")
            in_order = confounds and replace(confounds, values=confounds.values[order])
            rank = ranking(X[~out], own, subjects[~out], alpha, seed, 0, in_order)
            p_values[np.ix_(out, seen)], ranked[fold, seen] = rank(X[out])[0], rank.sizes
    return p_values, ranked.min(axis=0)
