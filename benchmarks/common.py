"""What the benchmarks share: the real tables, drawing from them, and timing."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def tables(*folders):
    """Yield (name, X, y) for each table in the given folders, with classes numbered by size."""
    paths = [path for folder in folders for path in sorted((DATA / folder).glob("*.csv.gz"))]
    if not paths:
        raise SystemExit(f"No tables in {DATA} under {', '.join(folders)}.")
    for path in paths:
        frame = pd.read_csv(path)
        labels = frame.pop("label")
        y = pd.Index(labels.value_counts().index).get_indexer(labels)
        yield path.name.removesuffix(".csv.gz"), np.ascontiguousarray(frame, dtype=float), y


def draw(y, counts, rng):
    """Rows with counts[k] random cases of class k, and the remaining rows of those classes."""
    rows = [rng.permutation(np.flatnonzero(y == k)) for k in range(len(counts))]
    drawn = np.concatenate([r[:count] for r, count in zip(rows, counts, strict=True)])
    rest = np.concatenate([r[count:] for r, count in zip(rows, counts, strict=True)])
    return rng.permutation(drawn), rng.permutation(rest)


def seconds(function, repeats=3):
    """The shortest of a few runs, on one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
    return min(times)


def balanced_accuracy(y, predicted):
    """Without scikit-learn's checks, which take longer than a small fit."""
    sizes = np.bincount(y)
    return float(np.mean(np.bincount(y, predicted == y)[sizes > 0] / sizes[sizes > 0]))
