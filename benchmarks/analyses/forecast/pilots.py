"""Pilots and true learning curves, and the settings in which the back-test measures them.

Both are cached, so that trying a rule is quick. Delete benchmarks/cache/forecast after changing a
model or the way that a pilot is measured.
"""

from dataclasses import dataclass
from functools import cache, partial
from math import ceil

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.analyses.forecast.tasks import largest_classes, sparse_family
from benchmarks.common import cached, draw, sized, tables
from fewcase.analyses.forecast.forecasting import assemble
from fewcase.analyses.forecast.learning_curve import Measured, measure_curve
from fewcase.analyses.forecast.statistics import pilot_statistics
from fewcase.core.decisions import Fold
from fewcase.core.design import make_design
from fewcase.validation.evaluation import run_evaluation, start_engine
from fewcase.validation.folds import FOLDS

TREES = sized(10, 1)
_SHARES = np.array([4, 6, 9, 12, 16, 20, 23]) / 25
_FOREIGN = {"forest": RandomForestClassifier(TREES), "tree": DecisionTreeClassifier()}


def engine_for(model, X, y, rng):
    model = _FOREIGN.get(model, model)
    design = make_design(y)
    return start_engine(model, X, design, rng, None), design


def mean_accuracy(engine, y, counts, draws, rng, most_tested=1000):
    """Of models trained on random cases, each tested on the other cases."""
    splits = (draw(y, counts, rng) for _ in range(sized(draws, 1)))
    folds = [Fold(train, rest[:most_tested]) for train, rest in splits]
    return float(engine.balanced_accuracies(folds, y[None], None)[0])


def true_curve(task, model, draws, rng, most_tested=1000):
    """{cases per class: expected balanced accuracy}, from {cases per class: training sets}."""
    engine, _ = engine_for(model, task.X, task.y, rng)
    return {
        size: mean_accuracy(engine, task.y, task.counts(size), count, rng, most_tested)
        for size, count in draws.items()
    }


def draw_pilot(task, model, per_class, rng):
    """Draw a pilot and do all the model fitting that a forecast does."""
    rows, _ = draw(task.y, task.counts(per_class), rng)
    X, y = task.X[rows], task.y[rows]
    engine, design = engine_for(model, X, y, rng)
    evaluation = run_evaluation(engine, design, None, 0, rng)
    return {"X": X, "y": y, "evaluation": evaluation, "curve": measure_curve(engine, design, rng)}


def restored(pilot, model):
    """A measured pilot's engine, design, evaluation and curve."""
    engine, design = engine_for(model, pilot["X"], pilot["y"], np.random.default_rng(0))
    smallest = np.bincount(pilot["y"]).min()
    size = smallest * (1 - 1 / min(smallest, FOLDS))
    last = Measured(size, pilot["evaluation"].balanced_accuracy.value, 0)
    curve = [*(point for point in pilot["curve"] if point.per_class < size), last]
    return engine, design, pilot["evaluation"], curve


def forecast_of(pilot, model, rule):
    """What `forecast` would say of a measured pilot if it shipped with this rule."""
    engine, design, evaluation, curve = restored(pilot, model)
    outputs = rule.apply(pilot_statistics(engine, design, evaluation, curve))
    return assemble(engine, design, evaluation, curve, outputs, None)


def baseline_curve(pilot, model, rng):
    """Seven sizes, each with 20 subsets or enough to test every case four times on average."""
    y = pilot["y"]
    engine, design = engine_for(model, pilot["X"], y, rng)
    per_class, curve = np.bincount(y).min(), []
    for size in np.unique(np.maximum(2, (_SHARES * per_class).round())).astype(int):
        subsets = max(20, ceil(4 * per_class / (per_class - size)))
        accuracy = mean_accuracy(engine, y, [size] * design.n_classes, subsets, rng)
        curve.append(Measured(size, accuracy, subsets))
    return curve


@dataclass(frozen=True)
class Setting:
    model: str
    per_class: int = 25
    pilots: int = 20
    kind: str = "two"
    """The "two" largest classes, "all" of a multi-class table, two of a "wide" one, or "sparse"."""


SETTINGS = {
    "lda": Setting("lda"),
    "auto": Setting("auto", pilots=6),
    "lda-10": Setting("lda", 10, 8),
    "auto-10": Setting("auto", 10, 6),
    "lda-50": Setting("lda", 50, 6),
    "auto-50": Setting("auto", 50, 3),
    "lda-all": Setting("lda", 25, 6, "all"),
    "auto-all": Setting("auto", 25, 3, "all"),
    "lda-wide": Setting("lda", 10, 4, "wide"),
    "auto-wide": Setting("auto", 10, 4, "wide"),
    "auto-sparse": Setting("auto", 25, 4, "sparse"),
    "auto-sparse-10": Setting("auto", 10, 4, "sparse"),
    "blend": Setting("blend", pilots=6),
    "qda": Setting("qda", pilots=8),
    "forest": Setting("forest", pilots=1),
}


@cache
def tasks(kind):
    if kind == "sparse":
        return sparse_family()
    found = tables("wide" if kind == "wide" else "curves")
    if kind == "all":
        return [largest_classes(name, X, y, y.max() + 1) for name, X, y in found if y.max() > 1]
    return [largest_classes(name, X, y, 2) for name, X, y in found]


def measurements(setting, task):
    """The true curve, the sizes to forecast, and the pilots."""
    name = f"{task.source}-{setting.kind}-{setting.model}"
    if setting.kind == "wide":
        sizes = [size for size in (15, 20, 40, 80) if size <= task.largest(4)]
        draws = dict.fromkeys([10, *sizes], 20)
    else:
        sizes, draws = [100, 300], {10: 60, 20: 40, 25: 60, 40: 30, 50: 30, 100: 20, 200: 8, 300: 8}
        if setting.model in ("lda", "qda"):
            draws = dict.fromkeys(draws, 100)
        elif setting.kind == "sparse":
            draws = {10: 30, 20: 20, 25: 20, 40: 8, 50: 8, 100: 4, 300: 2}
        elif setting.kind == "all" or setting.model == "forest":
            draws = {25: 20, 50: 8, 100: 6, 300: 3}
    if not sizes:
        return {}, [], []
    truth = cached("forecast", f"truth-{name}", partial(true_curve, task, setting.model, draws))

    def measure(rng):
        pilot = draw_pilot(task, setting.model, setting.per_class, rng)
        return {**pilot, "baseline": baseline_curve(pilot, setting.model, rng)}

    names = (
        f"pilot-{name}-{setting.per_class}-{number}" for number in range(sized(setting.pilots, 1))
    )
    return truth, sizes, [cached("forecast", name, measure) for name in names]
