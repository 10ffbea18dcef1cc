"""`prediction_sets`: for each case of a study, a single class or "cannot tell"."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.analyses.run import Run
from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.decisions import Fold, logits_of
from fewcase.core.design import FEWEST_SUBJECTS, Design, Grouping
from fewcase.core.parallel import one_thread
from fewcase.core.progress import track
from fewcase.core.result import NOT_IN_JSON, Finding, Result
from fewcase.core.seeds import Seed, generator
from fewcase.core.views import View
from fewcase.models.blend.model import BlendModel
from fewcase.models.conformal.of_blend import FULL_LIMIT, Split, full_p_values
from fewcase.models.conformal.p_values import Ranking, fewest_to_rule_out, sets_columns
from fewcase.steps.confounds import BalanceLabels, RemoveConfounds, basis_of
from fewcase.steps.encoding import Encode, encoded
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import design_for, start_engine
from fewcase.validation.folds import dealt_folds, holding_out

if TYPE_CHECKING:
    pass

OUTCOMES = ("right", "wrong", "several", "empty")
_FOLDS, _MANY_ROWS = 10, 400


@dataclass(frozen=True, repr=False)
class PredictionSets(Result):
    """Each case's set was made without the labels of its own `unit`."""

    model: str
    exact: bool
    """Whether the coverage is guaranteed, as for the blend. If not, it is approximate."""
    confounds_removed: bool
    alpha: float
    unit: str
    """What the guarantee is for a new one of: a case, subject, block or hold-out group."""
    classes: Sequence[str]
    single: float
    """The share of cases given one class. With `several` and `empty` it adds up to 1."""
    several: float
    empty: float
    right_when_single: float
    """Not the coverage, and not guaranteed. NaN if no answer was single."""
    coverage: Mapping[str, float]
    """How often each class's sets held it, counting each unit once."""
    outcomes: Mapping[str, Mapping[str, int]]
    """For each true class, the number of cases with each of `OUTCOMES`."""
    needed: int
    """The units of a class to rank against before it can be ruled out."""
    too_small: Sequence[str]
    """The classes that had fewer."""
    p_values: Floats = field(metadata=NOT_IN_JSON)
    """Shape (n_cases, n_classes)."""
    labels: Sequence[Any] = field(metadata=NOT_IN_JSON)
    """The classes as the user gave them."""

    @property
    def sets(self) -> Bools:
        return self.p_values > self.alpha

    def to_frame(self) -> pd.DataFrame:
        """One row per case: its answer, the classes that remain possible, and their p-values."""
        return pd.DataFrame(sets_columns(self.p_values, self.classes, self.labels, self.alpha))


def prediction_sets(
    X: Any,
    y: ArrayLike,
    alpha: float = 0.1,
    groups: ArrayLike | None = None,
    rng: Seed = 0,
    *,
    model: Any = "auto",
) -> PredictionSets:
    """Give each case a prediction set that was made without its subject's labels.

    Parameters
    ----------
    X, y, groups, rng, model
        As for `evaluate`. With `model="blend"` these are the sets of `ConformalClassifier`, whose
        coverage is guaranteed. With any other model it is approximate.
    alpha : float
        The share of each class that the sets may miss.

    Returns
    -------
    PredictionSets
        With `.single`, `.coverage`, `.sets` and `.to_frame()`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> fewcase.prediction_sets(*load_wine(return_X_y=True)).single > 0.8
    True
    """
    design, stream = design_for(X, y, groups), generator(rng)
    engine = start_engine(model, X, design, deepcopy(stream), None)
    return run_prediction_sets(engine, design, alpha, stream)


def applies(run: Run) -> bool:
    return True


def analyse(run: Run) -> PredictionSets | Finding:
    try:
        return run_prediction_sets(run.engine, run.design, run.options.alpha, run.rng("sets"))
    except ValueError as error:
        if not run.engine.recipe.model.foreign:
            raise
        return Finding(
            "no-prediction-sets",
            f"There are no prediction sets, since {run.engine.recipe.name} cannot be fitted to "
            f"the smaller training sets that they need: {str(error).strip().splitlines()[0]}",
        )


def run_prediction_sets(
    engine: Engine, design: Design, alpha: float, rng: np.random.Generator
) -> PredictionSets:
    """`prediction_sets`, for a recipe that is already made."""
    needed, recipe, features = fewest_to_rule_out(alpha), engine.recipe, engine.features
    units = _units(design, needed)
    exact = isinstance(recipe.model, BlendModel) and not (
        recipe.without(Encode, RemoveConfounds, BalanceLabels).steps
    )
    if exact:
        # Encoding reads no label and treats all rows alike, which is all that the guarantee needs.
        X, confounds = encoded(features.view), features.confounds
        with one_thread():
            p_values, ranked = _of_blend(X, design.labels, units.ids, alpha, rng, confounds)
    else:
        p_values, ranked = _of_any_recipe(engine, replace(design, hold_out=units), rng)
    sets = p_values > alpha
    covered = sets[np.arange(len(sets)), design.labels]
    counts = _outcome_counts(sets.sum(axis=1), covered, design)
    right, wrong, several, empty = (counts.sum(axis=0) / len(sets)).tolist()
    return PredictionSets(
        model=recipe.summary.name,
        exact=exact,
        confounds_removed=features.confounds is not None,
        alpha=float(alpha),
        unit=units.noun,
        classes=design.names,
        single=right + wrong,
        several=several,
        empty=empty,
        right_when_single=right / (right + wrong) if right + wrong else np.nan,
        coverage=dict(zip(design.names, _coverage(covered, design, units).tolist(), strict=True)),
        outcomes={
            name: dict(zip(OUTCOMES, row, strict=True))
            for name, row in zip(design.names, counts.tolist(), strict=True)
        },
        needed=needed,
        too_small=np.compress(ranked < needed, design.names).tolist(),
        p_values=p_values,
        labels=design.classes,
    )


def _units(design: Design, needed: int) -> Grouping:
    """What is left out whole: the hold-out groups if there are enough to rank, else subjects."""
    finer, enough = _subjects(design), design.per_class(design.hold_out).min() > needed + 1
    return design.hold_out if enough and finer.within(design.hold_out) else finer


def _subjects(design: Design) -> Grouping:
    first = next((level for level in design.related if level.count > 1), design.counted)
    return min(design.counted, first, key=lambda level: level.count)


def _outcome_counts(sizes: Ints, covered: Bools, design: Design) -> Ints:
    """Shape (n_classes, len(OUTCOMES))."""
    kinds = [(sizes == 1) & covered, (sizes == 1) & ~covered, sizes > 1, sizes == 0]
    return np.transpose([np.bincount(design.labels[k], minlength=design.n_classes) for k in kinds])


def _coverage(covered: Bools, design: Design, units: Grouping) -> Floats:
    rows = units.rows_per_class(design.labels, design.n_classes)
    held = units.rows_per_class(design.labels, design.n_classes, covered)
    return np.asarray((held / np.maximum(rows, 1)).sum(axis=0) / design.per_class(units))


def _of_blend(
    X: Floats,
    labels: Ints,
    subjects: Ints,
    alpha: float,
    rng: np.random.Generator,
    confounds: View | None,
) -> tuple[Floats, Ints]:
    """P-values, (n_cases, n_classes), and the subjects of each class that others rank against.

    Confounds leave the scores. Regressing them out of the features instead would leave them in
    skewed features, and put them into discrete ones.

    Subjects are numbered from 0 without gaps.
    """
    sizes = np.bincount(subjects)
    # One subject with most of the rows would need a round for each of them.
    affordable = len(sizes) * sizes.max() <= max(3 * len(X), 6000)
    if len(sizes) <= FULL_LIMIT + 1 and affordable and Grouping.of(subjects).fix(labels):
        return _in_rounds(X, labels, subjects, rng, confounds)
    return _in_folds(X, labels, subjects, alpha, rng, confounds)


def _in_rounds(
    X: Floats, labels: Ints, subjects: Ints, rng: np.random.Generator, confounds: View | None
) -> tuple[Floats, Ints]:
    """Leave one subject out. A round takes one row of each, so its rows share one extended set."""
    n_classes, sizes = int(labels.max()) + 1, np.bincount(subjects)
    queue = np.lexsort([rng.permutation(len(X)), subjects])
    starts = sizes.cumsum() - sizes
    p_values = np.empty((len(X), n_classes))
    for turn in track(range(sizes.max()), "Prediction sets", sizes.max()):
        rows, asked = queue[starts + turn % sizes], np.flatnonzero(sizes > turn)
        cases = X if np.array_equal(rows, np.arange(len(X))) else X[rows]
        basis = None if confounds is None else basis_of(confounds.take(rows))
        p_values[rows[asked]] = full_p_values(cases, labels[rows], asked, n_classes, basis)[0]
    return p_values, np.bincount(labels[queue[starts]])


def _in_folds(
    X: Floats,
    labels: Ints,
    subjects: Ints,
    alpha: float,
    rng: np.random.Generator,
    confounds: View | None,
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
            known, new = (confounds and confounds.take(each) for each in (~out, out))
            split = Split.of(X[~out], own, subjects[~out], fewest_to_rule_out(alpha), seed, known)
            p_values[np.ix_(out, seen)] = split.ranking.p_values(split.model.logits(X[out]), new)
            ranked[fold, seen] = split.sizes
    return p_values, ranked.min(axis=0)


def left_out_logits(engine: Engine, design: Design, rng: np.random.Generator) -> Floats:
    """Each case's, from folds of whole subjects. A saved model's sets rest on these."""
    folds = _stratified_folds(replace(design, hold_out=_subjects(design)), rng)
    logits = np.empty((len(design.labels), design.n_classes))
    for fold, own in zip(folds, _logits(engine, design, folds), strict=True):
        logits[fold.test] = own
    return logits


def _of_any_recipe(engine: Engine, design: Design, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Each fold's cases get the sets that `fit` and `predict` would give from the other folds.

    The left-out scores of fold j for fold i, and of i for j, come from one fit without both.
    """
    if design.hold_out.count < FEWEST_SUBJECTS:  # two folds must leave something to train on
        design = replace(design, hold_out=design.counted)
    folds, labels, ids = _stratified_folds(design, rng), design.labels, design.hold_out.ids
    pairs = list(combinations(range(len(folds)), 2))
    inner = holding_out(design, (ids[np.r_[folds[i].test, folds[j].test]] for i, j in pairs))
    found = _logits(engine, design, [*folds, *inner])
    # For each fold: the left-out logits of its training cases, and those of its own cases.
    logits = np.empty((len(folds), len(labels), design.n_classes))
    for (i, j), fold, own in zip(pairs, inner, found[len(folds) :], strict=True):
        logits[i, fold.test] = logits[j, fold.test] = own
    p_values, ranked = np.empty(logits.shape[1:]), []
    for fold, left_out, own in zip(folds, logits, found, strict=False):
        train, confounds = fold.train, engine.features.confounds
        known, new = (confounds and confounds.take(rows) for rows in (train, fold.test))
        ranking = Ranking.of(left_out[train], labels[train], ids[train], known, rng)
        p_values[fold.test] = ranking.p_values(own, new)
        ranked.append(ranking.sizes)
    return p_values, np.min(ranked, axis=0)


def _stratified_folds(design: Design, rng: np.random.Generator) -> list[Fold]:
    count = _FOLDS if len(design.labels) <= _MANY_ROWS else _FOLDS // 2
    return dealt_folds(design, design.labels, min(count, design.hold_out.count), rng)


def _logits(engine: Engine, design: Design, folds: Sequence[Fold]) -> list[Floats]:
    decisions = engine.decisions(folds, design.labels, "Prediction sets")
    return [logits_of(decision, engine.recipe.probabilistic)[0] for decision in decisions]
