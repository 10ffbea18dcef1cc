"""Do a panel's intervals cover the truth, and does its test keep its level and see the markers?

    python -m benchmarks.models.panel_honesty [--studies 400]

The truth is the balanced accuracy, on 1,000 new cases, of the panel fitted to all of a study's
cases. Tests have 39 permutations.
"""

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import balanced_accuracy, run, sized
from benchmarks.models.panel_accuracy import sparse_task

STUDIES = sized(400, 1)
# Size, cases per class, features, markers, their distance, and the share of the studies to run.
CELLS = [
    (5, 10, 30, 1, 0, 1),
    (5, 30, 300, 1, 0, 1),
    ("auto", 15, 100, 1, 0, 0.5),
    (5, 20, 200, 3, 2.0, 0.5),
    (5, 30, 2000, 3, 12**0.5, 0.25),
]


def study(size, per_class, p, k, distance, rng):
    X, y = sparse_task(p, k, distance, 0, 2 * per_class + 1000 * (distance > 0), rng)
    own, new, model = (
        slice(2 * per_class),
        slice(2 * per_class, None),
        fewcase.PanelClassifier(size),
    )
    found, truth = fewcase.evaluate(X[own], y[own], model, permutations=39, rng=rng), 0.5
    if distance:
        truth = balanced_accuracy(y[new], model.fit(X[own], y[own]).predict(X[new]))
    score = found.balanced_accuracy
    return {
        "score": score.value,
        "truth": truth,
        "covered": score.low <= truth <= score.high,
        "truth below": truth < score.low,
        "p ≤ 0.05": found.p_value <= 0.05,
    }


def main(studies=STUDIES):
    rng = np.random.default_rng(2026)
    for *cell, share in sized(CELLS, CELLS[::3]):
        rows = pd.DataFrame([study(*cell, rng) for _ in range(max(int(share * studies), 1))])
        figures = ", ".join(f"{name} {mean:.1%}" for name, mean in rows.mean().items())
        name = "size {}, {} per class, {} features, {} at distance {:.1f}".format(*cell)
        print(f"{name}, {len(rows)} studies: {figures}", flush=True)


if __name__ == "__main__":
    run(main)
