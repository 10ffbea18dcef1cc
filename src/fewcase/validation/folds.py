"""Dividing the cases into folds that keep groups whole."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import combinations, product
from math import ceil
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np

from fewcase.core.arrays import Bools, Ints
from fewcase.core.decisions import Fold
from fewcase.core.design import Design
from fewcase.core.errors import InputError
from fewcase.core.result import Estimate
from fewcase.core.wording import plural

T = TypeVar("T")

FOLDS = 5
REPEATS = 10
_ENOUGH_PREDICTIONS = 4000  # past this, another repeat moves the result by about a tenth of a point
_ALL_PAIRS_UP_TO = 400


@dataclass(frozen=True)
class Folds:
    folds: list[Fold]
    description: str


def draw_folds(
    design: Design,
    cv: Any,
    rng: np.random.Generator,
    labels: Ints | None = None,
    most_repeats: int = REPEATS,
) -> Folds:
    """Folds for `cv`: None, a number of folds, "loo" or a scikit-learn splitter.

    They are stratified on `labels`, by default the true ones.
    """
    labels = design.labels if labels is None else labels
    noun = design.hold_out.noun
    if isinstance(cv, str) and cv == "loo":
        groups = np.arange(design.hold_out.count)[:, None]
        return Folds(holding_out(design, groups), f"leaving out one {noun} at a time")
    if hasattr(cv, "get_n_splits"):
        return Folds(_from_splitter(design, cv, labels, rng), f"{type(cv).__name__} folds")
    if cv is not None and not (isinstance(cv, Integral) and int(cv) >= 2):
        shown = repr(cv) if isinstance(cv, str | Integral) else f"a {type(cv).__name__}"
        raise InputError(
            f"cv must be 'loo', a number of folds from 2, or a scikit-learn splitter, not {shown}."
        )
    n_folds = min(int(cv or FOLDS), int(design.per_class(design.hold_out).min()))
    repeats = min(most_repeats, ceil(_ENOUGH_PREDICTIONS / design.counted.count))
    if n_folds == design.hold_out.count:
        repeats = 1
    folds = [fold for _ in range(repeats) for fold in dealt_folds(design, labels, n_folds, rng)]
    description = f"{repeats} × {n_folds} stratified folds"
    whole = "" if design.hold_out is design.rows else f" of whole {plural(noun)}"
    return Folds(folds, description + whole)


def dealt_folds(design: Design, labels: Ints, count: int, rng: np.random.Generator) -> list[Fold]:
    """The hold-out groups, shuffled and dealt out class by class."""
    order = rng.permutation(design.hold_out.count)
    order = order[np.argsort(_strata(design, labels)[order], kind="stable")]
    return holding_out(design, [order[start::count] for start in range(count)])


def leaves_one_out(design: Design, cv: Any, folds: Iterable[Fold]) -> bool:
    """Whether `cv` held out one group at a time, where the default folds would hold out several."""
    if cv is None or design.hold_out.count <= FOLDS:
        return False
    return not any(np.ptp(design.hold_out.ids[fold.test]) for fold in folds)


def widened(result: T, leaves_one_out: bool, on_default_folds: Callable[[], T]) -> T:
    """Under leave-one-out, make every interval in a result include that of the default folds.

    Leave-one-out errors can rise and fall together, so that no count of cases describes their
    spread. The default folds' intervals hold.
    """
    return cast(T, _including(result, on_default_folds())) if leaves_one_out else result


def _including(result: Any, other: Any) -> Any:
    if isinstance(result, Estimate):
        return Estimate(result.value, min(result.low, other.low), max(result.high, other.high))
    if is_dataclass(result) and not isinstance(result, type) and other is not None:
        own = {each.name: getattr(result, each.name) for each in fields(result)}
        return replace(result, **_including(own, vars(other)))
    if isinstance(result, dict):
        return {key: _including(v, other[key]) if key in other else v for key, v in result.items()}
    if isinstance(result, list):
        return [_including(*pair) for pair in zip(result, other, strict=True)]
    return result


def trained_share(design: Design, folds: Sequence[Fold]) -> float:
    """The share of the cases that a fold trains on."""
    return float(np.mean([len(fold.train) for fold in folds])) / len(design.labels)


def pair_folds(design: Design, rng: np.random.Generator) -> list[Fold]:
    """Folds that hold out two groups of different classes: all such pairs, or an even sample."""
    holds = design.hold_out.rows_per_class(design.labels, design.n_classes) > 0
    by_appearance = design.labels[np.sort(np.unique(design.labels, return_index=True)[1])]
    members = [np.flatnonzero(holds[:, k]) for k in by_appearance]
    budget = max(_ALL_PAIRS_UP_TO, 2 * len(holds)) // (len(members) * (len(members) - 1) // 2)
    pairs: set[frozenset[int]] = set()
    for first, second in combinations(members, 2):
        chosen: Iterable[tuple[int, int]] = product(first, second)
        if len(first) * len(second) > budget:
            size = max(budget, len(first), len(second))
            chosen = zip(_evenly(first, size, rng), _evenly(second, size, rng), strict=True)
        pairs |= {frozenset(pair) for pair in chosen}
    return holding_out(design, sorted(sorted(pair) for pair in pairs if len(pair) == 2))


def holding_out(design: Design, held: Iterable[Any]) -> list[Fold]:
    """One fold for each list of hold-out groups."""
    # A subject with one label gives it away, so its rows in other sites or batches cannot train.
    tied = [
        (level.ids, level.uniform(design.labels))
        for level in design.related
        if not level.within(design.hold_out)
    ]
    folds = []
    for groups in held:
        test = _rows_of(design.hold_out.ids, groups)
        train = ~test
        for ids, one_label in tied:
            train &= ~(one_label & _rows_of(ids, ids[test]))
        if tied and not train.any():
            raise InputError(
                "No training cases are left: every subject has rows in the held-out group too, "
                "and would give its label away. Leave out --hold-out."
            )
        folds.append(Fold(train.nonzero()[0], test.nonzero()[0]))
    return folds


def _rows_of(ids: Ints, groups: Any) -> Bools:
    chosen = np.zeros(len(ids), dtype=bool)
    chosen[groups] = True
    return chosen[ids]


def _evenly(groups: Ints, size: int, rng: np.random.Generator) -> Ints:
    return np.concatenate([rng.permutation(groups) for _ in range(ceil(size / len(groups)))])[:size]


def _strata(design: Design, labels: Ints) -> Ints:
    """Each group's rarest class, numbered so that the names of the classes do not matter."""
    holds = design.hold_out.rows_per_class(labels, design.n_classes) > 0
    first_seen = np.unique(labels, return_index=True)[1]
    return np.asarray(holds[:, np.lexsort((first_seen, holds.sum(axis=0)))].argmax(axis=1))


def _from_splitter(design: Design, cv: Any, labels: Ints, rng: np.random.Generator) -> list[Fold]:
    splitter = deepcopy(cv)
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = int(rng.integers(2**31))
    ids = design.hold_out.ids
    wants_groups = design.hold_out is not design.rows or "Group" in type(cv).__name__
    try:
        splits = list(splitter.split(labels[:, None], labels, ids if wants_groups else None))
    except ValueError as error:
        raise InputError(f"{type(cv).__name__} cannot split these cases: {error}") from error
    if any(_rows_of(ids, ids[test])[train].any() for train, test in splits):
        raise InputError(
            f"{type(cv).__name__} puts the same {design.hold_out.noun} on both sides of a fold, "
            "which inflates the score. Use StratifiedGroupKFold, or leave cv out."
        )
    allowed = holding_out(design, (ids[test] for _, test in splits))
    return [
        Fold(train[np.isin(train, fold.train)], test)
        for (train, test), fold in zip(splits, allowed, strict=True)
    ]
