"""Prediction sets for new cases, with a label that depends on age, with and without its removal.

python -m benchmarks.steps.confound_sets
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import fewcase
from benchmarks.common import run, sized

STUDIES = sized(60, 1)
KINDS = {
    "Linear in age": lambda age, x: age + x,
    "Skewed, by age": lambda age, x: np.exp(age + x),
    "Binary noise": lambda age, x: 1.0 * (x > 0),
}


def cases(rng, n, kind, signal):
    age = rng.normal(size=n)
    ill = rng.random(n) < expit(2.5 * age)
    X = rng.normal(size=(n, 25)) + signal * np.outer(ill - 0.5, np.arange(25) < 12)
    return pd.DataFrame(KINDS[kind](age[:, None], X)).assign(age=age, ill=ill)


def held_and_right(seed, n, kind, signal, option):
    rng = np.random.default_rng(seed)
    model = fewcase.fit(cases(rng, n, kind, signal), "ill", **{option: "age"})
    new = cases(rng, 60, kind, signal)
    found = model.predict(new)
    own = found["p_value_True"].where(new["ill"], found["p_value_False"])
    return (own > 0.1).mean(), (found["answer"] == new["ill"]).mean()


def main():
    print("| Features | Cases | Signal | Age left in | `--confounds age` |\n|---|---|---|---|---|")
    for kind, n, signal in product(KINDS, sized((60, 300), [60]), sized((0, 2), [2])):
        cells = (
            np.mean([held_and_right(s, n, kind, signal, option) for s in range(STUDIES)], axis=0)
            for option in ("ignore", "confounds")
        )
        figures = " | ".join(f"{100 * held:.0f} / {100 * right:.0f}" for held, right in cells)
        print(f"| {kind} | {n} | {signal} | {figures} |", flush=True)


if __name__ == "__main__":
    run(main)
