"""Regional tests and the vote of the top regions, against plain loops."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import f_oneway
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import NearestCentroid
from support import gaussian_cases

from fewcase import GaussianClassifier, ProjectionSVM
from fewcase.analyses.scans.regions import pool_top_regions, score_regions
from fewcase.core.decisions import Fold
from fewcase.core.design import make_design
from fewcase.core.views import View
from fewcase.models.blend import kernels
from fewcase.steps.selection import TopRegions
from fewcase.validation.evaluation import start_engine
from fewcase.validation.folds import draw_folds
from fewcase.validation.permutation import draw_relabelling

MEMBERS = np.split(np.arange(24), 8)


def engine_for(model, X, design, top=None):
    engine = start_engine(model, View(X, kind="voxels"), design, np.random.default_rng(0), 1)
    steps = (TopRegions(MEMBERS, top),) if top else ()
    return replace(engine, recipe=replace(engine.recipe, steps=steps))


def test_p_values_are_those_of_a_plain_loop():
    X, y = gaussian_cases((10, 10), 24, shift=1.5)
    design = make_design(y)
    trial = draw_relabelling(design, 2, 9, np.random.default_rng(0), batched=False)
    tested = np.concatenate([fold.test for fold in trial.folds])

    def accuracy(own, labels):
        fits = (
            (NearestCentroid().fit(X[f.train][:, own], labels[f.train]), f) for f in trial.folds
        )
        predicted = np.concatenate([fit.predict(X[f.test][:, own]) for fit, f in fits])
        return round(balanced_accuracy_score(labels[tested], predicted), 9)

    table = np.array(
        [[accuracy(own, labels) for labels in trial.labellings] for own in MEMBERS[:3]]
    )
    engine = engine_for(NearestCentroid(), X, design)
    scores, _ = score_regions(engine, MEMBERS[:3], design, 2, 9, np.random.default_rng(0))
    expected = [(row[0], np.mean(row >= row[0]), np.mean(table.max(0) >= row[0])) for row in table]
    found = [(s.balanced_accuracy.value, s.p_value, s.p_corrected) for s in scores]
    np.testing.assert_allclose(found, expected)


def test_the_correction_holds_on_noise():
    found = []
    for seed in range(60):
        X, y = gaussian_cases((8, 12), 24, shift=0, seed=seed)
        design = make_design(y)
        engine = engine_for("pls-svm", X, design)
        scores, _ = score_regions(engine, MEMBERS, design, 2, 39, np.random.default_rng(seed))
        found.append(np.min([(s.p_corrected, s.p_value) for s in scores], axis=0) <= 0.05)
    corrected, raw = np.mean(found, axis=0)
    assert corrected <= 0.12 < raw


def plain_answers(model, X, y, fold, count):
    train, labels = X[fold.train], y[fold.train]
    means = np.transpose([train[:, own].mean(axis=1) for own in MEMBERS])
    best = np.argsort(-f_oneway(*(means[labels == k] for k in set(y))).statistic)[:count]
    fits = ((model.fit(train[:, MEMBERS[r]], labels), MEMBERS[r]) for r in best)
    return best, np.array([fit.predict(X[fold.test][:, own]) for fit, own in fits])


@pytest.mark.parametrize("counts", [(14, 22), (12, 12, 12)])
def test_each_labelling_chooses_and_fits_its_own_regions(counts):
    X, y = gaussian_cases(counts, 24)
    fold, model = Fold(np.arange(28), np.arange(28, 36)), GaussianClassifier()
    labellings = np.random.default_rng(0).permuted(np.tile(y, (4, 1)), axis=1)
    engine = engine_for(model, X, make_design(y), top=3)
    prepared = next(engine.recipe.prepare(engine.features, [fold]))
    found = prepared.decide(labellings[:, fold.train], len(counts), scored=True)
    for i, labels in enumerate(labellings):
        best, (first, second, third) = plain_answers(model, X, labels, fold, 3)
        np.testing.assert_array_equal(found.regions[i], best)
        np.testing.assert_array_equal(found.predicted[i], np.where(second == third, second, first))


def test_pooling_adds_up_the_separate_classifiers():
    X, y = gaussian_cases((9, 12), 24, shift=2)
    design, model = make_design(y), ProjectionSVM()
    engine = engine_for(model, X, design, top=4)
    pooled, chosen = pool_top_regions(engine, design, "loo", 8, np.random.default_rng(0))
    confusion, times = np.zeros((2, 2)), np.zeros(8)
    for fold in draw_folds(design, "loo", None).folds:
        best, answers = plain_answers(model, X, y, fold, 4)
        confusion[y[fold.test[0]]] += np.bincount(answers.ravel(), minlength=2)
        times[best] += 1
    np.testing.assert_allclose(pooled.confusion_matrix, confusion)
    np.testing.assert_allclose(chosen, times / len(y))


def test_choosing_regions_gains_nothing_on_noise():
    scores = []
    for seed in range(40):
        X, y = gaussian_cases((10, 10), 24, shift=0, seed=seed)
        design = make_design(y)
        folds = draw_folds(design, None, np.random.default_rng(seed), most_repeats=1).folds
        scores += [
            *engine_for("pls-svm", X, design, top=1).balanced_accuracies(folds, y[None], None)
        ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


def test_threads_share_the_order_of_a_large_table_only_while_it_is_in_use(monkeypatch):
    monkeypatch.setattr(kernels, "_WORTH_SHARING", 0)
    X = gaussian_cases()[0]
    order = kernels.table_order(X)
    assert kernels.table_order(X) is order
    reversed_order = -order
    del order
    X *= -1
    np.testing.assert_array_equal(kernels.table_order(X), reversed_order)


def test_leave_one_out_intervals_hold_for_case_based_learning_on_noise():
    X, y = gaussian_cases((20, 20), 6000, shift=0)
    design, members = make_design(y), np.split(np.arange(6000), 60)
    engine = engine_for("csl", X, design)
    scores, _ = score_regions(engine, members, design, "loo", 0, np.random.default_rng(0))
    assert (
        np.mean([s.balanced_accuracy.low <= 0.5 <= s.balanced_accuracy.high for s in scores]) > 0.9
    )
