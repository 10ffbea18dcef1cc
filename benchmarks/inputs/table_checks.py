"""How often the checks touch tables that are clean, and whether they inflate a score on noise.

python -m benchmarks.inputs.table_checks
"""

from collections import Counter

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import run, sized
from fewcase import InputError
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

DRAWS, NOISE_DRAWS = sized(100, 1), sized(30, 2)
ROUTINE = {"missing-values", "separating-feature", "constant-column"}


def clinical(n, shift, rng):
    """Sorted by class, with an ID, coarse scores, a marker, and gaps that fall at random."""
    y = np.arange(n) >= n // 2
    return pd.DataFrame(
        {
            "patient_id": [f"P{i:03}" for i in range(n)],
            "age": rng.integers(55, 90, n),
            "sex": rng.choice(["F", "M"], n),
            "site": rng.choice(["Leeds", "York", "Hull"], n),
            "smoker": rng.integers(0, 2, n),
            "apoe4": rng.binomial(2, 0.2 + 0.2 * y),
            "mmse": np.minimum(30, np.rint(rng.normal(28 - 2 * shift * y, 2))),
            "stage": np.clip(np.rint(rng.normal(1 + shift * y / 2, 0.7)), 0, 4),
            "marker": np.where(rng.random(n) < 0.1, np.nan, rng.normal(shift * y).round(1)),
            "label": np.where(y, "AD", "CN"),
        }
    )


def false_alarms():
    print("rows  shift  stopped  other findings")
    for n in (6, 10, 20, 60, 300):
        for shift in (0, 2, 5):
            rng, stopped, codes = np.random.default_rng([n, shift]), 0, Counter()
            for _ in range(DRAWS):
                try:
                    cases = load_cases(clinical(n, shift, rng), FitOptions(label="label"))
                except InputError:
                    stopped += 1
                    continue
                found = {f.code for f in cases.rows.findings if "'patient_id'." not in f.message}
                codes.update(found - ROUTINE)
            print(f"{n:4}  {shift:5}  {stopped:3}/{DRAWS}  {dict(codes) or ''}")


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
    print("\nmean balanced accuracy on noise: by default, and with the check turned off")
    for trap in ("row numbers", "IDs with gaps", "gaps in one class", "gaps at random", "copies"):
        rng, scores = np.random.default_rng(0), []
        for _ in range(NOISE_DRAWS):
            table, off = noise(trap, rng)
            cases = [load_cases(table, FitOptions(label="label", **o)) for o in ({}, off)]
            scores.append([score(cases[0], cases[0].together), score(cases[1], None)])
        means, errors = np.mean(scores, axis=0), np.std(scores, axis=0) / np.sqrt(NOISE_DRAWS - 1)
        print(f"{trap:18}  {means[0]:.3f} ± {errors[0]:.3f}   {means[1]:.3f} ± {errors[1]:.3f}")


if __name__ == "__main__":
    run(false_alarms, inflation)
