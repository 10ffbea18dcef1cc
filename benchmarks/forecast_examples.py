"""The examples that the forecasting rule learns from: pilots, each with its task's true curve."""

from functools import partial

import numpy as np
from common import tables
from forecast_pilots import cached, draw_pilot, true_curve
from forecast_settings import SETTINGS, measurements, tasks
from forecast_tasks import simulated, varied

ROUNDS = 4
_SIMULATED_PER_ROUND = 10
_PLAIN_SETTINGS = ("lda", "auto", "qda", "lda-10", "auto-10", "lda-50", "lda-all")
_PLAIN_PILOTS = 6
_DRAWS = {4: 20, 8: 16, 16: 12, 32: 8, 64: 5, 128: 3, 300: 2, 1000: 1}
_OTHER_MODELS = ("qda", "qda", "naive-bayes", "linear-svm", "tree")


def examples(rounds=ROUNDS):
    """Yield (source, model, true curve, pilots).

    Each round varies every table once. Then come the tables as they are, from the back-test.
    """
    real = list(tables("curves", "wide"))
    for number in range(rounds):
        makers = {table[0]: partial(varied, *table) for table in real}
        makers |= {f"simulated{index}": simulated for index in range(_SIMULATED_PER_ROUND)}
        for name, make in makers.items():
            yield from cached(f"example-{name}-{number}", partial(_measure, make))
    for setting in map(SETTINGS.get, _PLAIN_SETTINGS):
        for task in tasks(setting.kind):
            truth, _, pilots = measurements(setting, task)
            if pilots:
                yield task.source, setting.model, truth, pilots[:_PLAIN_PILOTS]


def _measure(make, rng):
    task = make(rng)
    models = ("auto", "lda", str(rng.choice(_OTHER_MODELS)))
    return [(task.source, model, *_truth_and_pilots(task, model, rng)) for model in models]


def _truth_and_pilots(task, model, rng):
    """Sizes and repeats are as large as the model's speed allows."""
    small, narrow = len(task.y) < 500, task.X.shape[1] < 70
    quick = narrow and model in ("lda", "qda", "naive-bayes")
    rows = 4000 if quick else 2000 if narrow and model != "linear-svm" else 600
    top = min(task.largest(5 if small else 60), int(rows / task.ratio.sum()), 1000)
    draws = {min(size, top): count for size, count in _DRAWS.items() if size < 2.5 * top}
    if quick or small:
        draws = {size: 12 + 2 * count for size, count in draws.items()}
    truth = true_curve(task, model, draws, rng, 1000 if quick else 700)

    # A pilot that is much of its table would be closer to the truth than a real one is.
    most = min(task.largest(0) / 3, top / 2)
    limits = [70] * 6 + [400] * 3 if quick else [max(120 / task.ratio.sum(), 20)] * 5 + [100]
    limits = limits[-3:] if small or model == "tree" else limits
    sizes = 4 * (np.clip(limits, 4, max(most, 4)) / 4) ** np.sqrt(rng.random(len(limits)))
    return truth, [draw_pilot(task, model, round(size), rng) for size in sizes]
