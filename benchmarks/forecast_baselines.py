"""The usual ways to continue a learning curve. Each maps (curve, features, sizes) to accuracies."""

from math import ceil

import numpy as np
from forecast_pilots import engine_for, mean_accuracy
from scipy.optimize import lsq_linear

from fewcase.analyses.forecast.learning_curve import Measured, scaled_proxy

_SHARES = np.array([4, 6, 9, 12, 16, 20, 23]) / 25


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
