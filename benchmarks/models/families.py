"""Four families of task: tall and wide real tables, tall ones among probes, and sparse ones."""

import numpy as np

from benchmarks.common import sized, tables

SPARSE = sized(
    [
        (50, 1, 2.5),
        (200, 3, 2.6),
        (2000, 3, 3.4),
        (2000, 10, 3.8),
        (2000, 100, 5),
        (10_000, 5, 4.4),
    ],
    [(50, 1, 2.5)],
)
"""Features, how many of them are markers, and the distance between the classes."""
_PROBES, _FACTORS, _LOADING = 300, 5, 0.4


def with_markers(y, n_features, n_markers, distance, loading, rng):
    """Gaussian features, of which the first few tell the classes apart, and shared noise."""
    X = rng.standard_normal((len(y), n_features))
    X += rng.normal(size=(len(y), _FACTORS)) @ rng.normal(0, loading, (_FACTORS, n_features))
    raised = 1 + np.arange(n_markers) % y.max()
    X[:, :n_markers] += (y[:, None] == raised) * distance / np.sqrt(n_markers)
    return X


def sparse_tables(y, seed=0):
    """Yield (name, X, y) for each sparse design, without and with shared noise."""
    rng = np.random.default_rng(seed)
    for p, k, distance in SPARSE:
        for loading in (0, _LOADING):
            name = f"{k}_of_{p}{'_shared' if loading else ''}"
            yield name, with_markers(y, p, k, distance, loading, rng), y


def families(seed=0):
    """Yield (family, name, X, y). A probe is a resampled copy of one of the table's columns."""
    rng = np.random.default_rng(seed)
    for name, X, y in tables("curves"):
        yield "tall", name, X, y
        probes = rng.permuted(X[:, rng.integers(X.shape[1], size=_PROBES)], axis=0)
        yield "probes", name, np.hstack([X, probes]), y
    yield from (("wide", *table) for table in tables("wide"))
    yield from (("sparse", *table) for table in sparse_tables(np.arange(1000) % 2, seed))
