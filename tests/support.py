"""Data that several tests use."""

from pathlib import Path

import numpy as np
import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(name):
    """A path in the real data beside the checkout; skips the test where it is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return DATA / name


def gaussian_cases(counts=(20, 20), features=5, shift=1.0, seed=0):
    """Unit Gaussian classes; class k is moved by `shift` along feature k. 0 gives pure noise."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(size=(len(y), features))
    X[np.arange(len(y)), y % features] += shift
    return X, y
