"""Simulated learning curves for classes that a user describes, beside the proxy curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.progress import track
from fewcase.core.result import Result, plain
from fewcase.core.seeds import Seed, generator
from fewcase.planning.options import Ratio
from fewcase.planning.planned_study import check_model, class_ratio, whole
from fewcase.planning.sampling.excess_error import (
    FEWEST_FEATURES,
    ExpectedQdaExcess,
    StudySimulator,
)
from fewcase.planning.sampling.population import Population
from fewcase.planning.sampling.training import (
    class_counts,
    fewest_cases,
    gaussian_rules,
    mixture_rules,
    pooled_rules,
)
from fewcase.theory.proxy import Formula, first_size, proxy_mse

if TYPE_CHECKING:
    from pandas import DataFrame
_MOST_FEATURES = {"lda": 1000, "naive-bayes": 1000, "qda": 200, "mixture": 200}


@dataclass(frozen=True)
class GaussianClass:
    """One class for `simulate_curve`: a Gaussian, or a mixture of Gaussians.

    Parameters
    ----------
    mean : array-like
        Shape (n_features,), or (n_components, n_features) for a mixture.
    covariance : array-like, default 1
        One variance, one for each feature, a matrix, or one matrix for each component.
    weights : array-like, optional
        Each component's weight; equal by default.

    Examples
    --------
    >>> import fewcase
    >>> classes = [fewcase.GaussianClass([0, 0], 4), fewcase.GaussianClass([4, 0], 4)]
    >>> round(fewcase.simulate_curve(classes, [20], "lda").bayes_error, 3)
    0.159
    """

    mean: ArrayLike
    covariance: ArrayLike = 1.0
    weights: ArrayLike | None = None


def described_population(
    classes: Sequence[GaussianClass | ArrayLike], most_features: int
) -> Population:
    """The classes in standardised features. A bare mean stands for a unit Gaussian."""
    described = [c if isinstance(c, GaussianClass) else GaussianClass(c) for c in classes]
    means = [np.atleast_2d(_numbers(c.mean, "mean")) for c in described]
    if len(means) < 2 or any(
        m.ndim > 2 or not m.size or m.shape[1] != means[0].shape[1] for m in means
    ):
        raise InputError(
            "Describe two or more classes, whose means have the same number of features; "
            f"got means of shapes {[m.shape for m in means]}."
        )
    if means[0].shape[1] > most_features:
        raise InputError(
            f"This model is simulated on at most {most_features:,} features; got "
            f"{means[0].shape[1]:,}. `plan` takes more."
        )
    pairs = list(zip(described, means, strict=True))
    factors = np.concatenate([_factors(c.covariance, *m.shape) for c, m in pairs])
    shares = np.concatenate([_shares(c.weights, len(m)) for c, m in pairs])
    centres, weights = np.vstack(means), shares / len(means)
    centres -= weights @ centres
    spread = np.sqrt(weights @ (np.square(centres) + np.square(factors).sum(axis=2)))
    class_of = np.repeat(np.arange(len(means)), [len(m) for m in means])
    return Population(centres / spread, class_of, shares, factors / spread[:, None])


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"A class's {name} must be an array of finite numbers.")
    return numbers


def _factors(covariance: ArrayLike, n_components: int, size: int) -> Floats:
    matrices, shape = _numbers(covariance, "covariance"), (n_components, size, size)
    if matrices.shape not in ((), shape[2:], shape[1:], shape):
        raise InputError(
            f"A covariance must be a number or have shape {shape[2:]}, {shape[1:]} or {shape}; "
            f"got {matrices.shape}."
        )
    if matrices.ndim < 2:
        matrices = matrices * np.eye(size)
    try:
        factors = np.linalg.cholesky(matrices)
        scale = np.linalg.norm(factors, axis=-1, keepdims=True)
        if (np.abs(matrices - matrices.mT) <= 1e-8 * scale * scale.mT).all():
            return np.broadcast_to(factors, shape)
    except np.linalg.LinAlgError:
        pass
    raise InputError("A covariance must be symmetric and positive definite.")


def _shares(weights: ArrayLike | None, n_components: int) -> Floats:
    shares = np.ones(n_components) if weights is None else _numbers(weights, "weights")
    if shares.shape != (n_components,) or shares.min() <= 0:
        raise InputError(f"Give {n_components} positive weights, one for each component.")
    return np.asarray(shares / shares.sum())


@dataclass(frozen=True)
class ProxyOverlay:
    """The relative excess error and the proxy in decibels; NaN where either is undefined."""

    formula: Formula
    baseline: float
    """The error from which the excess is measured."""
    relative_excess: Floats
    """(error - baseline) / baseline (eq. 36)."""
    excess_decibels: Floats
    proxy_decibels: Floats
    """10 log10 of the root MSE, shifted to fit `excess_decibels` by least squares."""
    correlation: float
    """Between the two curves in decibels."""

    @property
    def implied_error(self) -> Floats:
        """The error if the excess followed the shifted proxy."""
        return np.asarray(self.baseline * (1 + np.power(10.0, self.proxy_decibels / 10)))


@dataclass(frozen=True, repr=False)
class SimulatedCurve(Result):
    """Mean balanced error at each training size, with its Monte Carlo standard error."""

    model: str
    n_features: int
    runs: int
    sizes: Ints
    smallest_subclass: Ints
    """The proxy's N: cases in the smallest subclass for a mixture model, otherwise `sizes`."""
    error: Floats
    standard_error: Floats
    bayes_error: float
    bayes_standard_error: float

    @property
    def relative_excess(self) -> Floats:
        """The excess over the Bayes error, as a multiple of it (eq. 36)."""
        return self.overlay().relative_excess

    @property
    def correlation(self) -> float:
        """Between the relative excess and the exact proxy, in decibels."""
        return self.overlay().correlation

    def overlay(self, formula: Formula = "exact", baseline: float | None = None) -> ProxyOverlay:
        """Fit the proxy to the excess over `baseline`, by default the Bayes error.

        The paper's overlay is `overlay("published", baseline=curve.error[-1])`.
        """
        baseline = self.bayes_error if baseline is None else baseline
        relative = (self.error - baseline) / (baseline or np.nan)
        excess = 10 * np.log10(np.where(relative > 0, relative, np.nan))
        proxy = np.full(len(self.sizes), np.nan)
        defined = self.smallest_subclass >= first_size(self.n_features)
        mse = proxy_mse(self.smallest_subclass[defined], self.n_features, formula)
        proxy[defined] = 5 * np.log10(mse)
        both = np.isfinite(excess + proxy)
        proxy += np.mean(excess[both] - proxy[both]) if both.any() else np.nan
        varied = both.sum() > 2 and np.ptp(excess[both]) > 0 and np.ptp(proxy[both]) > 0
        correlation = np.corrcoef(excess[both], proxy[both])[0, 1] if varied else np.nan
        return ProxyOverlay(formula, baseline, relative, excess, proxy, float(correlation))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "overlay": plain(self.overlay())}

    def to_frame(self) -> "DataFrame":
        """One row for each size."""
        import pandas as pd

        overlay = self.overlay()
        own = {"per_class": self.sizes, "error": self.error, "standard_error": self.standard_error}
        fitted = ("relative_excess", "excess_decibels", "proxy_decibels")
        return pd.DataFrame(own | {name: getattr(overlay, name) for name in fitted})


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
    classes : list of GaussianClass or array-like
        Each class, or just its mean for unit covariance.
    sizes : array-like
        The cases in the smallest class. Subclasses share them in proportion to their weights.
    model : {"qda", "lda", "naive-bayes", "mixture"}
        The classifier. A mixture is fitted by EM.
    ratio : str, float or list of float, optional
        The classes' sizes, such as "1:4"; equal by default.
    n_components : int, optional
        The components that a mixture fits to each class; by default the true number.
    runs : int, default 200
        The studies simulated at each size.
    rng : int or Generator, default 0
        The same seed gives the same result.

    Returns
    -------
    SimulatedCurve
        The mean error at each size, its standard error, and the Bayes error.

    Examples
    --------
    >>> import fewcase
    >>> fewcase.simulate_curve([[0, 0], [2, 0]], [5, 50], "lda").error.round(2)
    array([0.2 , 0.16])
    """
    check_model(model)
    population = described_population(classes, _MOST_FEATURES[model])
    shares = np.array(class_ratio(ratio, population.n_classes))
    runs = whole(runs, "The number of runs", 2, 10**6)
    components = np.bincount(population.class_of)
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
    simulator = _simulator(model, population, components.tolist(), runs, seed)
    excess, error = _excess(model, simulator, counts)
    best, best_error = simulator.best_accuracy
    subclasses = [population.component_counts(c).min() for c in counts]
    return SimulatedCurve(
        model=model,
        n_features=population.n_features,
        runs=runs,
        sizes=np.array(checked),
        smallest_subclass=np.array(subclasses if model == "mixture" else checked),
        error=1 - best + excess,
        # An exact error does not pass through the estimate of the Bayes error.
        standard_error=error if simulator.exact else np.hypot(error, best_error),
        bayes_error=1 - best,
        bayes_standard_error=best_error,
    )


def _excess(model: str, simulator: StudySimulator, counts: list[Ints]) -> tuple[Floats, Floats]:
    """The mean excess error at each size, and its standard error."""
    population = simulator.population
    gaussian = len(population.means) == population.n_classes
    if model != "qda" or not gaussian or population.n_features < FEWEST_FEATURES:
        found = simulator(counts)
        means, errors = [s.values.mean() for s in found], [s.standard_error for s in found]
        return np.array(means), np.array(errors)
    # Only the mean is wanted, so each of a run's test cases may as well have its own study.
    n_sets = max(simulator.blocks, simulator.runs // 128)
    draws, simplest = (
        simulator.runs * simulator.test_cases // n_sets,
        population.signal or population,
    )
    sets = (
        ExpectedQdaExcess(simplest, population.n_features, draws, (simulator.seed, i))
        for i in range(n_sets)
    )
    table = np.array([[mean(c) for c in counts] for mean in track(sets, "Simulating", n_sets)])
    return table.mean(axis=0), table.std(axis=0, ddof=1) / np.sqrt(n_sets)


def _simulator(
    model: str, population: Population, components: list[int], runs: int, seed: int
) -> StudySimulator:
    size, n_classes, signal = population.n_features, population.n_classes, population.signal
    simulator = partial(
        StudySimulator, runs=runs, seed=seed, linear=model == "lda", blocks=20, test_cases=512
    )
    if model == "mixture":
        return simulator(population, partial(mixture_rules, np.array(components), population))
    # LDA and QDA are unchanged by whitening, which leaves only the axes where the means differ.
    if signal and model == "lda" and len(signal.means) == n_classes <= size + 1:
        condensed = signal.padded(signal.n_features + n_classes - 1)
        return simulator(condensed, partial(pooled_rules, signal.means, size), numbers_per_run=16)
    if signal and model != "naive-bayes":
        population = signal.padded(size)
    return simulator(
        population, partial(gaussian_rules, model, population), numbers_per_run=size**2
    )
