"""Measuring pilots and true learning curves. Both are cached, so that trying a rule is quick.

Delete benchmarks/cache/forecast after changing a model or the way that a pilot is measured.
"""

import pickle
import zlib
from pathlib import Path

import numpy as np
from common import draw
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from fewcase.analyses.forecast.forecasting import assemble
from fewcase.analyses.forecast.learning_curve import Measured, measure_curve
from fewcase.analyses.forecast.statistics import pilot_statistics
from fewcase.core.decisions import Fold
from fewcase.core.design import make_design
from fewcase.validation.evaluation import run_evaluation, start_engine
from fewcase.validation.folds import FOLDS

CACHE = Path(__file__).parent / "cache" / "forecast"
TREES = 10
_FOREIGN = {"forest": RandomForestClassifier(TREES), "tree": DecisionTreeClassifier()}


def cached(name, compute):
    """`compute(rng)`, seeded by the name and kept on disk."""
    path = CACHE / f"{name}.pickle"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(compute(seeded(name))))
        path.with_suffix(".part").rename(path)
    return pickle.loads(path.read_bytes())


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def engine_for(model, X, y, rng):
    model = _FOREIGN.get(model, model)
    design = make_design(y)
    return start_engine(model, X, design, rng, None), design


def mean_accuracy(engine, y, counts, draws, rng, most_tested=1000):
    """Of models trained on random cases, each tested on the other cases."""
    splits = (draw(y, counts, rng) for _ in range(draws))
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
    return assemble(engine, design, evaluation.balanced_accuracy, curve, outputs, None)
