"""Which features the classifier leaned on, measured on held-out cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from fewcase.analyses.correlates import Ranks
from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats, Ints
from fewcase.core.decisions import Fold, decide, logits_of
from fewcase.core.parallel import one_thread
from fewcase.core.progress import track
from fewcase.core.views import Features, View, as_frame
from fewcase.steps.confounds import basis_of
from fewcase.steps.selection import explained_variance
from fewcase.validation.folds import draw_folds
from fewcase.validation.summary import LEVEL

SHORT_LIST = 8
_HELD_OUT = 200  # cases, beyond which more would only cost time
_HELD_OUT_PER_CLASS = 20
_ROUNDING = 1e-4
_LEAST_PROBABILITY = 0.01  # another library's model may say exactly 0


@dataclass(frozen=True)
class Reliance:
    """What was lost when a feature had one typical value in every held-out case."""

    name: str
    together_with: Sequence[str]
    """Its near-equivalents, which were hidden with it. Any of them may be the one that counts."""
    evidence_lost: float
    """As a share of the mean lead of the true class's log probability, or score."""
    accuracy_lost: float
    p_corrected: float


@dataclass(frozen=True)
class Importance:
    features: Sequence[Reliance]
    """Those with a corrected p of at most 0.05, the most important first."""
    skipped: str | None = None
    """Why it was not measured, if it was not."""


def applies(run: Run) -> bool:
    views = run.engine.features.views.values()
    return bool(run.options.permutations) and all(v.is_table and v.kind != "voxels" for v in views)


def analyse(run: Run) -> Importance:
    if not run.beat_chance:
        return Importance([], "the classifier did not clearly beat chance")
    if run.engine.recipe.model.refits_each_case:
        return Importance([], "this model is refitted for each new case, which would be slow")
    with one_thread():
        return Importance(relied_on(run))


def relied_on(run: Run) -> list[Reliance]:
    """The features that the recipe can be shown to lean on, whether or not it beat chance."""
    design, features = run.design, run.engine.features
    ranks = Ranks.of(list(features.views.values()), features.confounds)
    folds = _few_folds(run)
    groups, lists = _short_lists(ranks, folds, design.labels, design.n_classes)
    rows = np.concatenate([fold.test for fold in folds])
    # A group that a fold did not list is not hidden there, and so loses nothing.
    logits, start = np.empty((1 + len(groups), len(rows), design.n_classes)), 0
    for fold, listed in track(zip(folds, lists, strict=True), "Hiding features", len(folds)):
        said = _logits_without(run, fold, [groups[g] for g in listed])
        own, start = logits[:, start : start + len(fold.test)], start + len(fold.test)
        own[:], own[np.add(listed, 1)] = said[0], said[1:]
    labels = design.labels[rows]
    weights = 1 / (np.bincount(labels)[labels] * len(np.unique(labels)))
    logits -= logits.mean(axis=2, keepdims=True)
    changes = logits[0] - logits[1:]
    # Removing confounds from a constant puts them in, and that is no part of the feature.
    confounds = features.confounds
    basis = np.zeros((len(rows), 0)) if confounds is None else basis_of(confounds.take(rows))
    logits[1:] += basis @ (basis.T @ changes)
    accuracies = (logits.argmax(axis=2) == labels) @ weights
    leads = logits[:, np.arange(len(rows)), labels] @ weights
    # For the test, neither a fold with large weights nor a wild value may outvote the others.
    for own in np.split(changes, np.cumsum([len(fold.test) for fold in folds[:-1]], dtype=int), 1):
        own /= np.abs(own).mean(axis=(1, 2), keepdims=True) + _ROUNDING
    changes = np.tanh(changes - basis @ (basis.T @ changes))
    # A list drawn up on most of the cases favours whatever is lucky in the rest too. So the
    # correction is for all the features, and not for those listed.
    corrected = len(ranks.sources) * _p_values(changes, labels, design.counted.ids[rows])
    found = [
        Reliance(
            ranks.names[group[0]],
            [ranks.names[j] for j in group[1:]],
            float(1 - leads[g] / leads[0]),
            float(accuracies[0] - accuracies[g]),
            float(corrected[g - 1]),
        )
        for g, group in enumerate(groups, 1)
        if corrected[g - 1] <= LEVEL and leads[0] > max(leads[g], 0)
    ]
    return sorted(found, key=lambda each: -each.evidence_lost)


def _few_folds(run: Run) -> list[Fold]:
    """One round of folds, or as few of them as hold out enough cases of each class."""
    design, rng = run.design, run.rng("importance")
    wanted = np.full(design.n_classes, max(_HELD_OUT // design.n_classes, _HELD_OUT_PER_CLASS))
    drawn, folds = draw_folds(design, None, rng, most_repeats=1).folds, []
    # Many rows of few subjects are no substitute for the other subjects.
    most = wanted if design.counted is design.rows else -(-wanted // len(drawn))
    for fold in drawn:
        test = rng.permutation(fold.test)
        each = [test[design.labels[test] == k][:n] for k, n in enumerate(np.minimum(most, wanted))]
        wanted = wanted - [len(own) for own in each]
        if len(test := np.concatenate(each)):
            folds.append(Fold(fold.train, test))
    return folds


def _short_lists(
    ranks: Ranks, folds: Sequence[Fold], labels: Ints, n_classes: int
) -> tuple[list[list[int]], list[list[int]]]:
    """Groups of near-equivalent features; and the strongest in each fold's training cases."""
    groups: list[list[int]] = []
    group_of: dict[int, int] = {}
    lists = []
    for fold in folds:
        train = ranks.values[fold.train]
        classes, own = np.unique(labels[fold.train], return_inverse=True)
        strength = explained_variance(train - train.mean(axis=0), own[None], len(classes))[0]
        listed: dict[int, None] = {}
        for j in np.argsort(-ranks.by_feature(strength), kind="stable").tolist():
            if j not in group_of:
                groups.append([j, *(k for k in ranks.close_to(j) if k not in group_of)])
                group_of |= dict.fromkeys(groups[-1], len(groups) - 1)
            listed[group_of[j]] = None
            if len(listed) == SHORT_LIST:
                break
        lists.append(list(listed))
    return groups, lists


def _logits_without(run: Run, fold: Fold, groups: Sequence[Sequence[int]]) -> Floats:
    """Of the held-out cases as they are, then with each group hidden: (1 + n_groups, n_test, K)."""
    recipe, features, n_train = run.engine.recipe, run.engine.features, len(fold.train)
    rows = np.concatenate([fold.train, np.tile(fold.test, 1 + len(groups))])
    labels, first, views = run.design.labels[rows], 0, {}
    own = features.take(rows)
    for name, view in own.views.items():
        hidden = {
            j - first: slice(n_train + g * len(fold.test), n_train + (g + 1) * len(fold.test))
            for g, group in enumerate(groups, 1)
            for j in group
            if 0 <= j - first < len(view.names)
        }
        views[name], first = _hidden(view, hidden, labels[:n_train]), first + len(view.names)
    prepared = recipe.prepare_alone(Features(views, own.confounds, own.subjects), n_train)
    whole, n_classes = Fold.first(n_train, len(rows)), run.design.n_classes
    decision = decide(prepared, whole, labels[None].astype(np.int8), n_classes, scored=True)
    logits = logits_of(decision, recipe.probabilistic).reshape(-1, len(fold.test), n_classes)
    if recipe.model.foreign and recipe.probabilistic:
        return np.maximum(logits, np.log(_LEAST_PROBABILITY))
    return logits


def _hidden(view: View, hidden: dict[int, slice], labels: Ints) -> View:
    """In some rows of each column, the median training case's value, with classes counted equally.

    The view's own values are overwritten.
    """
    weights = 1 / np.bincount(labels)[labels]
    frame = None if view.given is None else as_frame(view.given).copy()
    for j, rows in hidden.items():
        column = view.values[: len(labels), j]
        order = np.argsort(column, kind="stable")
        below = np.cumsum(weights[order] * ~np.isnan(column[order]))
        donors = np.arange(len(view))
        donors[rows] = order[np.searchsorted(below, below[-1] / 2)]
        view.values[:, j] = view.values[donors, j]
        if frame is not None:
            place = frame.columns.map(str).get_loc(view.names[j])
            frame.isetitem(place, frame.iloc[donors, place].array)
    if frame is None:
        return view
    return replace(view, given=frame if hasattr(view.given, "columns") else frame.to_numpy())


def _p_values(changes: Floats, labels: Ints, units: Ints) -> Floats:
    """Tests that each group's `changes`, (n_groups, n_cases, K), favour the true class.

    The variance is the larger of the pooled one and the one that is clustered by subject. The
    direction among the classes was learned, so t is judged by Scheffé's bound for any contrast.
    """
    members = np.eye(changes.shape[2])[labels]
    sizes = np.maximum(members.sum(axis=0), 1)
    contrasts = members / sizes - (members / sizes).mean(axis=1, keepdims=True)
    residuals = changes - members @ (members.T @ changes / sizes[:, None])
    units = np.unique(units, return_inverse=True)[1]
    freedom = max(units.max() + 1 - changes.shape[2], 1)
    by_unit = np.einsum("gnk,nk->gn", residuals, contrasts) @ np.eye(units.max() + 1)[units]
    pooled = ((residuals @ contrasts.T) ** 2).sum(axis=(1, 2)) / len(labels)
    variance = np.maximum((by_unit**2).sum(axis=1), pooled) * (units.max() + 1) / freedom
    t = np.einsum("gnk,nk->g", changes, contrasts) / np.sqrt(variance + 1e-18)
    contrasted = changes.shape[2] - 1
    return np.asarray(fdtrc(contrasted, freedom, np.maximum(t, 0) ** 2 / contrasted))
