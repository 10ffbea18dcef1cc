"""Rebuild the forecasting rule that fewcase ships, from the examples in forecast_examples.py.

python benchmarks/forecast_rule.py
"""

import json
from dataclasses import dataclass, fields, replace

import numpy as np
from forecast_examples import examples
from forecast_pilots import restored
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from fewcase.analyses.forecast.curves import separation_at
from fewcase.analyses.forecast.rule import MULTIPLES, RULE_FILE, Rule, interpret
from fewcase.analyses.forecast.statistics import pilot_statistics

TIMES = np.array([0.3, 1, *MULTIPLES, 10, 30, 100])
"""Multiples of a pilot's size at which its forecast is compared with the truth."""
# The upper edge is set wide, because new tables sometimes gain more than any example did.
_QUANTILES = np.array([0.025, 0.5, 0.985])
_STEPS, _BATCH, _HIDDEN, _DECAY, _NETWORKS = 900, 128, 10, 0.2, 3
_BLUR = 0.2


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
    """The names of the signs, and the lessons."""
    rows = []
    for source, model, truth, pilots in found:
        sizes = sorted(truth)
        quantiles = ndtri(np.clip([truth[size] for size in sizes], 0.001, 0.9995))
        curve = PchipInterpolator(np.log(sizes), quantiles, extrapolate=False)
        for pilot in pilots:
            *parts, measured = restored(pilot, model)
            signs, anchor = pilot_statistics(*parts, measured), measured[-1].per_class
            counts = np.bincount(pilot["y"])
            later = counts.min() * TIMES
            rows.append((
                source, list(signs.values.values()), signs.separation, signs.error,
                1 / len(counts), later / anchor, ndtr(curve(np.log(later))),
            ))  # fmt: skip
    return list(signs.values), Lessons(*map(np.array, zip(*rows, strict=True)))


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
    RULE_FILE.write_text("{\n" + ",\n".join(lines).replace("], [", "],\n [") + "\n}\n")


if __name__ == "__main__":
    names, lessons = gather(examples())
    save(fit_rule(names, lessons))
    print(f"Fitted to {len(lessons.source):,} pilots; wrote {RULE_FILE.name}.")
