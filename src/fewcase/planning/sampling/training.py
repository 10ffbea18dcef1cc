"""The classifiers that simulated studies would fit, with plain estimates (Salazar's eq. 12).

A Gaussian classifier needs only each class's mean and scatter, which are drawn directly, so its
cost does not depend on the number of cases. Only EM needs the cases themselves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaincinv, expit, logit

from fewcase.core.arrays import Bools, Floats, Ints, batches
from fewcase.models.gaussian.densities import Regulariser
from fewcase.models.gaussian.em import N_STARTS, Mixtures, subclass_memberships
from fewcase.planning.sampling.population import Population, bartlett, chi_square
from fewcase.planning.sampling.rules import (
    DecisionRules,
    EvaluationCases,
    PolynomialRules,
    cholesky,
    gram,
    inverse,
)

MODELS = ("lda", "qda", "naive-bayes", "mixture")
_EM_NUMBERS = 2**17


def fewest_cases(model: str, n_features: int, ratio: Floats, n_components: int = 1) -> int:
    """The least size of the smallest class at which no plain covariance estimate is singular."""
    if model == "lda":
        return max(2, int(np.ceil((n_features + len(ratio)) / ratio.sum())))
    if model == "naive-bayes":
        return 2
    return (n_features + 1) * (n_components if model == "mixture" else 1)


def class_counts(per_class: int, ratio: Floats) -> Ints:
    """Each class's cases when the smallest, whose ratio is 1, has `per_class`."""
    return np.asarray(np.ceil(per_class * ratio * (1 - 1e-12)), dtype=np.int64)


def gaussian_rules(
    model: str, population: Population, counts: Ints, rng: Generator, runs: int
) -> PolynomialRules:
    """LDA, QDA or naive Bayes, fitted in each of `runs` studies of the population."""
    sizes, diagonal = population.component_counts(counts), model == "naive-bayes"
    means: list[Floats] = []
    scatters: list[Floats] = []
    for k, count in enumerate(counts):
        centres, scatter = [], np.zeros(())
        own = np.flatnonzero((population.class_of == k) & (sizes > 0))
        for c in own:
            error = rng.standard_normal((runs, population.n_features)) / np.sqrt(sizes[c])
            centres.append(population.placed(c, error))
            factor = None if population.factors is None else population.factors[c]
            scatter = scatter + _scatter(rng, error.shape, sizes[c] - 1, factor, diagonal)
        stacked = np.stack(centres, axis=1)
        means.append(np.einsum("c,scm->sm", sizes[own] / count, stacked))
        if len(own) > 1:
            between = (stacked - means[-1][:, None]) * np.sqrt(sizes[own])[:, None]
            scatter += np.square(between).sum(axis=1) if diagonal else between.mT @ between
        scatters.append(scatter)
    return _fitted(model, np.stack(means, axis=1), scatters, counts)


def rules_at_means(model: str, means: Floats, counts: Ints, rng: Generator) -> PolynomialRules:
    """The same for unit Gaussian classes whose estimated means are already drawn."""
    diagonal = model == "naive-bayes"
    scatters = [_scatter(rng, means[:, 0].shape, count - 1, None, diagonal) for count in counts]
    return _fitted(model, means, scatters, counts)


@dataclass(frozen=True)
class _FittedMixtures:
    batches: list[list[Mixtures]]
    """For each batch of studies, each class's mixtures."""

    def margins(self, test: EvaluationCases) -> Floats:
        scores = np.concatenate(
            [np.stack([m.log_density(test.cases) for m in batch], 1) for batch in self.batches]
        )
        return np.asarray(scores[:, 1:] - scores[:, :1])


def mixture_rules(
    n_components: Ints, population: Population, counts: Ints, rng: Generator, runs: int
) -> DecisionRules:
    """Mixtures with `n_components[k]` components in class k, fitted by EM to drawn cases."""
    sizes, n_features = population.component_counts(counts), population.n_features
    # With a stream for each component of each study, a larger study extends a smaller one.
    seeds = rng.integers(2**63, size=(runs, len(sizes)))
    starts = rng.random((N_STARTS, n_components.max()))

    def fitted(k: int, seeds: Ints) -> Mixtures:
        parts = []
        for c in np.flatnonzero(population.class_of == k):
            streams = (np.random.default_rng(seed) for seed in seeds[:, c])
            normal = [stream.standard_normal((sizes[c], n_features)) for stream in streams]
            parts.append(population.placed(c, np.stack(normal)))
        cases, plain = np.hstack(parts), Regulariser(0, np.ones(len(seeds)), n_features)
        memberships = subclass_memberships(cases, starts[:, : n_components[k]], plain)[0]
        return Mixtures.of(cases, memberships, plain)

    parts = batches(runs, _EM_NUMBERS // (int(counts.max()) * n_features))
    return _FittedMixtures([[fitted(k, seeds[part]) for k in range(len(counts))] for part in parts])


def _scatter(
    rng: Generator, shape: tuple[int, ...], dof: int, factor: Floats | None, diagonal: bool
) -> Floats:
    if diagonal and (factor is None or not np.tril(factor, -1).any()):
        variances = 1.0 if factor is None else np.diag(factor) ** 2
        return chi_square(rng, dof, rng.standard_normal(shape)) * variances
    root = bartlett(rng, shape[0], shape[1], dof)
    if factor is not None:
        root = factor @ root
    return np.asarray(np.square(root).sum(axis=2)) if diagonal else root @ root.mT


def _fitted(model: str, means: Floats, scatters: list[Floats], counts: Ints) -> PolynomialRules:
    if model == "lda":
        gaps, middles = means[:, 1:] - means[:, :1], (means[:, 1:] + means[:, :1]) / 2
        pooled = sum(scatters[1:], scatters[0])
        linear = np.linalg.solve(pooled, gaps.mT).mT * (counts - 1).sum()
        return PolynomialRules(-np.einsum("skm,skm->sk", linear, middles), linear)
    covariances = np.stack([s / (n - 1) for s, n in zip(scatters, counts, strict=True)], axis=1)
    if model == "qda":
        precisions, volumes = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
        linear = (precisions @ means[..., None])[..., 0]
    else:
        precisions, volumes = 1 / covariances, np.log(covariances).sum(axis=2)
        linear = precisions * means
    constant = -(np.einsum("skm,skm->sk", linear, means) + volumes) / 2
    return PolynomialRules(
        *(term[:, 1:] - term[:, :1] for term in (constant, linear, -precisions / 2))
    )


def pooled_rules(
    signal: Floats, n_features: int, counts: Ints, rng: Generator, runs: int
) -> PolynomialRules:
    """Condensed rules, for class means `signal` on the first few of `n_features` axes."""
    n_classes, n_signal = signal.shape
    # The means' errors on all other axes matter only through their inner products.
    others = bartlett(rng, runs, n_classes, n_features - n_signal)[..., : n_features - n_signal]
    errors = np.concatenate([rng.standard_normal((runs, *signal.shape)), others], axis=2)
    means = errors / np.sqrt(counts)[:, None]
    means[..., :n_signal] += signal
    return pooled_rules_at_means(means, n_features, counts, rng).condensed(np.eye(n_signal))


def pooled_rules_at_means(
    means: Floats, n_features: int, counts: Ints, rng: Generator
) -> PolynomialRules:
    """LDA for estimated means that are 0 past their leading axes; n_features ≥ n_classes - 1.

    Write the gaps between means as T U, with orthonormal rows U. Partitioning the inverse of the
    Wishart scatter along U gives gaps S⁻¹ = dof T A (U + B), where A is a small inverse Wishart
    and B, at right angles to U, is an independent matrix t.
    """
    runs, n_classes, n_leading = means.shape
    rank, dof = n_classes - 1, int(counts.sum()) - n_classes
    gaps, middles = means[:, 1:] - means[:, :1], (means[:, 1:] + means[:, :1]) / 2
    lengths = cholesky(gram(gaps))
    along = _product(inverse(lengths), gaps)
    across = rng.standard_normal(gaps.shape)
    across -= _product(np.einsum("ski,sji->skj", across, along), along)
    beyond = bartlett(rng, runs, rank, n_features - n_leading)

    spare = dof - n_features + rank
    gain = dof * _product(lengths, inverse(gram(bartlett(rng, runs, rank, spare))))
    tilt = _product(gain, inverse(bartlett(rng, runs, rank, spare + rank)).mT)
    leading = _product(gain, along) + _product(tilt, across)
    linear = np.concatenate([leading, _product(tilt, beyond)], axis=2)
    return PolynomialRules(-np.einsum("skm,skm->sk", leading, middles), linear)


def _product(square: Floats, rows: Floats) -> Floats:
    return square * rows if square.shape[2] == 1 else square @ rows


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
