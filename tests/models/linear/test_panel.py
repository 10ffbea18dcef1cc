"""The panel's selection, its weights and its refusals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit
from support import gaussian_cases

import fewcase
from fewcase.core.decisions import Fold, softmax
from fewcase.models.linear import panel as settings


def planted(seed, per_class=30, features=2000, markers=3, shift=2):
    X, y = gaussian_cases((per_class, per_class), features, shift=0, seed=seed)
    X[:, :markers] += shift * y[:, None]
    return X, y


def plain_forward_selection(X, y, size):
    """The method as the docs give it, by solving for every candidate."""
    n, classes = len(y), np.unique(y)
    clipped = X
    for _ in range(6):
        clipped = X.clip(*(clipped.mean(0) + side * 2 * clipped.std(0) for side in (-1, 1)))
    Z = (clipped - clipped.mean(0)) / clipped.std(0)
    means = np.array([Z[y == k].mean(0) for k in classes])
    within = np.cov((Z - means[y]).T, bias=True)
    squares = np.corrcoef((Z - means[y]).T) ** 2
    shrunk = within * squares / (squares + 8 / n)
    np.fill_diagonal(shrunk, within.diagonal() + 1 / n**0.5)

    def cost(kept):
        gaps = [(means[k] - means[j])[kept] for k in classes for j in range(k)]
        return sum(1 / (4 + g @ np.linalg.solve(shrunk[np.ix_(kept, kept)], g)) for g in gaps)

    kept = []
    for _ in range(size):
        kept.append(min(set(range(X.shape[1])) - set(kept), key=lambda j: cost([*kept, j])))
    weights = np.linalg.solve(shrunk[np.ix_(kept, kept)], means[:, kept].T).T / clipped.std(0)[kept]
    return kept, weights - weights[0]


@pytest.mark.parametrize("counts", [(15, 25), (12, 14, 16)])
def test_it_is_the_documented_forward_selection(counts):
    X, y = gaussian_cases(counts, 20, shift=1.5)
    X += 0.7 * np.random.default_rng(1).normal(size=(len(y), 1))
    found = fewcase.PanelClassifier(4).fit(X, y)
    kept, weights = plain_forward_selection(X, y, 4)
    assert found.selected_.tolist() == kept
    weights = weights[-len(found.coef_) :]
    slope = found.coef_[-1, 0] / weights[-1, 0]
    assert slope > 0
    np.testing.assert_allclose(found.coef_, slope * weights, atol=1e-9)


def test_with_many_cases_it_agrees_with_a_plain_discriminant():
    X, y = planted(0, 1000, 3, shift=1)
    ours = fewcase.PanelClassifier(3).fit(X, y).predict_proba(X)
    assert np.abs(ours - LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)).mean() < 0.02


def test_the_attributes_give_the_probabilities():
    X, y = gaussian_cases((20, 20, 20), 50, shift=2)
    model = fewcase.PanelClassifier().fit(X, y)
    logits = (3 * X)[:, model.selected_].clip(*model.bounds_) @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(softmax(logits), model.predict_proba(3 * X))


def test_it_finds_planted_markers_and_auto_stops_near_them():
    cases = [planted(seed) for seed in range(8)]
    assert all({0, 1, 2} < set(fewcase.PanelClassifier().fit(*own).selected_) for own in cases)
    sizes = [len(fewcase.PanelClassifier("auto").fit(*own).selected_) for own in cases]
    assert 2.5 <= np.mean(sizes) <= 4


def test_a_copy_of_a_chosen_feature_is_passed_over():
    X, y = planted(0, 50, 40, markers=2)
    X[:, 5:9] = X[:, [0]] + 0.01 * X[:, 5:9]
    assert 1 in fewcase.PanelClassifier(2).fit(X, y).selected_


def test_on_noise_it_is_not_confident():
    X, y = planted(0, 100, markers=0)
    said = fewcase.PanelClassifier().fit(X[:60], y[:60]).predict_proba(X[60:])
    assert np.abs(said - 0.5).mean() < 0.2


@pytest.mark.parametrize("size", [5, "auto"])
def test_a_held_out_label_changes_nothing_about_its_prediction(size):
    X, y = planted(0, 20, 300, shift=1)
    cv, other = PredefinedSplit(np.arange(40) % 4), np.where(np.arange(40) % 4 == 0, 1 - y, y)
    first, second = (
        fewcase.evaluate(X, own, fewcase.PanelClassifier(size), cv=cv, permutations=0).predictions
        for own in (y, other)
    )
    np.testing.assert_array_equal(first.scores[::4], second.scores[::4])
    assert (first.scores[1::4] != second.scores[1::4]).any()


@pytest.mark.parametrize("size", [3, "auto"])
def test_a_batch_with_a_short_list_equals_one_fit_each(size):
    X, y = planted(0, 20, 500)
    X = np.round(X)  # ties
    labellings = np.random.default_rng(0).permuted(np.tile(y[:30], (20, 1)), axis=1)
    model = fewcase.PanelClassifier(size)
    batch = next(model.prepare(X, [Fold.first(30, 40)], None)).decide(labellings, 2, scored=False)
    each = [model.fit(X[:30], labels).predict(X[30:]) for labels in labellings]
    np.testing.assert_array_equal(batch.predicted, each)


def test_inner_folds_keep_subjects_whole():
    X, y = gaussian_cases((10, 10), 200, shift=0)
    X, y, subjects = X.repeat(6, axis=0), y.repeat(6), np.arange(20).repeat(6)
    apart, whole = (
        fewcase.PanelClassifier().fit(X, y, groups).coef_ for groups in (None, subjects)
    )
    assert np.abs(whole).sum() < np.abs(apart).sum() / 3


def test_a_text_column_is_one_feature_and_enters_whole():
    X, y = gaussian_cases((40, 40), settings._LISTED + 20, shift=0)
    words = np.where(y, np.resize(["a", "b"], 80), np.resize(["c", "d", "e"], 80))
    frame = pd.DataFrame(X).add_prefix("x").assign(word=words)
    assert fewcase.evaluate(frame, y, fewcase.PanelClassifier(1), permutations=0).accuracy > 0.95


@pytest.mark.parametrize(
    ("size", "shape", "message"),
    [
        (11, (40, 10), "larger than the table, which has 10 features. Ask for 10 or fewer"),
        (11, (20, 50), "needs at least 22 cases, and there are 20. Ask for 10 or fewer"),
        *[(size, (20, 5), "a count from 1, or auto") for size in (0, -1, 2.5, "five", True)],
    ],
)
def test_a_bad_size_is_refused(size, shape, message):
    X, y = gaussian_cases((shape[0] // 2,) * 2, shape[1])
    model = fewcase.PanelClassifier(size)
    for job in (model.fit, lambda *own: fewcase.evaluate(*own, model)):
        with pytest.raises(fewcase.InputError, match=message):
            job(X, y)
    with pytest.raises(fewcase.InputError, match=message):
        fewcase.study(X, y, panel=size)
