"""Scores and false positives where the label depends on a confound alone, and power where not.

    python -m benchmarks.steps.confounds [--studies 100] [--cases 80] [--models auto,pls-svm]

"Plain" is in-fold removal alone with free permutations; "fewcase" is what `--confounds` does.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import run, sized
from fewcase.analyses.run import Candidates
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases
from fewcase.steps.confounds import BalanceLabels
from fewcase.validation.evaluation import run_evaluation

FEATURES, STUDIES, MODELS = 30, sized(100, 1), sized("auto,pls-svm", "auto")
FIVE_FOLDS = StratifiedKFold(5, shuffle=True)  # one repeat, to afford many studies
KINDS = {
    "linear": lambda c, noise, rng: c + noise,
    "binary noise": lambda c, noise, rng: noise > 0.5,
    "binary, confounded": lambda c, noise, rng: c + noise > 0.5,
    "skewed noise": lambda c, noise, rng: np.exp(2 * noise),
    "skewed, confounded": lambda c, noise, rng: np.exp(c + noise),
    "waves": lambda c, noise, rng: np.sin(c * rng.uniform(1, 4, FEATURES)) + 0.3 * noise,
    "steps": lambda c, noise, rng: (c > rng.normal(size=FEATURES)) + 0.3 * noise,
    "spread": lambda c, noise, rng: np.exp(c / 2) * noise,
}


def table(kind, n, signal, seed):
    rng = np.random.default_rng(seed)
    c = rng.normal(size=n)
    y = rng.random(n) < expit(2.5 * c)
    noise = rng.normal(size=(n, FEATURES))
    noise[:, :10] += signal * (y[:, None] - 0.5)
    X = KINDS[kind](c[:, None], noise, rng).astype(float)
    return pd.DataFrame(X).assign(age=70 + 8 * c, sex=rng.choice(["F", "M"], n), label=y)


def both_ways(frame, model, seed):
    """Score and p-value, plain and then as fewcase does it; and whether it balanced."""
    options = FitOptions(label="label", confounds="age,sex", model=model)
    # Binary rows can be equal by chance, and are not copies.
    cases = replace(load_cases(frame, options), together=None)
    asked = Candidates.of(cases, options, seed, 1)
    ours = asked.engines[model]
    plain = replace(ours, recipe=ours.recipe.without(BalanceLabels))
    found = []
    for engine, design in ((plain, replace(asked.design, strata=None)), (ours, asked.design)):
        result = run_evaluation(engine, design, FIVE_FOLDS, 99, np.random.default_rng(seed))
        found += [result.balanced_accuracy.value, result.p_value <= 0.05]
    return [*found, ours.recipe.has(BalanceLabels)]


def main(studies=STUDIES, cases=80, models=MODELS):
    print(f"{'':38}{'plain':>16}{'fewcase':>16}\n{'':38}" + "   score  p≤0.05" * 2 + "  balanced")
    settings = [(kind, 0) for kind in KINDS] + [("linear", 1.0), ("binary, confounded", 1.5)]
    for model in models.split(","):
        for number, (kind, signal) in enumerate(sized(settings, settings[:2])):
            seeds = range(number * studies, (number + 1) * studies)
            found = [both_ways(table(kind, cases, signal, s), model, s) for s in seeds]
            name = f"{model}, {kind}{', signal' if signal else ''}"
            row = "{:38}{:8.3f}{:8.0%}{:8.3f}{:8.0%}{:10.0%}"
            print(row.format(name, *np.mean(found, axis=0)), flush=True)


if __name__ == "__main__":
    run(main)
