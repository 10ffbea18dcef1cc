import json
from itertools import islice

import numpy as np
import pytest
from matplotlib.figure import Figure
from planning.brute_force import class_means, counted_errors, excess_errors
from scipy.stats import binomtest, norm

from fewcase import InputError, plan
from fewcase.planning.planner import least_size
from fewcase.planning.simulation import GaussianClass


def brute_force(found, runs):
    design = found.design
    means = class_means(found.best_accuracy, design.n_classes, design.n_used)
    rng = np.random.default_rng(0)
    studies = excess_errors(design.model, means, found.counts, design.n_features, rng, 1024)
    return np.array(list(islice(studies, runs)))


@pytest.mark.parametrize(
    ("features", "model", "options", "runs"),
    [
        (10, "lda", {}, 300),
        (30, "lda", {"ratio": "1:4"}, 100),
        (6, "lda", {"n_classes": 4}, 100),
        (2, "lda", {"n_classes": 4}, 200),
        (6, "qda", {"ratio": "1:4"}, 150),
        (15, "qda", {}, 50),
        (14, "qda", {"n_classes": 4}, 30),
        (8, "naive-bayes", {}, 150),
        (70, "naive-bayes", {"n_classes": 3}, 30),
        (300, "lda", {"informative": 8}, 150),
        (10, "lda", {"informative": 8, "n_classes": 3}, 150),
        (200, "qda", {"informative": 6}, 100),
    ],
)
def test_scikit_learn_loses_what_was_planned(features, model, options, runs):
    found = plan(features, 0.85, model, 0.02, **options)
    excess, predicted = brute_force(found, runs), 0.85 - found.expected_accuracy
    assert 0.018 < predicted <= 0.02
    assert abs(excess.mean() - predicted) < 3.5 * excess.std() / np.sqrt(runs) + 0.0005


@pytest.mark.parametrize(("features", "model", "runs"), [(12, "lda", 800), (14, "qda", 300)])
def test_the_assurance_holds(features, model, runs):
    found = plan(features, 0.9, model, assurance=0.8)
    assert 0.8 <= found.probability < 0.84
    met = int(np.sum(brute_force(found, runs) <= 0.02))
    assert binomtest(met, runs, found.probability).pvalue > 0.005


def test_a_mixture_plan_agrees_with_scikit_learns_em():
    found = plan(3, 0.9, "mixture", cases=40)
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * found.distance / 8**0.5
    classes = [GaussianClass(corners[:2]), GaussianClass(corners[2:])]
    errors = counted_errors("mixture", classes, (40, 40), 80, np.random.default_rng(0))
    assert found.expected_accuracy == pytest.approx(1 - errors.mean(), abs=0.008)
    assert found.proxy.per_class == 2 * found.proxy.per_subclass


@pytest.mark.parametrize(
    ("features", "accuracy", "lda", "qda"),
    [(7, 0.8, 46, 139), (10, 0.9, 46, 129), (30, 0.85, 174, 1351)],
)
def test_known_sizes(features, accuracy, lda, qda):
    assert plan(features, accuracy).per_class == pytest.approx(lda, rel=0.06)
    assert plan(features, accuracy, "qda").per_class == pytest.approx(qda, rel=0.06)


def test_very_many_features_follow_the_asymptotic_formula():
    found = plan(10_000, 0.8)
    n, squared = found.per_class, (2 * norm.ppf(0.8)) ** 2
    margin = squared / 2 / np.sqrt((squared + 20_000 / n) / (1 - 10_000 / (2 * n)))
    assert norm.cdf(margin) == pytest.approx(0.78, abs=1e-4)
    sizes = [option.per_class for option in found.by_informative]
    assert sizes == sorted(sizes)
    assert sizes[1] == pytest.approx(plan(10_000, 0.8, informative=10).per_class, rel=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_the_size_is_the_least_that_meets_the_goal(seed):
    rng = np.random.default_rng(seed)
    question = {
        "n_features": int(rng.integers(1, 20)),
        "accuracy": rng.uniform(0.65, 0.97),
        "within": rng.uniform(0.01, 0.04),
        "ratio": rng.uniform(1, 5),
    }
    found = plan(**question)
    assert plan(**question, cases=found.per_class).expected_accuracy == found.expected_accuracy
    fewer = plan(**question, cases=found.per_class - 1).expected_accuracy
    assert fewer < question["accuracy"] - question["within"] <= found.expected_accuracy


def test_without_an_accuracy_the_largest_size_is_taken():
    found = plan(10)
    assert [row.best_accuracy for row in found.by_accuracy] == [0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
    assert found.per_class == max(row.per_class for row in found.by_accuracy)
    assert found.by_accuracy[3].per_class == plan(10, 0.85).per_class


def test_a_goal_or_accuracy_may_be_said_in_either_way():
    expected = plan(10, 0.85, within=0.05).per_class
    assert plan(10, 0.85, target=0.8).per_class == expected
    assert plan(10, auc=norm.cdf(np.sqrt(2) * norm.ppf(0.85)), within=0.05).per_class == expected


def test_an_unreachable_target_is_named():
    found = plan(10, 0.85, target=0.85)
    assert (found.reachable, found.per_class) == (False, None)
    assert "unreachable" in str(found)
    table = plan(10, target=0.87)
    assert [row.per_class is None for row in table.by_accuracy] == [True] * 4 + [False] * 2
    assert table.best_accuracy == 0.9
    assert "unreachable" in str(plan(10, 0.85, target=0.9, cases=50))


@pytest.mark.parametrize("ratio", ["4:1", (8, 2), 0.25])
def test_a_size_counts_the_smallest_class(ratio):
    found = plan(10, 0.85, ratio=ratio, cases=30)
    assert (found.counts, found.total) == ((120, 30), 150)


def test_the_test_set_gives_the_precision():
    test = plan(10, 0.85, ratio="1:4", precision=0.03).measurement

    def half_width(trials):
        interval = binomtest(round(test.assumed * trials), trials).proportion_ci(method="wilson")
        return (interval.high - interval.low) / 2

    assert half_width(test.sensitivity.counts[0]) == pytest.approx(0.03, abs=2e-4)
    assert half_width(test.specificity.counts[1]) == pytest.approx(0.03, abs=2e-4)
    counts = np.array(test.accuracy.counts)
    rates = np.random.default_rng(0).binomial(counts, test.assumed, (20_000, 2)) / counts
    assert 1.96 * rates.mean(axis=1).std() == pytest.approx(0.03, rel=0.03)


def test_a_plan_shows_itself():
    found = plan(2, 0.8, n_classes=5)
    assert "along a circle" in found.paragraph
    assert json.loads(found.to_json())["paragraph"] == found.paragraph
    curve = found.to_frame().set_index("per_class")
    assert curve.expected_accuracy[found.per_class] == found.expected_accuracy
    assert curve.expected_accuracy.is_monotonic_increasing
    line = found.plot(Figure().subplots()).lines[0]
    np.testing.assert_array_equal(line.get_ydata(), curve.expected_accuracy)


@pytest.mark.parametrize("start", [1, 70, 10**9])
@pytest.mark.parametrize(
    "excess_error", [lambda n: 1 / n, lambda n: np.exp(-n / 20), lambda n: 0.4 * (n < 300)]
)
def test_the_search_finds_the_first_size(excess_error, start):
    expected = next(n for n in range(3, 1000) if excess_error(n) <= 0.0123)
    assert least_size(excess_error, 0.0123, (3, 10**9), start, 1e-4) == expected
    assert least_size(excess_error, 0.0123, (3, expected - 1), start, 1e-4) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_features": 0}, "from 1 to"),
        ({"accuracy": 0.5}, r"above chance \(0.5\)"),
        ({"accuracy": 0.25, "n_classes": 4}, r"above chance \(0.25\)"),
        ({"accuracy": 85}, "write 0.85"),
        ({"accuracy": float("nan")}, "above chance"),
        ({"accuracy": 0.8, "auc": 0.9}, "not both"),
        ({"auc": 0.9, "n_classes": 3}, "two classes"),
        ({"within": 0}, "from 0.001"),
        ({"within": 0.02, "target": 0.8}, "one goal"),
        ({"assurance": 1}, "to 0.99"),
        ({"model": "csl"}, "'lda', 'qda'"),
        ({"n_classes": 1}, "from 2 to 20"),
        ({"ratio": "1:x"}, "such as 1:4"),
        ({"ratio": "0:1"}, "such as 1:4"),
        ({"ratio": "1:2", "n_classes": 3}, "each of 3"),
        ({"informative": 11}, "from 1 to 10"),
        ({"n_components": 2}, "--model mixture"),
        ({"model": "mixture", "n_features": 51}, "1 to 50"),
        ({"model": "qda", "cases": 10}, "11 or more"),
        ({"precision": 0}, "from 0.001"),
    ],
)
def test_impossible_values_name_the_range(options, message):
    with pytest.raises(InputError, match=message):
        plan(**{"n_features": 10, **options})
