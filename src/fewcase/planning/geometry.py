"""Where the planner puts the classes when it is told only how well they can be told apart."""

import numpy as np
from scipy.special import ndtri

from fewcase.core.arrays import Floats
from fewcase.planning.sampling.population import Population


def separated_classes(
    accuracy: float, n_classes: int, n_components: int, n_features: int
) -> Population:
    """Unit Gaussians with that best accuracy, on as few axes as their means need.

    The means are equally far apart where there are enough features. Otherwise they are equally
    spaced along a line (one feature), a circle (two) or a closed curve (more).
    """
    count = n_classes * n_components
    size = min(n_features, count - 1)
    means = (np.arange(count) - (count - 1) / 2)[:, None] if size == 1 else _waves(count, size)
    means = means / np.linalg.norm(means[1] - means[0])
    goal = float(ndtri(accuracy))
    if count == 2:
        return Population.spherical(2 * goal * means, 2)

    # On the probit scale accuracy is nearly linear in the distance, so secants converge quickly.
    last, distance = (0.0, float(ndtri(1 / n_classes)) - goal), 2.0
    for _ in range(30):
        population = Population.spherical(distance * means, n_classes)
        miss = float(ndtri(min(population.best_accuracy(0, 2**15)[0], 1 - 1e-12))) - goal
        if abs(miss) < 1e-4:
            break
        step = miss * (distance - last[0]) / (last[1] - miss)
        last, distance = (
            (distance, miss),
            float(np.clip(distance + step, distance / 3, distance * 2)),
        )
    return population


def even_basis(n_features: int, n_signal: int) -> Floats:
    """Orthonormal signal axes, shape (n_features, n_signal), to which all features add equally."""
    if n_signal % 2 == 0 and n_signal < n_features:
        return _waves(n_features, n_signal)
    level = np.full((n_features, 1), n_features**-0.5)
    return np.hstack([level, _waves(n_features, n_signal - 1)])


def _waves(n_points: int, n_waves: int) -> Floats:
    """Orthonormal columns cos θ, sin θ, cos 2θ, ...; with all n_points - 1, rows are a simplex."""
    order = np.arange(n_waves)
    angles = 2 * np.pi * np.arange(n_points)[:, None] / n_points * (order // 2 + 1)
    waves = np.where(order % 2, np.sin(angles), np.cos(angles))
    return np.asarray(waves / np.linalg.norm(waves, axis=0))
