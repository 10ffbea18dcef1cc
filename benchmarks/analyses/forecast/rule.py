"""Rebuild the forecasting rule that fewcase ships, from pilots whose true curves are known.

python -m benchmarks.analyses.forecast.rule
"""

import json
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from benchmarks.analyses.forecast.pilots import (
    SETTINGS,
    draw_pilot,
    measurements,
    restored,
    tasks,
    true_curve,
)
from benchmarks.analyses.forecast.tasks import simulated, sparse, varied
from benchmarks.common import cached, destination, run, seeded, sized, tables
from fewcase.analyses.forecast.curves import separation_at
from fewcase.analyses.forecast.rule import MULTIPLES, RULE_FILE, Rule, interpret
from fewcase.analyses.forecast.statistics import pilot_statistics

ROUNDS = sized(4, 1)
_SIMULATED_PER_ROUND = sized(10, 1)
_SPARSE_PER_ROUND = sized(8, 1)
_PLAIN_SETTINGS = sized(
    ("lda", "auto", "blend", "qda", "lda-10", "auto-10", "lda-50", "lda-all"), ["lda"]
)
_PLAIN_PILOTS = 6
_DRAWS = {4: 20, 8: 16, 16: 12, 32: 8, 64: 5, 128: 3, 300: 2, 1000: 1}
_OTHER_MODELS = ("qda", "qda", "naive-bayes", "linear-svm", "tree")

TIMES = np.array([0.3, 1, *MULTIPLES, 10, 30, 100])
"""Multiples of a pilot's size at which its forecast is compared with the truth."""
# The upper edge is set wide, because new tables sometimes gain more than any example did.
_QUANTILES = np.array([0.025, 0.5, 0.985])
_STEPS, _BATCH, _HIDDEN, _DECAY, _NETWORKS = sized(900, 3), 128, 10, 0.2, 3
_BLUR = 0.2


def examples(rounds=ROUNDS, wanted=lambda model: True):
    """Yield (source, model, true curve, pilots), for the models that are `wanted`.

    Each round varies every table once. Then come the tables as they are, from the back-test.
    """
    makers = {table[0]: partial(varied, *table) for table in tables("curves", "wide")}
    makers |= {f"simulated{index}": simulated for index in range(_SIMULATED_PER_ROUND)}
    makers |= {f"sparse{index}": sparse for index in range(_SPARSE_PER_ROUND)}
    for number in range(rounds):
        for name, make in makers.items():
            rng = seeded(f"example-{name}-{number}")
            task = make(rng)
            models = ["auto", "lda", str(rng.choice(_OTHER_MODELS)), *["blend"][number % 2 :]]
            for model in filter(wanted, models):
                measure = partial(_truth_and_pilots, task, model)
                found = cached("forecast", f"example-{name}-{number}-{model}", measure)
                yield task.source, model, *found
    for setting in map(SETTINGS.get, _PLAIN_SETTINGS):
        for task in tasks(setting.kind) if wanted(setting.model) else []:
            truth, _, pilots = measurements(setting, task)
            if pilots:
                yield task.source, setting.model, truth, pilots[:_PLAIN_PILOTS]


def _truth_and_pilots(task, model, rng):
    """Sizes and repeats are as large as the model's speed allows."""
    small, narrow = len(task.y) < 500, task.X.shape[1] < 70
    quick = narrow and model in ("lda", "qda", "naive-bayes")
    rows = 4000 if quick else 2000 if narrow and model != "linear-svm" else 600
    top = min(task.largest(5 if small else 60), int(rows / task.ratio.sum()), sized(1000, 40))
    draws = {min(size, top): count for size, count in _DRAWS.items() if size < 2.5 * top}
    if quick or small:
        draws = {size: 12 + 2 * count for size, count in draws.items()}
    truth = true_curve(task, model, draws, rng, 1000 if quick else 700)

    # A pilot that is much of its table would be closer to the truth than a real one is.
    most = min(task.largest(0) / 3, top / 2)
    limits = [70] * 6 + [400] * 3 if quick else [max(120 / task.ratio.sum(), 20)] * 5 + [100]
    limits = limits[-3:] if small or model == "tree" else limits
    sizes = 4 * (np.clip(limits, 4, max(most, 4)) / 4) ** np.sqrt(rng.random(len(limits)))
    return truth, [draw_pilot(task, model, round(size), rng) for size in sizes[: sized(None, 1)]]


@dataclass(frozen=True)
class Lessons:
    """One row for each pilot."""

    source: np.ndarray
    values: np.ndarray
    separation: np.ndarray
    error: np.ndarray
    chance: np.ndarray
    ratios: np.ndarray
    truth: np.ndarray
    """At `TIMES` the pilot's size; NaN where the table is too small."""

    def __getitem__(self, rows):
        return Lessons(*(getattr(self, field.name)[rows] for field in fields(self)))


def gather(found):
    """The names of the statistics, and the lessons."""
    rows = []
    for source, model, truth, pilots in found:
        sizes = sorted(truth)
        quantiles = ndtri(np.clip([truth[size] for size in sizes], 0.001, 0.9995))
        curve = PchipInterpolator(np.log(sizes), quantiles, extrapolate=False)
        for pilot in pilots:
            *parts, measured = restored(pilot, model)
            stats, anchor = pilot_statistics(*parts, measured), measured[-1].per_class
            counts = np.bincount(pilot["y"])
            later = counts.min() * TIMES
            rows.append((
                source, list(stats.values.values()), stats.separation, stats.error,
                1 / len(counts), later / anchor, ndtr(curve(np.log(later))),
            ))  # fmt: skip
    return list(stats.values), Lessons(*map(np.array, zip(*rows, strict=True)))


def fit_rule(names, lessons, networks=_NETWORKS):
    """The mean of a few networks, written as one."""
    low, high = np.nanquantile(lessons.values, [0.003, 0.997], axis=0)
    blank = Rule(names, low, np.maximum(high, low + 1e-6), None, None)
    rules = [_train(blank, lessons, np.random.default_rng(seed)) for seed in range(networks)]
    direct = sum(rule.output[_HIDDEN:] for rule in rules)
    output = np.vstack([*(rule.output[:_HIDDEN] for rule in rules), direct]) / networks
    return replace(blank, hidden=np.hstack([rule.hidden for rule in rules]), output=output)


def _train(rule, lessons, rng):
    """Adam with weight decay."""
    n_inputs = len(rule.names) + 1
    hidden = rng.normal(size=(n_inputs, _HIDDEN)) * 0.6 / np.sqrt(n_inputs)
    output = np.zeros((_HIDDEN + n_inputs, 16))
    output[-1, [0, 8]] = -2, 2
    rule = replace(rule, hidden=hidden, output=output)
    moments = [np.zeros((2, *weights.shape)) for weights in (hidden, output)]
    for step in range(1, _STEPS + 1):
        batch = lessons[rng.integers(len(lessons.source), size=_BATCH)]
        inputs = rule.inputs(_hide(rule.names, batch.values, rng))
        # All of a task's pilots share the number of features, which must not give the task away.
        inputs[:, rule.names.index("features")] += _BLUR * rng.normal(size=_BATCH)
        units = rule.units(inputs)
        slopes = _slopes((units @ output).reshape(-1, 4, 4), batch).reshape(-1, 16)
        back = slopes @ output[:_HIDDEN].T * (1 - units[:, :_HIDDEN] ** 2)
        rate = 0.02 * min(step / 30, 1 - step / (_STEPS + 1))
        for weights, slope, (mean, square) in zip(
            (hidden, output), (inputs.T @ back, units.T @ slopes), moments, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += max(0.01, 1 / step) * (slope**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-9)
            weights[:-1] *= 1 - rate * _DECAY
    return rule


def _hide(names, values, rng):
    """Sometimes withhold what a model of another kind would not give."""
    values = values.copy()
    unknown = rng.random(len(values)) < 0.2
    for prefix, share, blank in (
        ("model", 1, 0),
        ("score", 0.3, np.nan),
        ("features", 0.1, np.nan),
    ):
        columns = [name.startswith(prefix) for name in names]
        values[np.ix_(unknown & (rng.random(len(values)) < share), columns)] = blank
    return values


def _slopes(outputs, batch, step=1e-4):
    """The loss's gradient. Each curve has its own loss, so all three are nudged at once."""
    nudged = outputs + step * np.eye(5, 4, -1)[:, None, None]
    curves, margins = interpret(nudged, batch.separation, batch.error)
    separations = separation_at(curves[..., None, :], batch.ratios[:, None])
    quantiles = separations[0] + ndtri(batch.chance)[:, None, None]
    accuracies = ndtr(quantiles)
    pulls = _pinball_slope(accuracies, batch.truth[:, None], _QUANTILES[:, None])
    pulls[:, ::2] *= 3  # the band's edges meet few errors, and would otherwise be neglected

    gains = accuracies[:, 1, 2:] - accuracies[:, 1, 1:2]
    true_gains = batch.truth[:, 2:] - batch.truth[:, 1:2]
    gain_pulls = _pinball_slope(gains, true_gains, 0.5)
    pulls[:, 1, 2:] += gain_pulls
    pulls[:, 1, 1] -= gain_pulls.sum(axis=1)
    pulls *= np.exp(-(quantiles**2) / 2) / np.sqrt(2 * np.pi)
    of_curves = np.einsum("pbqt,bqt->bqp", (separations[1:] - separations[0]) / step, pulls)

    offsets = margins[0] * np.array([[-1], [1]])
    ends = gains[:, None, :2] + offsets
    of_margins = 3 * offsets * _pinball_slope(ends, true_gains[:, None, :2], _QUANTILES[::2, None])
    return np.concatenate([of_curves, of_margins.reshape(-1, 1, 4)], axis=1)


def _pinball_slope(forecast, truth, quantile):
    return np.where(np.isnan(truth), 0, (forecast > truth) - quantile)


def save(rule):
    content = {
        name: np.round(value, 4).tolist() for name, value in vars(rule).items() if name != "names"
    }
    lines = (
        f'"{name}": {json.dumps(value)}' for name, value in {"names": rule.names, **content}.items()
    )
    destination(RULE_FILE).write_text("{\n" + ",\n".join(lines).replace("], [", "],\n [") + "\n}\n")


def main():
    names, lessons = gather(examples())
    save(fit_rule(names, lessons))
    print(f"Fitted to {len(lessons.source):,} pilots; wrote {destination(RULE_FILE)}.")


if __name__ == "__main__":
    run(main)
