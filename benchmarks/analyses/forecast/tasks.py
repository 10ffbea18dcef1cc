"""Classification tasks whose true learning curves can be measured: real, varied and simulated."""

from dataclasses import dataclass

import numpy as np

from benchmarks.models.families import sparse_tables, with_markers

_SIMULATED_ROWS, _SPARSE_ROWS = 5000, 1500


@dataclass(frozen=True)
class Task:
    source: str
    """The table that it comes from, which is left out whenever that table is scored."""
    X: np.ndarray
    y: np.ndarray
    ratio: np.ndarray
    """Each class's size in a study, as a multiple of the smallest's."""

    def counts(self, per_class):
        return np.round(per_class * self.ratio).astype(int)

    def largest(self, spare):
        """The most cases per class that leave `spare` of each class for testing."""
        return int(((np.bincount(self.y) - spare) / self.ratio).min())


def largest_classes(source, X, y, n_classes):
    """The table as it is, in equal classes."""
    return Task(source, X[y < n_classes], y[y < n_classes], np.ones(n_classes))


def varied(source, X, y, rng):
    """A new task from a table: other classes or another label, fewer features, or added noise."""
    small = len(y) < 500
    if not small and rng.random() < 0.35:
        X, y = _feature_as_label(X, y, rng)
    usable = np.flatnonzero(np.bincount(y) >= (14 if small else 300))
    n_classes = 2 if rng.random() < 0.55 else rng.integers(2, len(usable) + 1)
    chosen = rng.choice(usable, n_classes, replace=False)
    rows = np.isin(y, chosen)
    X, y = X[rows], np.argmax(y[rows, None] == chosen, axis=1)
    if small or rng.random() < 0.5:
        kept = _log_uniform(rng, *((30, 1500) if small else (X.shape[1] / 4, X.shape[1])))
        X = X[:, rng.permutation(X.shape[1])[: max(2, round(kept))]]
    if not small and rng.random() < 0.15:
        columns = rng.integers(X.shape[1], size=round(_log_uniform(rng, 5, 100)))
        X = np.hstack([X, rng.permuted(X[:, columns], axis=0)])
    if not small and rng.random() < 0.15:
        y = np.where(rng.random(len(y)) < rng.uniform(0.1, 0.5), rng.permutation(y), y)
    return Task(source, X, y, np.ones(n_classes) if small else _ratio(y, rng))


def simulated(rng):
    """Mixtures with correlated, perhaps skewed features. One in four is pure noise."""
    n_classes = rng.choice([2, 2, 2, 2, 3, 4, 6])
    n_features = round(_log_uniform(rng, 2, 60 if rng.random() < 0.75 else 600))
    y = np.arange(_SIMULATED_ROWS) % n_classes
    X = rng.normal(size=(len(y), n_features))
    if rng.random() > 0.25:
        n_components = rng.choice([1, 1, 1, 2, 3])
        informative = max(1, round(n_features ** rng.uniform(0.3, 1)))
        means = rng.normal(size=(n_classes, n_components, informative))
        means += rng.normal(size=(n_classes, 1, informative))
        means -= means.mean(axis=(0, 1))
        means *= _log_uniform(rng, 0.4, 2.8) / np.sqrt((means**2).sum(axis=2).mean())
        if rng.random() < 0.3:
            X *= np.exp(rng.uniform(0, 0.3) * rng.normal(size=(n_classes, n_features)))[y]
        X[:, :informative] += means[y, rng.integers(n_components, size=len(y))]
    if rng.random() < 0.6:
        loadings = rng.normal(size=(n_features, rng.integers(1, 6))) * rng.uniform(0.2, 1)
        factors = rng.normal(size=(len(y), loadings.shape[1]))
        if rng.random() >= 0.5:  # the factors carry signal too
            factors = X @ np.linalg.qr(loadings)[0]
        X += factors @ loadings.T[: factors.shape[1]]
    if rng.random() < 0.25:
        X = np.exp(rng.uniform(0.3, 1) * X / X.std(axis=0))
    return Task("simulated", X, y, _ratio(y, rng))


def sparse(rng):
    """A few markers among many features, which may share noise."""
    n_classes, n_features = rng.choice([2, 2, 2, 3]), round(_log_uniform(rng, 40, 3000))
    y = np.arange(_SPARSE_ROWS) % n_classes
    n_markers, distance = round(_log_uniform(rng, 1, 30)), rng.uniform(1.2, 4.5)
    X = with_markers(y, n_features, n_markers, distance, rng.choice([0, 0, 0.4, 0.7]), rng)
    return Task("simulated", X, y, _ratio(y, rng))


def sparse_family():
    """The sparse tasks on which `auto` is measured. None is among the rule's examples."""
    y = np.arange(_SPARSE_ROWS) % 2
    return [Task(name, X, y, np.ones(2)) for name, X, y in sparse_tables(y)]


def _feature_as_label(X, y, rng):
    """Bands of one feature become the classes, if it has enough distinct values."""
    column = rng.integers(X.shape[1])
    n_bands = rng.choice([2, 2, 3, 4]) if len(y) > 2000 else 2
    edges = np.quantile(X[:, column], np.arange(1, n_bands) / n_bands)
    bands = np.searchsorted(edges, X[:, column])
    if np.bincount(bands, minlength=n_bands).min() < 300:
        return X, y
    return np.delete(X, column, axis=1), bands


def _ratio(y, rng):
    ratio = np.ones(y.max() + 1)
    if rng.random() < 0.25:
        ratio[np.bincount(y).argmax()] = rng.uniform(1.3, 4)
    return ratio


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))
