"""What a default study costs, in processor time, at ten times the rows or the features.

python -m benchmarks.jobs.study_scaling
"""

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import cpu_seconds, run, sized

SHAPES = [(40, 20), (400, 20), (4000, 20), (40, 200), (40, 2000), (40, 20_000)]


def study_seconds(rows, features):
    labels = np.arange(rows) % 2
    values = np.random.default_rng(0).normal(size=(rows, features))
    values[:, :3] += labels[:, None]
    table = pd.DataFrame(values).add_prefix("g").assign(label=labels)
    return cpu_seconds(lambda: fewcase.study(table, "label", jobs=1))


def main():
    study_seconds(*SHAPES[0])  # loads the compiled loops
    print("  rows  features  seconds")
    for rows, features in sized(SHAPES, SHAPES[:1]):
        print(f"{rows:6,}  {features:8,}  {study_seconds(rows, features):7.2f}", flush=True)


if __name__ == "__main__":
    run(main)
