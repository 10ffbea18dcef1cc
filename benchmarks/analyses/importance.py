"""Does importance name planted markers and nothing else, and what does it cost?

    python -m benchmarks.analyses.importance [naming] [cost] [--studies 60] [--model auto]

Three markers are shifted by 2 SD. On noise a study names nothing unless it beat chance; the last
figure is how often it would even without that rule.
"""

from functools import partial

import numpy as np

import fewcase
from benchmarks.common import cpu_seconds, run, sized
from benchmarks.models.panel_accuracy import sparse_task
from fewcase.analyses import importance
from fewcase.core.options import StudyOptions
from fewcase.jobs.study import evaluated

STUDIES = sized(60, 1)


def naming(studies=STUDIES, model="auto"):
    rng = np.random.default_rng(2027)
    cells = [(2000, 0, False), (2000, 5, False), (200, 0, True)]
    for p, factors, skewed in sized(cells, [(20, 0, True)]):
        named = {12**0.5: [], 0: []}
        for distance in [*named] * studies:
            X, y = sparse_task(p, 3, distance, factors, 60, rng)
            options = StudyOptions(y, model=model, permutations=0, cv=2, independent=True)
            found = importance.relied_on(evaluated(np.exp(X) if skewed else X, options))
            each = [{f.name, *f.together_with} & {"0", "1", "2"} for f in found]
            named[distance].append((sum(map(len, each)) / 3, not all(each), bool(found)))
        (markers, others, _), (*_, on_noise) = (np.mean(own, axis=0) for own in named.values())
        print(
            f"{p} {'skewed' if skewed else 'Gaussian'} features, {factors} shared factors: "
            f"{markers:.0%} of markers named, another feature in {others:.0%} of studies, and any "
            f"on noise in {on_noise:.0%}",
            flush=True,
        )


def cost(model="auto"):
    shapes = [(20, 10), (60, 30), (60, 2000), (100, 10_000), (500, 120), (2000, 50)]
    for n, p in sized(shapes, shapes[:1]):
        X, y = sparse_task(p, 3, 4, 0, n, np.random.default_rng(0))
        ran = evaluated(X, StudyOptions(y, model=model, permutations=0))
        own = cpu_seconds(partial(importance.relied_on, ran), 2)
        whole = cpu_seconds(partial(fewcase.study, X, y, model=model), 2 if n * p < 1000 else 1)
        print(f"{n} × {p}: {own:.2f} s of {whole:.2f} s, adding {own / (whole - own):.0%}")


if __name__ == "__main__":
    run(naming, cost)
