"""The classifiers that simulated studies would fit, with the plain estimates of eq. 12.

A Gaussian classifier needs only each class's mean and scatter, which are drawn directly, so its
cost does not depend on the number of cases. Only EM needs the cases themselves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fewcase.core.arrays import Floats, Ints, batches
from fewcase.models.gaussian.densities import Regulariser
from fewcase.models.gaussian.em import N_STARTS, Mixtures, subclass_memberships
from fewcase.planning.sampling.draws import bartlett, chi_square
from fewcase.planning.sampling.population import Population
from fewcase.planning.sampling.rules import Polynomials, Probe, Rules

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
) -> Polynomials:
    """LDA, QDA or naive Bayes, fitted in each of `runs` studies of the population."""
    sizes, diagonal = population.component_counts(counts), model == "naive-bayes"
    means: list[Floats] = []
    scatters: list[Floats] = []
    for k, count in enumerate(counts):
        centres, scatter = [], np.zeros(())
        own = np.flatnonzero((population.owners == k) & (sizes > 0))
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


def rules_at_means(model: str, means: Floats, counts: Ints, rng: Generator) -> Polynomials:
    """The same for unit Gaussian classes whose estimated means are already drawn."""
    diagonal = model == "naive-bayes"
    scatters = [_scatter(rng, means[:, 0].shape, count - 1, None, diagonal) for count in counts]
    return _fitted(model, means, scatters, counts)


@dataclass(frozen=True)
class _FittedMixtures:
    batches: list[list[Mixtures]]
    """For each batch of studies, each class's mixtures."""

    def margins(self, probe: Probe) -> Floats:
        scores = np.concatenate(
            [np.stack([m.log_density(probe.cases) for m in batch], 1) for batch in self.batches]
        )
        return np.asarray(scores[:, 1:] - scores[:, :1])


def mixture_rules(
    n_components: Ints, population: Population, counts: Ints, rng: Generator, runs: int
) -> Rules:
    """Mixtures with `n_components[k]` components in class k, fitted by EM to drawn cases."""
    sizes, n_features = population.component_counts(counts), population.n_features
    # With a stream for each component of each study, a larger study extends a smaller one.
    seeds = rng.integers(2**63, size=(runs, len(sizes)))
    starts = rng.random((N_STARTS, n_components.max()))

    def fitted(k: int, seeds: Ints) -> Mixtures:
        parts = []
        for c in np.flatnonzero(population.owners == k):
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


def _fitted(model: str, means: Floats, scatters: list[Floats], counts: Ints) -> Polynomials:
    if model == "lda":
        gaps, middles = means[:, 1:] - means[:, :1], (means[:, 1:] + means[:, :1]) / 2
        pooled = sum(scatters[1:], scatters[0])
        linear = np.linalg.solve(pooled, gaps.mT).mT * (counts - 1).sum()
        return Polynomials(-np.einsum("skm,skm->sk", linear, middles), linear)
    covariances = np.stack([s / (n - 1) for s, n in zip(scatters, counts, strict=True)], axis=1)
    if model == "qda":
        precisions, volumes = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
        linear = (precisions @ means[..., None])[..., 0]
    else:
        precisions, volumes = 1 / covariances, np.log(covariances).sum(axis=2)
        linear = precisions * means
    constant = -(np.einsum("skm,skm->sk", linear, means) + volumes) / 2
    return Polynomials(*(term[:, 1:] - term[:, :1] for term in (constant, linear, -precisions / 2)))
