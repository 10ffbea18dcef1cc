"""Random draws that change smoothly with the sample size when the seed stays the same."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import ndtri

from fewcase.core.arrays import Floats

_STEPS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29]) % 1


def chi_square(rng: Generator, dof: ArrayLike, normal: Floats) -> Floats:
    """Exact χ² draws, each a smooth function of its `normal` draw unless that is rejected.

    This is Marsaglia and Tsang's method. The few rejected draws are replaced from a side stream,
    so `rng` advances by the same amount whatever `dof` is. With no degrees of freedom, χ² is 0.
    """
    shape = np.maximum(dof, 0) / 2
    scale = np.maximum(shape, 1) - 1 / 3
    root = np.maximum(1 + normal / np.sqrt(9 * scale), 1e-30)
    cube = root * root * root
    log_chance = normal * normal / 2 + scale * (1 - cube + np.log(cube))
    rejected = (log_chance < np.log1p(-rng.random(normal.shape))) | (shape < 1)
    values, side_seed = 2 * scale * cube, rng.integers(2**63)
    if rejected.any():
        shapes = np.broadcast_to(shape, normal.shape)[rejected]
        values[rejected] = 2 * np.random.default_rng(side_seed).standard_gamma(shapes)
    return np.asarray(values)


def bartlett(rng: Generator, runs: int, size: int, dof: int) -> Floats:
    """Lower triangular L with L Lᵀ the scatter of `dof` unit normal vectors of length `size`."""
    steps = np.arange(size)
    below = np.flatnonzero(steps[:, None] > steps)
    factor = np.zeros((runs, size * size))
    factor[:, below] = rng.standard_normal((runs, len(below)))
    squares = chi_square(rng, dof - steps, rng.standard_normal((runs, size)))
    factor[:, :: size + 1] = np.sqrt(squares)
    triangles = factor.reshape(runs, size, size)
    triangles[:, :, dof:] = 0
    return triangles


def even_normal(rng: Generator, n_sets: int, n_points: int, size: int) -> Floats:
    """Independent sets of normal points that cover the leading axes more evenly than chance.

    Those axes follow a randomly shifted Kronecker sequence, so every average is unbiased.
    """
    steps = _STEPS[:size]
    uniform = np.arange(n_points)[:, None] * steps + rng.random((n_sets, 1, len(steps)))
    uniform -= np.floor(uniform)
    rest = rng.standard_normal((n_sets, n_points, size - len(steps)))
    return np.concatenate([ndtri(np.maximum(uniform, 1e-16)), rest], axis=2)
