"""What the benchmarks share: their command line, the tiny size, the real tables, and timing.

A benchmark is a module that ends in `run(part, ...)`, and gives each of its sizes as
`sized(full, tiny)`. With `--tiny` it shows in a second or two that it still works, which
tests/test_benchmarks.py checks. Its figures then mean nothing.
"""

import argparse
import inspect
import pickle
import sys
import time
import zlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
TINY = "--tiny" in sys.argv
_TINY_TABLES = ("retinopathy_debrecen", "waveform", "colon_alon", "leukaemia_golub")


class MissingData(SystemExit):
    """The real data is not beside the checkout."""


def sized(full, tiny):
    return tiny if TINY else full


def run(*parts, on_request=()):
    """Run the functions that the command line names, or else all `parts`, on one thread.

    Their keywords become options: `draws=60` gives `--draws`.
    """
    named = {part.__name__.replace("_", "-"): part for part in (*parts, *on_request)}
    keywords = {part: inspect.signature(part).parameters for part in named.values()}
    parser = argparse.ArgumentParser(
        description=parts[0].__globals__["__doc__"],
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(named)}")
    parser.add_argument("--tiny", action="store_true", help="only show that it works")
    for name, default in {
        k: p.default for own in keywords.values() for k, p in own.items()
    }.items():
        kind = {"action": "store_true"} if default is False else {"type": type(default)}
        parser.add_argument(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, **kind)
    given = vars(parser.parse_args())
    if unknown := set(given["parts"]) - set(named):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(named)}")
    with threadpool_limits(1):
        for part in [named[name] for name in given["parts"]] or parts:
            part(**{name: given[name] for name in keywords[part] if name in given})


def shared(name):
    """A path in the real data."""
    if not (DATA / name).exists():
        raise MissingData(f"../shared/data/{name} is absent.")
    return DATA / name


@cache
def _scratch():
    return TemporaryDirectory()


def scratch(name):
    """A folder that lasts as long as the process."""
    (folder := Path(_scratch().name, name)).mkdir(parents=True, exist_ok=True)
    return folder


def destination(path):
    """Where to write a file or folder of the repository, which a tiny run must leave alone."""
    return scratch("written") / path.name if TINY else path


def cached(folder, name, compute):
    """`compute(rng)`, seeded by the name and kept in this folder of benchmarks/cache."""
    path = destination(ROOT / "benchmarks" / "cache" / folder) / f"{name}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(compute(seeded(name))))
        path.with_suffix(".part").rename(path)
    return pickle.loads(path.read_bytes())


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def tables(*folders):
    """Yield (name, X, y) for each table in the given folders, with classes numbered by size."""
    for path in [path for folder in folders for path in sorted(shared(folder).glob("*.csv.gz"))]:
        name = path.name.removesuffix(".csv.gz")
        if TINY and name not in _TINY_TABLES:
            continue
        frame = pd.read_csv(path)
        labels = frame.pop("label")
        y = pd.Index(labels.value_counts().index).get_indexer(labels)
        yield name, np.ascontiguousarray(frame, dtype=float), y


def draw(y, counts, rng):
    """Rows with counts[k] random cases of class k, and the remaining rows of those classes."""
    rows = [rng.permutation(np.flatnonzero(y == k)) for k in range(len(counts))]
    drawn = np.concatenate([r[:count] for r, count in zip(rows, counts, strict=True)])
    rest = np.concatenate([r[count:] for r, count in zip(rows, counts, strict=True)])
    return rng.permutation(drawn), rng.permutation(rest)


def seconds(function, repeats=3, clock=time.perf_counter):
    """The shortest of a few runs, on one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(sized(repeats, 1)):
            start = clock()
            function()
            times.append(clock() - start)
    return min(times)


def cpu_seconds(function, repeats=1):
    return seconds(function, repeats, time.process_time)


def balanced_accuracy(y, predicted):
    """Without scikit-learn's checks, which take longer than a small fit."""
    sizes = np.bincount(y)
    return float(np.mean(np.bincount(y, predicted == y)[sizes > 0] / sizes[sizes > 0]))
