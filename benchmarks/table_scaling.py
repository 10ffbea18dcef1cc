"""What a default study costs, in processor time, at ten times the rows or the features.

python benchmarks/table_scaling.py
"""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fewcase

SHAPES = [(40, 20), (400, 20), (4000, 20), (40, 200), (40, 2000), (40, 20_000)]


def cpu_seconds(rows, features):
    labels = np.arange(rows) % 2
    values = np.random.default_rng(0).normal(size=(rows, features))
    values[:, :3] += labels[:, None]
    table = pd.DataFrame(values).add_prefix("g").assign(label=labels)
    start = time.process_time()
    fewcase.study(table, "label", jobs=1)
    return time.process_time() - start


if __name__ == "__main__":
    with threadpool_limits(1):
        cpu_seconds(*SHAPES[0])  # loads the compiled loops
        print("  rows  features  seconds")
        for rows, features in SHAPES:
            print(f"{rows:6,}  {features:8,}  {cpu_seconds(rows, features):7.2f}", flush=True)
