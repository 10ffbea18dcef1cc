import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator
from support import gaussian_cases

from fewcase import ConformalClassifier, InputError


def test_passes_the_estimator_checks():
    check_estimator(ConformalClassifier(full_limit=60), on_skip=None)


@pytest.mark.parametrize("counts", [(10, 14), (10, 5, 8)])
@pytest.mark.parametrize(("features", "shift"), [(4, 1.5), (200, 0)])
def test_leaving_out_each_case_of_a_class_gives_each_rank_once(counts, features, shift):
    """This symmetry is the whole guarantee: it fails if the new case is treated differently."""
    X, y = gaussian_cases(counts, features, shift)
    p_values = [
        ConformalClassifier().fit(np.delete(X, i, axis=0), np.delete(y, i)).p_values(X[[i]])[0, 0]
        for i in np.flatnonzero(y == 0)
    ]
    np.testing.assert_allclose(np.sort(p_values), np.arange(1, 11) / 10)


def subjects_with(labels_each, n_subjects, rng):
    """Rows that resemble their subject far more than their class."""
    subjects = np.repeat(np.arange(n_subjects), 4)
    y = subjects % 2 if labels_each == 1 else np.arange(len(subjects)) % 2
    X = rng.normal(size=(n_subjects, 30))[subjects] + 0.2 * rng.normal(size=(len(y), 30))
    return X + 0.2 * y[:, None], y, subjects


@pytest.mark.parametrize(("labels_each", "full_limit"), [(1, 250), (1, 0), (2, 250)])
def test_new_subjects_are_covered(labels_each, full_limit):
    rng, covered = np.random.default_rng(0), []
    for _ in range(120):
        X, y, subjects = subjects_with(labels_each, 24, rng)
        model = ConformalClassifier(0.2, full_limit).fit(X[:72], y[:72], groups=subjects[:72])
        covered.append(model.predict_set(X[72::3])[np.arange(8), y[72::3]].mean())
    assert 0.8 - 3 * np.std(covered) / 120**0.5 < np.mean(covered) < 0.9


@pytest.mark.parametrize("full_limit", [250, 0])
def test_separate_classes_mostly_get_one_answer_and_it_is_the_prediction(full_limit):
    X, y = gaussian_cases((50, 50, 50), shift=5)
    model = ConformalClassifier(full_limit=full_limit).fit(X[:110], y[:110])
    sets = model.predict_set(X[110:])
    single = sets.sum(axis=1) == 1
    assert single.mean() > 0.7
    np.testing.assert_array_equal(sets.argmax(axis=1)[single], y[110:][single])
    np.testing.assert_array_equal(model.predict(X[110:])[single], y[110:][single])


@pytest.mark.parametrize(("size", "ruled_out"), [(8, False), (9, True)])
def test_ruling_a_class_out_takes_nine_cases(size, ruled_out):
    X, y = gaussian_cases((size, 20), shift=8)
    sets = ConformalClassifier(0.1).fit(X, y).predict_set(X[y == 1][:3] + 0.01)
    assert (sets[:, 0] != ruled_out).all()


@pytest.mark.parametrize("full_limit", [250, 0])
def test_p_values_ignore_units_names_and_other_new_cases(full_limit):
    X, y = gaussian_cases((20, 20, 20))
    model = ConformalClassifier(full_limit=full_limit)
    expected = model.fit(X[:54], y[:54]).p_values(X[54:])
    moved = X[:, ::-1] * np.logspace(-9, 9, 5) + np.logspace(-6, 12, 5)
    model.fit(moved[:54], np.array(["c", "b", "a"])[y[:54]])
    np.testing.assert_allclose([model.p_values(x[None])[0, ::-1] for x in moved[54:]], expected)


def test_identical_cases_rule_nothing_out():
    model = ConformalClassifier().fit(np.ones((40, 3)), np.arange(40) % 2)
    assert (model.p_values(np.ones((1, 3))) == 1).all()


@pytest.mark.parametrize("alpha", [0, 1, 10, "0.1"])
def test_alpha_must_be_a_share(alpha):
    with pytest.raises(InputError, match="between 0 and 1"):
        ConformalClassifier(alpha).fit(*gaussian_cases())
