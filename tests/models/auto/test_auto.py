"""The default model finds few markers, and does not fool itself in looking for them."""

import tracemalloc

import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from support import gaussian_cases

import fewcase
from fewcase.core.decisions import Fold
from fewcase.models.auto import members
from fewcase.models.auto.features import FoldFeatures
from fewcase.report.sections.evaluation import chance, performance


def planted(n, features=2000, shift=2.0, n_classes=2, seed=0):
    """Three markers for each class but the first."""
    X, y = np.random.default_rng(seed).normal(size=(n, features)), np.arange(n) % n_classes
    X[:, : 3 * n_classes - 3] += shift * (y[:, None] == 1 + np.arange(3 * n_classes - 3) // 3)
    return X, y


def accuracies(X, y, n_train):
    models = fewcase.AutoClassifier(), fewcase.BlendClassifier()
    return [m.fit(X[:n_train], y[:n_train]).score(X[n_train:], y[n_train:]) for m in models]


def features_of(X, subjects=None):
    return FoldFeatures.of(X, Fold.first(len(X), len(X)), subjects, None)[0]


@pytest.mark.parametrize(("n_classes", "n_train"), [(2, 60), (4, 100), (2, 200)])
def test_finds_three_markers_among_thousands(n_classes, n_train):
    auto, blend = accuracies(*planted(n_train + 300, n_classes=n_classes), n_train)
    assert auto > 0.87
    assert auto > blend + 0.15


def test_finds_markers_under_shared_noise():
    X, y = planted(360, 1000)
    rng = np.random.default_rng(1)
    X += rng.normal(size=(len(X), 3)) @ rng.choice([-2.0, 2.0], size=(3, 1000))
    assert accuracies(X, y, 60)[0] > 0.85
    assert fewcase.evaluate(X[:60], y[:60], permutations=99).p_value == 0.01


def test_finds_markers_that_differ_in_spread():
    X, y = planted(380, 300, shift=0)
    X[:, :3] *= 1 + 4 * y[:, None]
    assert accuracies(X, y, 80)[0] > 0.85
    assert fewcase.evaluate(X[:80], y[:80], permutations=99).p_value == 0.01


def test_each_inner_fold_ranks_by_the_f_statistics_of_its_own_rows():
    X, y = gaussian_cases((8, 12, 10), 40)
    features = features_of(X)
    assert features.factors.shape[1] == 1
    trains = members._inner_training(features.subjects, y)
    shares = members._unexplained(features, y, trains, trains.sum(axis=1, keepdims=True), 2)[0][1]
    for rows, own in zip(trains > 0, shares, strict=True):
        expected = f_classif(features.scores[rows].astype(float), y[rows])[0]
        np.testing.assert_allclose((1 / own - 1) * (rows.sum() - 3) / 2, expected, atol=2e-3)


@pytest.mark.parametrize("n", [40, 170])
def test_a_left_out_output_owes_nothing_to_its_own_label(n, monkeypatch):
    X, y = planted(n, 300)
    features = features_of(X)
    trains = members._inner_training(features.subjects, y)
    monkeypatch.setattr(members, "_inner_training", lambda *_: trains)
    held = trains[0] == 0
    first, second = (
        members.fit_members(features, each, each[:, None] - 0.5)[1] for each in (y, y ^ held)
    )
    np.testing.assert_allclose(first[:, held], second[:, held], atol=1e-6)
    assert np.abs(first - second)[:, ~held].max() > 0.01


def test_left_out_logits_are_at_chance_on_noise_only_if_subjects_stay_whole():
    rng, subjects = np.random.default_rng(0), np.arange(20).repeat(3)
    y, right = subjects % 2, {True: [], False: []}
    for _ in range(8):
        X = rng.normal(size=(20, 300))[subjects] + 0.3 * rng.normal(size=(60, 300))
        for whole, found in right.items():
            state = fewcase.AutoClassifier().fit(X, y, subjects if whole else None).state_
            found.append(np.mean(state.left_out_logits.argmax(axis=1) == y))
    assert np.mean(right[True]) < 0.62
    assert np.mean(right[False]) > 0.95


@pytest.mark.parametrize(("n", "features"), [(45, 200), (180, 12), (700, 8)])
@pytest.mark.parametrize("priors", [None, [0.6, 0.3, 0.1]])
def test_a_fold_gives_the_probabilities_of_a_fit(n, features, priors):
    X, y = planted(n + 20, features, 1.0, 3)
    X += np.outer(np.random.default_rng(1).normal(size=len(X)), np.linspace(-2, 2, features))
    model, subjects = fewcase.AutoClassifier(priors), np.arange(len(X)) // 2
    fold = next(model.prepare(X, [Fold.first(n, len(X))], subjects))
    model.fit(X[:n], y[:n], subjects[:n])
    assert model.state_.factors.axes.shape[1] > 0
    found = fold.decide(y[None, :n], 3, scored=True).scores[0]
    np.testing.assert_allclose(found, model.predict_proba(X[n:]), atol=1e-5)


def test_probabilities_can_be_taken_at_face_value():
    said, right = [], []
    for seed in range(12):
        X, y = planted(360, 300, 1.3, seed=seed)
        model = fewcase.AutoClassifier().fit(X[:60], y[:60])
        said.append(model.predict_proba(X[60:]).max(axis=1).mean())
        right.append(model.score(X[60:], y[60:]))
    assert np.mean(said) == pytest.approx(np.mean(right), abs=0.04)


@pytest.mark.parametrize("n", [2, 3, 5, 30, 200])
@pytest.mark.parametrize("width", [1, 200])
@pytest.mark.parametrize("kind", ["constant", "copies", "label"])
def test_degenerate_tables_give_finite_answers(n, width, kind):
    y = np.arange(n) % 2
    column = {"constant": np.ones(n), "copies": np.sin(np.arange(n)), "label": 1.0 * y}[kind]
    X = np.tile(column[:, None], width)
    model = fewcase.AutoClassifier()
    assert np.isfinite(model.fit(X, y).predict_proba(X)).all()
    fold = next(model.stand_in.prepare(np.vstack([X, X]), [Fold.first(n, 2 * n)], None))
    quick = fold.decide(y[None], 2, scored=True)
    assert np.isfinite(quick.scores).all()
    if kind == "label" and n >= 30:
        assert model.score(X, y) == np.mean(quick.predicted == y) == 1


def test_constant_features_and_the_names_of_classes_change_nothing():
    X, y = planted(60, 50, 1.0, 3)
    expected = fewcase.AutoClassifier().fit(X[:40], y[:40]).predict_proba(X[40:])
    wider = np.hstack([X, np.ones((60, 100))])
    found = fewcase.AutoClassifier().fit(wider[:40], 2 - y[:40]).predict_proba(wider[40:])
    np.testing.assert_allclose(found[:, ::-1], expected, atol=1e-4)


def test_a_fold_of_scans_takes_about_as_much_memory_as_the_scans():
    X = np.random.default_rng(0).standard_normal((100, 100_000), dtype=np.float32)
    model, labels = fewcase.AutoClassifier(), np.arange(80)[None] % 2
    model.fit(X[:80, :2000], labels[0])
    tracemalloc.start()
    next(model.prepare(X, [Fold.first(80, 100)], None)).decide(labels, 2, scored=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * X.nbytes


def test_the_report_says_what_the_model_leaned_on_and_what_was_permuted():
    few = fewcase.evaluate(*planted(60, 1000), permutations=99)
    assert few.p_value == 0.01
    assert "leaned on few features:" in " ".join(performance(few).paragraphs)
    assert "on 50 folds, of a quicker classifier" in chance(few).methods

    X, y = planted(60, 300, shift=0)
    noise, many = (
        fewcase.evaluate(X + shift * y[:, None], y, permutations=0) for shift in (0, 0.3)
    )
    assert "broadly" in " ".join(performance(many).paragraphs)
    assert "features" not in " ".join(performance(noise).paragraphs)
    assert "quicker" not in chance(fewcase.evaluate(X, y, "blend", permutations=19)).methods


def test_a_comparison_permutes_with_the_stand_in():
    result = fewcase.compare(*planted(30, 200), ["auto", "blend"], cv=3, permutations=39)
    assert result.best == "auto"
    assert result.selection.permutation.stand_in
    assert result.selection.p_value == 0.025
