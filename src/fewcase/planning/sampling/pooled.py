"""LDA on unit Gaussian classes, drawn exactly at a cost that is free of features and cases."""

import numpy as np
from numpy.random import Generator

from fewcase.core.arrays import Floats, Ints
from fewcase.planning.sampling.draws import bartlett
from fewcase.planning.sampling.rules import Polynomials, cholesky, gram, inverse


def pooled_rules(
    signal: Floats, n_features: int, counts: Ints, rng: Generator, runs: int
) -> Polynomials:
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
) -> Polynomials:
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
    return Polynomials(-np.einsum("skm,skm->sk", leading, middles), linear)


def _product(square: Floats, rows: Floats) -> Floats:
    return square * rows if square.shape[2] == 1 else square @ rows
