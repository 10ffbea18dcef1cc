"""What IDs, gaps and copies score on noise, with their check and without it.

python -m benchmarks.inputs.table_checks
"""

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import run, sized
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

NOISE_DRAWS = sized(30, 2)


def noise(trap, rng):
    """40 cases of noise, with a trap; and the option that walks into it."""
    y = np.arange(40) >= 20
    table = pd.DataFrame(rng.normal(size=(40, 6))).add_prefix("x").assign(label=y)
    if trap == "row numbers":
        return table.assign(n=np.arange(40)), {"keep": "n"}
    if trap == "IDs with gaps":
        return table.assign(n=np.cumsum(rng.integers(1, 30, 40))), {"keep": "n"}
    if trap == "gaps in one class":
        table.iloc[:, :3] = table.iloc[:, :3].mask(y[:, None] & (rng.random((40, 3)) < 0.8))
        return table, {"keep_gaps": True}
    if trap == "gaps at random":
        table.iloc[:, :6] = table.iloc[:, :6].mask(rng.random((40, 6)) < 0.3)
        return table, {"keep_gaps": True}
    return pd.concat([table, table]), {}


def score(cases, groups):
    result = fewcase.evaluate(cases.view, cases.rows.labels, groups=groups, permutations=0)
    return result.balanced_accuracy.value


def inflation():
    print("mean balanced accuracy on noise: by default, and with the check turned off")
    for trap in ("row numbers", "IDs with gaps", "gaps in one class", "gaps at random", "copies"):
        rng, scores = np.random.default_rng(0), []
        for _ in range(NOISE_DRAWS):
            table, off = noise(trap, rng)
            cases = [load_cases(table, FitOptions(label="label", **o)) for o in ({}, off)]
            scores.append([score(cases[0], cases[0].together), score(cases[1], None)])
        means, errors = np.mean(scores, axis=0), np.std(scores, axis=0) / np.sqrt(NOISE_DRAWS - 1)
        print(f"{trap:18}  {means[0]:.3f} ± {errors[0]:.3f}   {means[1]:.3f} ± {errors[1]:.3f}")


if __name__ == "__main__":
    run(inflation)
