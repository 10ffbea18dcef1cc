"""The panel to publish: its features, how firmly they were chosen, and what its size costs."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewcase.analyses.correlates import Ranks
from fewcase.analyses.run import Candidates, Run
from fewcase.core.arrays import Bools, Ints
from fewcase.core.decisions import Decision, Fold, PreparedFold, decide
from fewcase.core.parallel import one_thread
from fewcase.core.result import Estimate
from fewcase.core.seeds import generator
from fewcase.models.linear.formula import Formula, Term
from fewcase.models.linear.panel import LARGEST_AUTO, PanelModel, Trace, largest_size
from fewcase.validation.comparison import paired_difference
from fewcase.validation.evaluation import evaluation_folds, run_evaluation

_STAND_INS = 5


@dataclass(frozen=True)
class Substitute:
    name: str
    correlation: float
    """The size of its rank correlation with the panel's feature."""
    chosen_in: float


@dataclass(frozen=True)
class PanelFeature:
    name: str
    coefficient: Any
    """Log odds per unit. It is given by word for a text feature, and by class for three or more."""
    chosen_in: float
    """The share of the folds that chose it."""
    stand_ins: Sequence[Substitute]


@dataclass(frozen=True)
class SizeScore:
    size: int
    balanced_accuracy: float


@dataclass(frozen=True)
class Panel:
    """The features and the formula come from all the cases, and the scores from the folds."""

    features: Sequence[PanelFeature]
    stability: float
    """Nogueira's index over the folds: 1 if all chose alike, about 0 if at random."""
    formula: Sequence[Term]
    classes: Sequence[str]
    balanced_accuracy: Estimate
    beat_chance: bool
    all_features: Estimate
    """The balanced accuracy of the default model on the same folds."""
    difference: Estimate
    """The panel's less that."""
    by_size: Sequence[SizeScore]
    sizes_chosen: Mapping[int, float]
    """The share of the folds with a panel of each size."""


def applies(run: Run) -> bool:
    return isinstance(run.engine.recipe.model, PanelModel)


def analyse(run: Run) -> Panel | None:
    design, features, options = run.design, run.engine.features, run.options
    with one_thread():
        formula = Formula.of(run.engine.recipe.fit(features, design.labels), features)
    if formula is None:
        return None
    terms = formula.terms(formula.narrowed(features.view), features.confounds, design.names)
    chosen, by_size = _traced(run, len(formula.panel.features))
    shares, ranks = chosen.mean(axis=0), Ranks.of([features.view], features.confounds)

    def described(j: int) -> PanelFeature:
        others = [(k, r) for k, r in ranks.close_to(j).items() if k not in formula.panel.features]
        stand_ins = [
            Substitute(ranks.names[k], r, float(shares[k])) for k, r in others[:_STAND_INS]
        ]
        name = ranks.names[j]
        return PanelFeature(name, _coefficient(name, terms), float(shares[j]), stand_ins)

    default = replace(options, model="auto", panel=None)
    engine = Candidates.of(run.cases, default, run.seed, options.jobs).engines["auto"]
    own, full = run.alone, run_evaluation(engine, design, options.cv, 0, generator(run.seed))
    sizes, counts = np.unique(chosen.sum(axis=1), return_counts=True)
    return Panel(
        features=[described(j) for j in formula.panel.features.tolist()],
        stability=stability(chosen),
        formula=terms,
        classes=design.names,
        balanced_accuracy=own.balanced_accuracy,
        beat_chance=run.beat_chance,
        all_features=full.balanced_accuracy,
        difference=paired_difference(own.predictions, full.predictions, design),
        by_size=by_size,
        sizes_chosen=dict(zip(sizes.tolist(), (counts / len(chosen)).tolist(), strict=True)),
    )


def stability(chosen: Bools) -> float:
    """Nogueira, Sechidis and Brown's index, of shape (n_folds, n_features). NaN with no choice."""
    share = chosen.mean()
    if share == 1 or len(chosen) < 2:
        return np.nan
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def _traced(run: Run, size: int) -> tuple[Bools, list[SizeScore]]:
    """Which features each of the study's folds chose, and the score at every size."""
    design, engine, (n, width) = run.design, run.engine, run.engine.features.view.values.shape
    model: Any = copy(engine.recipe.model)
    model.traced = max(min(max(LARGEST_AUTO, 2 * size), largest_size(n, width)), size)
    engine = replace(engine, recipe=replace(engine.recipe, model=model))
    folds = evaluation_folds(design, run.options.cv, generator(run.seed)).folds
    visit = partial(_unscored, design.labels, design.n_classes)
    chosen, (right, times) = [], np.zeros((2, model.traced, n))
    for fold, trace in zip(folds, engine.visit_folds(visit, folds, "Sizing panels"), strict=True):
        if isinstance(trace, Trace):  # not so where a class has no training case
            chosen.append(np.isin(np.arange(width), trace.chosen))
            right[:, fold.test] += trace.by_size == design.labels[fold.test]
            times[:, fold.test] += 1
    members = np.eye(design.n_classes)[design.labels] * (times[0, :, None] > 0)
    members = members[:, members.any(axis=0)]
    scores = (right / np.maximum(times, 1) @ members / members.sum(axis=0)).mean(axis=1)
    return np.array(chosen), [SizeScore(k, score) for k, score in enumerate(scores.tolist(), 1)]


def _unscored(labels: Ints, n_classes: int, prepared: PreparedFold, fold: Fold) -> Decision:
    return decide(prepared, fold, labels[None], n_classes, scored=False)


def _coefficient(name: str, terms: Sequence[Term]) -> Any:
    by_word = {
        term.word: own if len(own) > 1 else next(iter(own.values()))
        for term in terms
        if term.feature == name and (own := term.coefficients)
    }
    return by_word.get(None, by_word)
