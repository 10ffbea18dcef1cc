"""Simulated learning curves for classes that a user describes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.progress import track
from fewcase.core.seeds import Seed, generator
from fewcase.planning.classes import GaussianClass, described_population
from fewcase.planning.planned_study import Ratio, check_model, class_ratio, whole
from fewcase.planning.sampling.judging import Judge
from fewcase.planning.sampling.pooled import pooled_rules
from fewcase.planning.sampling.population import Population
from fewcase.planning.sampling.quadratic import FEWEST_FEATURES, QuadraticMean
from fewcase.planning.sampling.training import (
    class_counts,
    fewest_cases,
    gaussian_rules,
    mixture_rules,
)
from fewcase.planning.simulated_curve import SimulatedCurve

_MOST_FEATURES = {"lda": 1000, "naive-bayes": 1000, "qda": 200, "mixture": 200}


def simulate_curve(
    classes: Sequence[GaussianClass | ArrayLike],
    sizes: ArrayLike,
    model: str = "qda",
    *,
    ratio: Ratio = None,
    n_components: int | None = None,
    runs: int = 200,
    rng: Seed = 0,
) -> SimulatedCurve:
    """The balanced error of a classifier with plain estimates, against its training size.

    Parameters
    ----------
    classes : a `GaussianClass` for each class, or just its mean for unit covariance.
    sizes : the cases in the smallest class. Subclasses share them in proportion to their weights.
    model : "lda", "qda", "naive-bayes", or "mixture" fitted by EM.
    ratio : the classes' sizes, such as "1:4"; equal by default.
    n_components : the components that a "mixture" fits to each class; by default the true number.
    runs : the studies simulated at each size.
    """
    check_model(model)
    population = described_population(classes, _MOST_FEATURES[model])
    shares = np.array(class_ratio(ratio, population.n_classes))
    runs = whole(runs, "The number of runs", 2, 10**6)
    components = np.bincount(population.owners)
    if n_components is not None:
        if model != "mixture":
            raise InputError('Only model="mixture" has components to fit.')
        components[:] = whole(n_components, "The number of components", 1, 20)
    fewest = fewest_cases(model, population.n_features, shares, int(components.max()))
    most = int(1e7 / (population.n_features * shares.sum())) if model == "mixture" else 10**12
    name = f"For {model} on {population.n_features} features, each size"
    checked = sorted({whole(size, name, fewest, most) for size in np.ravel(sizes).tolist()})
    if not checked:
        raise InputError("Give at least one size.")

    seed = int(generator(rng).integers(2**63))
    counts = [class_counts(size, shares) for size in checked]
    judge = _judge(model, population, components.tolist(), runs, seed)
    excess, error = _excess(model, judge, counts)
    best, best_error = judge.best_accuracy
    subclasses = [population.component_counts(c).min() for c in counts]
    return SimulatedCurve(
        model=model,
        n_features=population.n_features,
        runs=runs,
        sizes=np.array(checked),
        smallest_subclass=np.array(subclasses if model == "mixture" else checked),
        error=1 - best + excess,
        # An exact error does not pass through the estimate of the Bayes error.
        standard_error=error if judge.exact else np.hypot(error, best_error),
        bayes_error=1 - best,
        bayes_standard_error=best_error,
    )


def _excess(model: str, judge: Judge, counts: list[Ints]) -> tuple[Floats, Floats]:
    """The mean excess error at each size, and its standard error."""
    population = judge.population
    gaussian = len(population.means) == population.n_classes
    if model != "qda" or not gaussian or population.n_features < FEWEST_FEATURES:
        found = judge(counts)
        means, errors = [s.values.mean() for s in found], [s.standard_error for s in found]
        return np.array(means), np.array(errors)
    # Only the mean is wanted, so each of a run's test cases may as well have its own study.
    n_sets = max(judge.blocks, judge.runs // 128)
    draws, simplest = judge.runs * judge.test_cases // n_sets, population.signal or population
    sets = (
        QuadraticMean(simplest, population.n_features, draws, (judge.seed, i))
        for i in range(n_sets)
    )
    table = np.array([[mean(c) for c in counts] for mean in track(sets, "Simulating", n_sets)])
    return table.mean(axis=0), table.std(axis=0, ddof=1) / np.sqrt(n_sets)


def _judge(
    model: str, population: Population, components: list[int], runs: int, seed: int
) -> Judge:
    size, n_classes, signal = population.n_features, population.n_classes, population.signal
    judge = partial(Judge, runs=runs, seed=seed, linear=model == "lda", blocks=20, test_cases=512)
    if model == "mixture":
        return judge(population, partial(mixture_rules, np.array(components), population))
    # LDA and QDA are unchanged by whitening, which leaves only the axes where the means differ.
    if signal and model == "lda" and len(signal.means) == n_classes <= size + 1:
        condensed = signal.padded(signal.n_features + n_classes - 1)
        return judge(condensed, partial(pooled_rules, signal.means, size), numbers_per_run=16)
    if signal and model != "naive-bayes":
        population = signal.padded(size)
    return judge(population, partial(gaussian_rules, model, population), numbers_per_run=size**2)
