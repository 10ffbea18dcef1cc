"""Back-test of the forecast on real tables, against four baselines.

    python -m benchmarks.analyses.forecast.backtest [--settings lda,auto]

Pilots are drawn from a table, and each method forecasts the mean accuracy that larger samples of
that table give. The rule that scores a table is refitted without it. "Held at chance" is the error
if a score near chance were taken for chance, as it is in a study of subjects or sites.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from benchmarks.analyses.forecast.pilots import SETTINGS, forecast_of, measurements, tasks
from benchmarks.analyses.forecast.rule import examples, fit_rule, gather
from benchmarks.common import run, sized
from fewcase.analyses.forecast.answers import UNLIKELY
from fewcase.analyses.forecast.curves import earned_credit
from fewcase.analyses.forecast.learning_curve import scaled_proxy
from fewcase.analyses.forecast.result import HORIZON

_GOALS = np.arange(0.55, 0.96, 0.05)
_LEFT_OUT_GROUPS = sized(6, 2)
_EVERY_SETTING = sized(",".join(SETTINGS), "lda,lda-all,auto-wide,auto-sparse,forest")


def last_value(curve, n_features, sizes):
    return np.full(len(sizes), curve[-1].balanced_accuracy)


def inverse(curve, n_features, sizes):
    return _fit_power(curve, sizes, [1.0])


def power_law(curve, n_features, sizes):
    return _fit_power(curve, sizes, np.linspace(0.05, 2, 40))


def proxy(curve, n_features, sizes):
    """Where the pilot is too small for the proxy to be defined, the last value stands in."""
    accuracies = scaled_proxy(curve, n_features, sizes)
    return last_value(curve, n_features, sizes) if accuracies is None else accuracies


def _fit_power(curve, sizes, exponents):
    """Error = a + b N^-c by least squares with weights N, for 0 ≤ a ≤ 1 and b ≥ 0."""
    n = np.array([point.per_class for point in curve], dtype=float)
    errors = np.array([1 - point.balanced_accuracy for point in curve])
    root = np.sqrt(n)
    fits = {
        c: lsq_linear(
            np.column_stack([root, root * n**-c]), root * errors, (0, [1, np.inf]), "bvls"
        )
        for c in exponents
    }
    c = min(fits, key=lambda exponent: fits[exponent].cost)
    return 1 - fits[c].x[0] - fits[c].x[1] * sizes**-c


BASELINES = {"power law": power_law, "last value": last_value, "a + b/N": inverse, "proxy": proxy}
"""The usual ways to continue a learning curve. Each maps (curve, features, sizes) to accuracies."""


def rules_without(names, lessons):
    """For each table, a rule that has seen nothing made from it."""
    sources = sorted(set(lessons.source) - {"simulated"})
    on_all = fit_rule(names, lessons)  # for the sparse tasks, of which no lesson is made
    rules = defaultdict(lambda: on_all)
    for start in range(_LEFT_OUT_GROUPS):
        group = sources[start::_LEFT_OUT_GROUPS]
        rules |= dict.fromkeys(group, fit_rule(names, lessons[~np.isin(lessons.source, group)]))
    return rules


def forecasts(setting, task, rule):
    """One row for each pilot and size, with every method's forecast and forecast gain."""
    truth, sizes, pilots = measurements(setting, task)
    now = setting.per_class
    for number, pilot in enumerate(pilots):
        result = forecast_of(pilot, setting.model, rule)
        n_features = task.X.shape[1]
        curves = {
            name: method(pilot["baseline"], n_features, np.array([now, *sizes]))
            for name, method in BASELINES.items()
        }
        curves["fewcase"] = [result.at(size).value for size in (now, *sizes)]
        gains_covered = [
            gain.gain.low <= truth[gain.per_class] - truth[now] <= gain.gain.high
            for gain in result.gains
            if gain.per_class in truth
        ]
        held = replace(result.band, credit=earned_credit(result.cross_validated, result.chance))
        never = [goal for goal in _GOALS if result.band.probability(goal, HORIZON) <= UNLIKELY]
        for place, size in enumerate(sizes, 1):
            band, gain = result.at(size), truth[size] - truth[now]
            yield {
                "table": task.source,
                "pilot": number,
                "size": size,
                "covered": band.low <= truth[size] <= band.high,
                "wrongly never": truth[size] >= min(never, default=np.inf),
                "error now": abs(curves["fewcase"][0] - truth[now]),
                "held at chance": abs(held.at(size).value - truth[size]),
                "width": band.high - band.low,
                "gain covered": np.mean(gains_covered) if gains_covered else np.nan,
                **{name: abs(curve[place] - truth[size]) for name, curve in curves.items()},
                **{f"gain {name}": abs(c[place] - c[0] - gain) for name, c in curves.items()},
            }


def summary(frame):
    """Mean absolute errors in points, with the Monte Carlo error of the lead over the best."""
    means = 100 * frame.drop(columns=["table", "pilot", "size"]).mean()
    best = means[list(BASELINES)].idxmin()
    lead = (frame[best] - frame["fewcase"]).groupby([frame["table"], frame["pilot"]]).mean()
    within = lead.groupby("table").var().mean()  # undefined with one pilot per table
    error = 100 * np.sqrt((lead.var() if np.isnan(within) else within) / len(lead))
    return {
        **means[[*BASELINES, "fewcase"]],
        "/ power": means["fewcase"] / means["power law"],
        "/ best": means["fewcase"] / means[best],
        "MC error": error,
        "held at chance": means["held at chance"],
        "gain": means["gain fewcase"],
        "gain a+b/N": means["gain a + b/N"],
        **means[["error now", "covered", "width", "gain covered", "wrongly never"]],
    }


def main(settings=_EVERY_SETTING):
    rows, rules = {}, rules_without(*gather(examples()))
    for name in settings.split(","):
        setting = SETTINGS[name]
        found = (forecasts(setting, task, rules[task.source]) for task in tasks(setting.kind))
        frame = pd.DataFrame([row for table in found for row in table])
        for size, part in [("all", frame)] if setting.kind == "wide" else frame.groupby("size"):
            rows[name, size] = summary(part)
    print(pd.DataFrame(rows).T.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    run(main)
