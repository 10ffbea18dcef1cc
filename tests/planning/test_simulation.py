import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from planning.brute_force import counted_errors
from scipy import stats
from scipy.linalg import toeplitz

from fewcase import InputError, proxy_mse, simulate_curve
from fewcase.planning.sampling.population import bartlett, chi_square
from fewcase.planning.simulation import GaussianClass


def linked(features, correlation=0.5):
    return toeplitz(correlation ** np.arange(features))


POPULATIONS = {
    "equal": [GaussianClass(row, linked(4)) for row in 1.5 * np.eye(4)[:3]],
    "unequal": [GaussianClass(np.zeros(4), linked(4)), GaussianClass(np.ones(4), [1, 2, 3, 0.5])],
    "many": [GaussianClass(np.zeros(13), linked(13)), GaussianClass(np.full(13, 0.5), 1.3)],
    "line": [GaussianClass([x]) for x in (0, 2, 5)],
    "mixed": [
        GaussianClass([[0, 0, 0], [3, 3, 0]], linked(3), weights=[1, 2]),
        GaussianClass([[3, 0, 0], [0, 3, 2]]),
    ],
}


@pytest.mark.parametrize(
    ("name", "model"),
    [(name, model) for name in POPULATIONS for model in ("lda", "qda", "naive-bayes")]
    + [("mixed", "mixture")],
)
def test_curves_agree_with_a_scikit_learn_loop(name, model):
    classes, runs = POPULATIONS[name], 80
    counts = [30] + [60] * (len(classes) - 1)
    errors = counted_errors(model, classes, counts, runs, np.random.default_rng(0))
    curve = simulate_curve(classes, [30], model, ratio=2)
    margin = 3.5 * np.hypot(errors.std() / np.sqrt(runs), curve.standard_error[0])
    # scikit-learn divides a scatter by N where eq. 12 has N - 1.
    assert curve.error[0] == pytest.approx(errors.mean(), abs=margin + 0.002)


@pytest.mark.parametrize(
    ("name", "model"), [("unequal", "lda"), ("equal", "qda"), ("many", "qda"), ("mixed", "lda")]
)
def test_the_standard_error_is_the_spread_between_seeds(name, model):
    curves = [simulate_curve(POPULATIONS[name], [30], model, runs=40, rng=s) for s in range(30)]
    stated = np.sqrt(np.mean([curve.standard_error**2 for curve in curves]))
    assert 0.65 < np.std([curve.error for curve in curves], ddof=1) / stated < 1.45


def test_the_bayes_error_is_the_overlap_of_the_densities():
    classes = [GaussianClass([[-2], [2]], [[[1]], [[0.25]]], [3, 1]), GaussianClass([0.5], 4)]
    x = np.linspace(-15, 15, 30_001)
    first = 0.75 * stats.norm.pdf(x, -2) + 0.25 * stats.norm.pdf(x, 2, 0.5)
    expected = np.trapezoid(np.minimum(first, stats.norm.pdf(x, 0.5, 2)), x) / 2
    curve = simulate_curve(classes, [2000], "mixture", runs=4)
    assert curve.bayes_error == pytest.approx(expected, abs=3e-4)
    assert curve.smallest_subclass.tolist() == [500]
    assert 0 < curve.error[0] - expected < 0.003


@pytest.mark.parametrize("model", ["lda", "qda", "naive-bayes", "mixture"])
def test_identical_classes_stay_at_chance(model):
    curve = simulate_curve([np.zeros(3), np.zeros(3)], [8, 40], model, runs=10)
    np.testing.assert_allclose(curve.error, 0.5)


@pytest.mark.parametrize("model", ["lda", "qda", "naive-bayes", "mixture"])
def test_units_and_offsets_change_nothing(model):
    units, means = np.array([1e-9, 1, 1e6]), np.array([[0.0, 0, 0], [1, 1, 0]])
    plain = [GaussianClass(mean, linked(3)) for mean in means]
    scaled = [GaussianClass((m + 1e4) * units, linked(3) * np.outer(units, units)) for m in means]
    errors = [simulate_curve(classes, [12], model, runs=20).error for classes in (plain, scaled)]
    np.testing.assert_allclose(*errors, atol=1e-6)


def test_the_overlay_recovers_an_excess_that_follows_the_proxy():
    curve = simulate_curve([np.zeros(5), np.ones(5)], [7, 10, 20, 40, 80], runs=20)
    root = np.sqrt(proxy_mse(curve.sizes[1:], 5, "published"))
    error = curve.bayes_error * (1 + 0.1 * np.append(20, root))
    overlay = replace(curve, error=error).overlay("published")
    assert np.isnan(overlay.proxy_decibels[0])
    np.testing.assert_allclose(overlay.relative_excess[1:], 0.1 * root)
    np.testing.assert_allclose(overlay.implied_error[1:], error[1:])
    assert overlay.correlation == pytest.approx(1)
    assert curve.overlay(baseline=curve.error[-1]).relative_excess[-1] == 0


def test_a_curve_shows_itself():
    curve = simulate_curve([np.zeros(5), np.ones(5)], [40, 7, 20], "lda")
    assert curve.to_frame().per_class.tolist() == [7, 20, 40]
    assert json.loads(curve.to_json())["overlay"]["correlation"] is None
    assert f"Bayes error {stats.norm.sf(5**0.5 / 2):.4f}" in str(curve)
    np.testing.assert_array_equal(curve.plot(Figure().subplots()).lines[0].get_ydata(), curve.error)


@pytest.mark.parametrize("dof", [1, 2, 5, 300])
def test_chi_square_draws_are_exact(dof):
    rng = np.random.default_rng(0)
    draws = chi_square(rng, dof, rng.standard_normal(40_000))
    assert stats.kstest(draws, stats.chi2(dof).cdf).pvalue > 0.001


@pytest.mark.parametrize("dof", [2, 9])
def test_bartlett_factors_give_wishart_moments(dof):
    factors = bartlett(np.random.default_rng(0), 20_000, 4, dof)
    scatter = factors @ factors.mT
    np.testing.assert_allclose(scatter.mean(axis=0), dof * np.eye(4), atol=0.1)
    np.testing.assert_allclose(scatter.var(axis=0), dof * (1 + np.eye(4)), rtol=0.08)
    assert np.linalg.matrix_rank(scatter[0]) == min(dof, 4)


@pytest.mark.parametrize(
    ("classes", "sizes", "message"),
    [
        ([[0, 0]], [10], "two or more"),
        ([[0, 0], [1]], [10], "same number of features"),
        ([[0, 0], [1, np.nan]], [10], "finite"),
        ([[0, 0], [1, 1]], [2], "from 3 to"),
        ([[0, 0], [1, 1]], [], "at least one"),
        ([[0, 0], GaussianClass([1, 1], [[1, 2], [2, 1]])], [10], "positive definite"),
        ([[0, 0], GaussianClass([1, 1], [[1, 0.5], [0, 1]])], [10], "symmetric"),
        ([[0, 0], GaussianClass([1, 1], [1, 1, 1])], [10], "shape"),
        ([[0, 0], GaussianClass([1, 1], weights=[1, 1])], [10], "one for each component"),
        (np.zeros((2, 201)), [300], "at most 200"),
    ],
)
def test_bad_descriptions_are_refused(classes, sizes, message):
    with pytest.raises(InputError, match=message):
        simulate_curve(classes, sizes)


def test_the_example_redraws_the_paper(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "salazar.py"
    command = [sys.executable, script, "--out", tmp_path, "--runs", "20", "--figures", "1", "3"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    cells = next(line for line in printed.splitlines() if "a = 0.2" in line).split("|")
    assert [float(cell) for cell in cells[3:7]] == pytest.approx([67, 0.34, 0.234, 0.137], abs=0.01)
    assert len(list(tmp_path.glob("salazar-figure-*.png"))) == 2
