"""Processor time to load and check a CSV file, beside `pandas.read_csv`, which only reads it.

python -m benchmarks.inputs.table_reading
"""

import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.common import cpu_seconds, run, sized
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

SHAPES = [(102, 1260), (102, 12_600), (1000, 20), (10_000, 20), (100_000, 20)]


def load(path):
    return load_cases(path, FitOptions(label="label"))


def peak_megabytes(path):
    """Python's and NumPy's peak plus Arrow's, which is kept apart; so an upper bound."""
    usual = pa.default_memory_pool()
    pool = pa.proxy_memory_pool(usual)
    pa.set_memory_pool(pool)
    tracemalloc.start()
    load(path)
    peak = tracemalloc.get_traced_memory()[1] + pool.max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)
    return peak / 1e6


def main():
    print("   rows  features  fewcase s  pandas s  ratio  fewcase MB")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, features in sized(SHAPES, [(20, 5)]):
            values = np.random.default_rng(0).normal(size=(rows, features)).round(3)
            table = pd.DataFrame(values).add_prefix("g").assign(label=np.resize(["A", "B"], rows))
            table.to_csv(path, index=False)
            ours, theirs = (cpu_seconds(partial(read, path), 3) for read in (load, pd.read_csv))
            times = f"{ours:9.3f}  {theirs:8.3f}  {ours / theirs:5.1f}"
            print(f"{rows:7,}  {features:8,}  {times}  {peak_megabytes(path):10.0f}")


if __name__ == "__main__":
    run(main)
