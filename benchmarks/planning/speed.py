"""Simulated curves against a scikit-learn loop, and `fewcase plan` against one import.

python -m benchmarks.planning.speed [curves] [commands]
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import fewcase
from benchmarks.common import run, seconds, sized
from fewcase.planning.simulation import GaussianClass
from tests.planning.brute_force import counted_errors

FEATURES = 30
SIZES = np.array(sized([35, 50, 80, 120, 200], [50]))
ONES = np.ones(FEATURES)
EQUAL = [GaussianClass(0.2 * ONES), GaussianClass(-0.2 * ONES)]
UNEQUAL = [EQUAL[0], GaussianClass(-0.2 * ONES, np.linspace(0.7, 1.5, FEATURES))]
MIXED = [GaussianClass(np.outer([0.2, 0.4], sign * ONES)) for sign in (1, -1)]


def curve_speed(name, model, classes, sizes, peer_runs, runs, target):
    """At equal Monte Carlo error, the time that a method takes goes as seconds × variance."""
    peer_runs, runs = sized((peer_runs, runs), (3, 10))
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        start = time.perf_counter()
        errors = np.array([counted_errors(model, classes, (n, n), peer_runs, rng) for n in sizes])
        peer_seconds = time.perf_counter() - start
        simulate = partial(fewcase.simulate_curve, classes, sizes, model, runs=runs)
        curve = simulate()
    own_seconds = seconds(simulate, repeats=1 if model == "mixture" else 3)
    peer_variance, variance = errors.var(axis=1, ddof=1) / peer_runs, curve.standard_error**2
    ratio = peer_seconds * peer_variance.mean() / (own_seconds * variance.mean())
    gap = np.abs(errors.mean(axis=1) - curve.error) / np.sqrt(peer_variance + variance)
    print(
        f"{name:28} {ratio:7.1f} times faster (target {target}); "
        f"{peer_seconds / peer_runs / (own_seconds / runs):.1f} times per run; "
        f"curves differ by at most {gap.max():.1f} standard errors",
        flush=True,
    )


def process_seconds(*command):
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def commands():
    program = Path(sys.executable).with_name("fewcase")
    unit = process_seconds(sys.executable, "-c", "import sklearn.svm")
    print(f"\nimport sklearn.svm takes {unit:.2f} s")
    for options, target in [
        ("--features 2", 1),
        ("--features 10 --accuracy 0.85", 1),
        ("--features 10000", 1),
        ("--features 10000 --ratio 1:4 --assurance 0.8", 1),
        ("--features 10000 --informative 20", 1),
        ("--features 50 --model qda --accuracy 0.85", 3),
        ("--features 50 --model qda", 3),
        ("--features 50 --model qda --assurance 0.8", 3),
    ][: sized(None, 1)]:
        ratio = process_seconds(program, "plan", *options.split()) / unit
        print(f"plan {options:46} {ratio:.2f} times that (target {target} or less)", flush=True)


def curves():
    curve_speed("LDA", "lda", EQUAL, SIZES, 100, 1000, 50)
    curve_speed("LDA, unequal covariances", "lda", UNEQUAL, SIZES, 100, 1000, 50)
    curve_speed("QDA", "qda", EQUAL, SIZES, 100, 200, 10)
    curve_speed("QDA, unequal covariances", "qda", UNEQUAL, SIZES, 100, 200, 10)
    curve_speed("Mixture (N per subclass)", "mixture", MIXED, 2 * SIZES, 120, 400, 3)


if __name__ == "__main__":
    run(curves, commands)
