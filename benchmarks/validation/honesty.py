"""Do the intervals cover the truth, and does the permutation test keep its level?

    python -m benchmarks.validation.honesty [--replicates 1000] [--jobs 2] [--save replicates.csv]

The truth is the balanced accuracy, on new cases, of `auto` fitted on all the cases of a replicate.
Width is compared with Nadeau and Bengio's corrected t interval from the same folds.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, stats

import fewcase
from benchmarks.common import balanced_accuracy, draw, run, sized, tables
from fewcase.core.design import make_design
from fewcase.core.parallel import in_parallel
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation, start_engine

REPLICATES, JOBS = sized(1000, 1), sized(-1, 1)
REAL = {
    "support2_hospital_death": (10, 10),
    "ringnorm": (8, 32),
    "thyroid": (10, 10),
    "shuttle": (10, 10),  # the worst covered of the 25 tables at this size
    "spambase": (20, 20),
    "qsar_biodegradation": (8, 32),
    "htru2": (20, 20),
    "waveform": (10, 10, 10),
    "retinopathy_debrecen": (20, 20),
}


@dataclass(frozen=True)
class Recording(Engine):
    """Keeps each fold's balanced accuracy, which the peer's interval needs."""

    per_fold: list = field(default_factory=list)

    def decisions(self, folds, labels, activity):
        decisions = super().decisions(folds, labels, activity)
        for fold, decision in zip(folds, decisions, strict=True):
            self.per_fold.append(balanced_accuracy(labels[fold.test], decision.predicted[0]))
        return decisions


def gaussian(counts, features, rows_each, distance, rng):
    """Subjects of unit variance, half of which is shared by a subject's rows if it has several."""

    def sample(counts, rows_each):
        y = np.repeat([0, 1], counts)
        X = rng.standard_normal((len(y), features), dtype=np.float32).repeat(rows_each, axis=0)
        if rows_each > 1:
            X = (X + rng.standard_normal(X.shape)) / np.sqrt(2)
        y = y.repeat(rows_each)
        return X + y[:, None] * distance / np.sqrt(features), y

    groups = np.arange(sum(counts)).repeat(rows_each) if rows_each > 1 else None
    return *sample(counts, rows_each), groups, *sample((700, 700), 1)


def real(X, y, counts, rng):
    drawn, rest = draw(y, counts, rng)
    rest = np.concatenate([rest[y[rest] == k][:700] for k in range(len(counts))])
    return X[drawn], y[drawn], None, X[rest], y[rest]


def truth(X, y, groups, new_X, new_y):
    return balanced_accuracy(new_y, fewcase.AutoClassifier().fit(X, y, groups).predict(new_X))


def distance_for(accuracy, *shape):
    def gap(distance):
        rng = np.random.default_rng(0)
        return (
            np.mean([truth(*gaussian(*shape, distance, rng)) for _ in range(sized(8, 1))])
            - accuracy
        )

    return optimize.brentq(gap, 0.5, 12, xtol=0.03)


def cells():
    shapes = [((n // 2, n // 2), p, 1) for n in (20, 40, 100) for p in (10, 500)]
    grid = [(shape, accuracy) for accuracy in (0.5, 0.75, 0.95) for shape in shapes]
    grid += [(((4, 16), 10, 1), a) for a in (0.5, 0.75)]
    grid += [(((8, 32), p, 1), a) for p, a in ((10, 0.95), (500, 0.75))]
    grid += [(((20, 80), 10, 1), 0.75)]
    grid += [(((10, 10), p, 3), a) for p, a in ((10, 0.5), (10, 0.75), (500, 0.95))]
    for shape, accuracy in sized(grid, [grid[0], grid[-2]]):
        distance = 0 if accuracy == 0.5 else distance_for(accuracy, *shape)
        name = f"{shape[0]} × {shape[1]}" + (", 3 rows each" if shape[2] > 1 else "")
        yield name, str(accuracy), partial(gaussian, *shape, distance)
    for name, X, y in tables("curves"):
        if name in REAL:
            yield f"{REAL[name]} of {name}", "real", partial(real, X, y, REAL[name])


def replicate(sample, null, seed):
    rng = np.random.default_rng(seed)
    X, y, groups, *new = sample(rng)
    design = make_design(y, groups)
    engine = Recording(**vars(start_engine("auto", X, design, rng, 1)))
    result = run_evaluation(engine, design, None, 99 if null else 0, rng)
    folds = min(5, design.per_class(design.hold_out).min())
    variance = (1 / len(engine.per_fold) + 1 / (folds - 1)) * np.var(engine.per_fold, ddof=1)
    return {
        **vars(result.balanced_accuracy),
        "truth": 0.5 if null else truth(X, y, groups, *new),
        "peer_width": 2 * stats.t.ppf(0.975, len(engine.per_fold) - 1) * np.sqrt(variance),
        "p_value": result.p_value if null else np.nan,
    }


def summary(runs):
    figures = runs.assign(
        covered=runs.truth.between(runs.low, runs.high),
        below=runs.truth < runs.low,
        width=runs.high - runs.low,
        false_positives=(runs.p_value <= 0.05).where(runs.p_value.notna()).astype(float),
    )
    columns = ["truth", "value", "covered", "below", "width", "peer_width", "false_positives"]
    table = 100 * figures.groupby(["signal", "cell"], sort=False)[columns].mean()
    table = table.sort_index()
    near = table.loc["0.75"]
    return (
        f"{table.round(1).to_string()}\n"
        f"Coverage: mean {table.covered.mean():.1f}% (target 94), lowest simulated "
        f"{table.covered.drop('real').min():.1f}% (93), lowest real "
        f"{table.covered['real'].min():.1f}% (92)\n"
        f"Truth below the interval: at most {table.below.max():.1f}% (4)\n"
        f"Width near 0.75: {(near.width / near.peer_width).mean():.3f} times the peer's (1.05)\n"
        f"p <= 0.05 without signal: {table.false_positives.mean():.1f}%, at most "
        f"{table.false_positives.max():.1f}% in a cell (5)"
    )


def main(replicates=REPLICATES, jobs=JOBS, save=""):
    runs = []
    for number, (name, signal, sample) in enumerate(cells()):
        # These are not the seeds on which the interval's constants were set.
        seeds = [(number, i, 2) for i in range(replicates)]
        one = partial(replicate, sample, signal == "0.5")
        found = pd.DataFrame(in_parallel(one, seeds, jobs, threads=False))
        runs.append(found.assign(cell=name, signal=signal))
        if save:
            pd.concat(runs).to_csv(save, index=False)
    print(summary(pd.concat(runs)))


if __name__ == "__main__":
    run(main)
