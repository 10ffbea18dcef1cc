"""Are copies and unnamed replicates kept whole, and are independent rows left alone?

    python -m benchmarks.inputs.replicates [noise] [clean] [cost] [--studies N] [--seed 1]
        [--only "Shared factors"]

noise: a default study's checks and evaluation, with one repeat of the folds and 99 permutations,
where each subject's label is unrelated to its features. Beside it is the score without ties.
clean: how often rows of a table without replicates are tied.
cost: processor time of the search on large tables.

The constants were set on seed 0.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedKFold

import fewcase
from benchmarks.common import cpu_seconds, draw, run, sized, tables
from fewcase.analyses.run import Candidates
from fewcase.core.cases import Cases, Rows
from fewcase.core.design import Design
from fewcase.core.options import FitOptions
from fewcase.core.views import as_view
from fewcase.inputs.load import load_cases
from fewcase.inputs.roles.replicates import with_replicates_together
from fewcase.validation.evaluation import run_evaluation
from fewcase.validation.folds import draw_folds

STUDIES, DRAWS = sized(100, 1), sized(20, 1)
SHAPES = [(40, 40), (400, 3000), (100, 200_000), (2000, 40), (20_000, 40), (200_000, 40)]


def independent(features, rng):
    return lambda n: rng.normal(size=(n, features))


def factors(features, rng, shared=0.5):
    """One to five factors hold the `shared` part of the variance."""
    loadings = rng.normal(size=(rng.integers(1, 6), features))
    loadings *= np.sqrt(shared) / np.linalg.norm(loadings, axis=0)
    own = partial(rng.normal, 0, np.sqrt(1 - shared))
    return lambda n: rng.normal(size=(n, len(loadings))) @ loadings + own((n, features))


def chained(features, rng):
    """Neighbouring features correlate by 0.8, as in a spectrum."""
    return lambda n: lfilter([0.6], [1, -0.8], rng.normal(size=(n, features + 20)))[:, 20:]


def untidy(X, rng):
    """Skewed features, counts and words, with a tenth of the cells empty."""
    table = pd.DataFrame(np.exp(1.5 * X))
    table.iloc[:, ::3] = rng.poisson(20 * table.iloc[:, ::3])
    for j in range(1, 12, 3):
        table[j] = np.where(X[:, j] > 0, "high", "low")
    return table.mask(rng.random(X.shape) < 0.1)


def replicated(
    rng, subjects=(10, 100), rows=(1, 10), features=40, sd=0.4, kind=independent, some=1
):
    """Features and each row's subject. Rows vary within a subject as subjects do, times `sd`."""
    count, sample = rng.integers(*subjects, endpoint=True), kind(features, rng)
    each = rng.integers(*rows, size=count, endpoint=True)
    who = rng.permutation(np.repeat(np.arange(count), np.where(rng.random(count) < some, each, 1)))
    return sample(count)[who] + sd * sample(len(who)), who


def copied(rng, change, features=10, share=1):
    X = rng.normal(size=(rng.integers(20, 61), features))
    again = np.flatnonzero(rng.random(len(X)) < share)
    return np.vstack([X, change(X[again], rng)]), np.r_[: len(X), again]


def made_untidy(rng):
    X, who = replicated(rng, subjects=(10, 40))
    return untidy(X, rng), who


def with_white_noise(rng, kind):
    """Subjects' features are correlated, but the errors of measurement are not."""
    X, who = replicated(rng, sd=0, kind=kind)
    return X + rng.normal(0, 0.4, X.shape), who


def at_sites(rng):
    X, who = replicated(rng, subjects=(10, 40))
    return X + 1.5 * rng.normal(size=(3, X.shape[1]))[who % 3], who


def likert(rng, n):
    items, shared = rng.choice([5, 8, 10, 15, 20, 40]), rng.uniform(0.3, 0.8)
    latent = rng.normal(0, shared**0.5, (n, 1)) + rng.normal(0, (1 - shared) ** 0.5, (n, items))
    return np.digitize(latent + rng.uniform(-1, 0), [-1.2, -0.4, 0.4, 1.2]) + 1.0


def likert_twice(rng):
    X = likert(rng, rng.integers(20, 61))
    return np.vstack([X, X]), np.tile(np.arange(len(X)), 2)


def rounded(X, rng):
    return X.round(rng.integers(1, 4))


def jittered(X, rng):
    return X + rng.normal(0, 0.05, X.shape)


FEW = {"subjects": (10, 40)}
LEAKS = {
    "No replicates": partial(replicated, rows=(1, 1)),
    "Likert items, every row twice": likert_twice,
    "Rounded copies, 10 features": partial(copied, change=rounded),
    "Rounded copies, 4 features": partial(copied, change=rounded, features=4),
    "Noisy copies, 10 features": partial(copied, change=jittered),
    "Noisy copies of a fifth of the rows": partial(copied, change=jittered, share=0.2),
    "10 subjects": partial(replicated, subjects=(10, 10)),
    "10 to 100 subjects": replicated,
    "100 subjects": partial(replicated, subjects=(100, 100)),
    "2 rows each": partial(replicated, rows=(2, 2)),
    "10 rows each": partial(replicated, rows=(10, 10), **FEW),
    "A fifth of the subjects repeated": partial(replicated, rows=(2, 5), some=0.2),
    "SD 0.1": partial(replicated, sd=0.1, **FEW),
    "500 features": partial(replicated, features=500, **FEW),
    "Shared factors": partial(replicated, kind=factors),
    "Shared factors, 10 subjects": partial(replicated, kind=factors, subjects=(10, 10)),
    "Shared factors, 2 rows each": partial(replicated, kind=factors, rows=(2, 2)),
    "Shared factors, a fifth repeated": partial(replicated, kind=factors, rows=(2, 5), some=0.2),
    "Strong factors": partial(replicated, kind=partial(factors, shared=0.8)),
    "Correlated neighbours": partial(replicated, kind=chained),
    "Correlated neighbours, 10 subjects": partial(replicated, kind=chained, subjects=(10, 10)),
    "Correlated neighbours, 2 rows each": partial(replicated, kind=chained, rows=(2, 2)),
    "Shared factors, independent errors": partial(with_white_noise, kind=factors),
    "Correlated neighbours, independent errors": partial(with_white_noise, kind=chained),
    "Skew, counts, words and gaps": made_untidy,
    "Three unnamed sites": at_sites,
    "Beyond the aim: SD 0.7": partial(replicated, sd=0.7, **FEW),
    "Beyond the aim: 10 features": partial(replicated, features=10, **FEW),
}


def genotypes(rng, n):
    features = rng.choice([10, 30, 100, 1000])
    sample, rare = chained(features, rng), rng.uniform(0, 1.6, features)
    return 1.0 * (sample(n) > rare) + (sample(n) > rare)


def counts(rng, n):
    features = rng.choice([5, 20, 100, 1000])
    level = rng.normal(0, 1.5, features) + rng.normal(0, 0.5, (n, 1))
    return 1.0 * rng.poisson(np.exp(level + factors(features, rng)(n)))


def ranks(rng, n):
    """Of the cases in each feature, or of the items by each case."""
    return rankdata(factors(rng.choice([5, 10, 40]), rng)(n), axis=rng.integers(2))


def symptoms(rng, n):
    return 1.0 * (likert(rng, n) > 3)


def measurements(rng, n):
    return factors(rng.choice([1, 2, 3, 5, 10, 40, 500]), rng, rng.uniform(0, 0.9))(n).round(2)


def clusters(rng, n):
    """Two to five classes or sites, far apart."""
    count, features = rng.integers(2, 6), rng.choice([5, 40, 500])
    centres = rng.uniform(0.5, 3) * rng.normal(size=(count, features))
    return centres[np.arange(n) % count] + rng.normal(size=(n, features))


CLEAN = {
    "Likert items": likert,
    "Symptoms": symptoms,
    "Genotypes": genotypes,
    "Ranks": ranks,
    "Counts": counts,
    "Measurements": measurements,
    "Large clusters": clusters,
}


@dataclass
class OneRepeat:
    """The default folds once instead of ten times, to afford many studies."""

    design: Design
    random_state: int | None = None

    def get_n_splits(self):
        return 5

    def split(self, X, labels, groups):
        rng = np.random.default_rng(self.random_state)
        folds = draw_folds(self.design, None, rng, labels, most_repeats=1).folds
        return [(fold.train, fold.test) for fold in folds]


def one_study(make, rng):
    """The score, whether p ≤ 0.05, the subjects found per true one, and the score without ties."""
    X, who = make(rng)
    y = rng.permutation(np.arange(who.max() + 1) % 2)[who]
    options = FitOptions(label="label")
    cases = load_cases(pd.DataFrame(X).add_prefix("x").assign(label=y), options)
    asked = Candidates.of(cases, options, 0, 1)
    result = run_evaluation(asked.engines["auto"], asked.design, OneRepeat(asked.design), 99, rng)
    naive = fewcase.evaluate(cases.view, y, cv=StratifiedKFold(5, shuffle=True), permutations=0)
    found = asked.design.counted.count / (who.max() + 1)
    return (
        result.balanced_accuracy.value,
        result.p_value <= 0.05,
        found,
        naive.balanced_accuracy.value,
    )


def noise(studies=STUDIES, seed=1, only=""):
    print("| Rows | Score | p ≤ 0.05 | Subjects found | Score without ties | Stops |")
    print("|---" * 6 + "|")
    for number, (name, make) in enumerate(LEAKS.items()):
        if not name.startswith(only):
            continue
        found = []
        for rng in np.random.default_rng([seed, number]).spawn(studies):
            with suppress(fewcase.InputError):
                found.append(one_study(make, rng))
        score, significant, subjects, naive = 100 * np.mean(found, axis=0)
        error = 100 * np.std(found, axis=0)[0] / len(found) ** 0.5
        print(
            f"| {name} | {score:.1f} ± {error:.1f} | {significant:.0f}% | {subjects:.0f}% "
            f"| {naive:.0f} | {studies - len(found)} |",
            flush=True,
        )


def as_cases(X, y):
    """As the search gets them. The checks on columns have a benchmark of their own."""
    return Cases(Rows(pd.DataFrame(index=range(len(y))), y), {"table": as_view(X)})


def ties(X, y):
    """The share of the cases that is lost, whether any were identical, and whether it stops."""
    cases = with_replicates_together(as_cases(X, y))
    identical = any(finding.code == "identical-rows" for finding in cases.rows.findings)
    try:
        return 1 - cases.design().counted.count / len(y), identical, False
    except fewcase.InputError:
        return 1, identical, True


def show_ties(name, found):
    lost, identical, stopped = np.transpose(found)
    print(
        f"| {name} | {len(lost)} | {np.mean(lost > 0):.1%} | {identical.mean():.1%} "
        f"| {np.mean(lost > 0.1):.1%} | {lost.mean():.2%} | {stopped.sum():.0f} |",
        flush=True,
    )


def clean(draws=DRAWS, seed=1):
    rng, every = np.random.default_rng(seed), {}
    print("| Tables | Draws | Any tied | As identical | Over a tenth lost | Cases lost | Stops |")
    print("|---" * 7 + "|")
    for name, make in CLEAN.items():
        sizes = np.repeat((12, 20, 40, 100, 300), 5 * draws)[:: sized(1, 5)]
        show_ties(name, [ties(make(rng, n), np.arange(n) % 2) for n in sizes])
    for name, X, y in tables("curves", "wide"):
        drawn = [draw(y, [size] * 2, rng)[0] for size in (10, 20, 50) for _ in range(draws)]
        every[name] = [ties(X[rows], y[rows]) for rows in drawn]
        if np.any(every[name]):
            show_ties(name, every[name])
    show_ties(f"All {len(every)} real tables", np.concatenate(list(every.values())))


def cost():
    rng = np.random.default_rng(0)
    print("| Rows | Features | No replicates, s | Pairs, s | Pairs found |\n" + "|---" * 5 + "|")
    for n, features in sized(SHAPES, [(40, 40)]):
        X, who = rng.normal(size=(n, features)), np.arange(n) // 2
        alone = cpu_seconds(partial(with_replicates_together, as_cases(X, who % 2)), 2)
        cases = as_cases(X[who] + 0.3 * rng.normal(size=X.shape), who % 2)
        start = time.process_time()
        together = with_replicates_together(cases).together
        paired, share = time.process_time() - start, np.mean(together[::2] == together[1::2])
        print(f"| {n:,} | {features:,} | {alone:.3f} | {paired:.2f} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    run(noise, clean, cost)
