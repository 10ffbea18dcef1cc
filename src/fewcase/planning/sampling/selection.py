"""Keeping the features with the largest F statistics, without drawing those that are noise."""

import numpy as np
from numpy.random import Generator
from scipy.special import betaincinv, expit, logit

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.planning.sampling.draws import chi_square


def selected_means(
    true_means: Floats, n_noise: int, counts: Ints, rng: Generator, runs: int
) -> tuple[Floats, Bools]:
    """Select as many features as are informative, from those and `n_noise` others.

    Returns the estimated class means, shape (runs, n_classes, n_informative), and which of the
    informative features were kept. A feature of noise stands in the place of each that was not.
    """
    n_classes, n_informative = true_means.shape
    shape, dof = (runs, n_informative), int(counts.sum()) - n_classes
    errors = rng.standard_normal((2, n_classes, *shape)) / np.sqrt(counts)[:, None, None]
    means, noise_means = true_means[:, None] + errors[0], errors[1]
    strength = _between(means, counts)[0] / chi_square(rng, dof, rng.standard_normal(shape))

    # The i-th weakest informative feature goes if the i-th strongest feature of noise beats it.
    rivals = np.zeros(shape)
    strongest = _strongest_noise(rng, runs, min(n_informative, n_noise), n_noise, n_classes, dof)
    np.put_along_axis(rivals, strength.argsort(axis=1)[:, :n_noise], strongest, axis=1)
    kept = strength >= rivals

    # A noise feature's total scatter is independent of its F statistic.
    total = chi_square(rng, dof + n_classes - 1, rng.standard_normal(shape))
    between, centre = _between(noise_means, counts)
    stretch = np.sqrt(total * rivals / (1 + rivals) / between)
    chosen = np.where(kept, means, centre + (noise_means - centre) * stretch)
    return np.ascontiguousarray(chosen.swapaxes(0, 1)), kept


def _between(means: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The sum of squares between classes, and the mean of all cases."""
    weights = counts.astype(float)
    centre = np.tensordot(weights / weights.sum(), means, axes=1)
    return np.tensordot(weights, np.square(means - centre), axes=1), centre


def _strongest_noise(
    rng: Generator, runs: int, n_top: int, n_noise: int, n_classes: int, dof: int
) -> Floats:
    """The largest ratios of scatter between to within classes, from the smallest p-values."""
    arrivals = rng.standard_exponential((runs, n_top)).cumsum(axis=1)
    total = arrivals[:, -1:] + rng.standard_gamma(n_noise + 1 - n_top, (runs, 1))
    log_odds = logit(arrivals / total)
    # The inverse beta function is slow, and nearly straight on these scales.
    grid = np.linspace(log_odds.min(), log_odds.max(), 128)
    within = np.clip(betaincinv(dof / 2, (n_classes - 1) / 2, expit(grid)), 1e-300, 1 - 1e-16)
    return np.asarray(np.exp(np.interp(log_odds, grid, -logit(within))))
