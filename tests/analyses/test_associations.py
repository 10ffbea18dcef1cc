import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal
from support import gaussian_cases

from fewcase.analyses.associations import associated_features
from fewcase.core.design import make_design
from fewcase.core.views import as_view


def associated(X, y, groups=None, permutations=99, seed=0):
    design, rng = make_design(y, groups), np.random.default_rng(seed)
    return associated_features([as_view(X)], design, permutations, rng)


@pytest.mark.parametrize("counts", [(15, 25), (15, 15, 15)])
def test_finds_the_shifted_features_with_kruskals_statistic(counts):
    X, y = gaussian_cases(counts, 1500, shift=3)
    found = {feature.name: feature for feature in associated(X, y)}
    assert set(list(found)[: len(counts)]) == {f"x{k}" for k in range(len(counts))}
    assert len(found) <= len(counts) + 1  # one study in twenty names a false feature too
    statistic = kruskal(*(X[y == k, 1] for k in range(len(counts)))).statistic
    assert found["x1"].explained == pytest.approx(statistic / (len(y) - 1))
    assert found["x1"].highest_in == "1"


def test_names_the_word_of_a_text_feature():
    X, y = gaussian_cases(shift=0)
    table = pd.DataFrame(X).assign(smoker=np.where(y, "daily", np.tile(["never", "once"], 20)))
    strongest = associated(table, y)[0]
    assert (strongest.name, strongest.highest_in) == ("smoker = daily", "1")


@pytest.mark.parametrize("rows_each", [1, 3])
def test_noise_names_a_feature_in_one_study_of_twenty(rows_each):
    named = []
    for seed in range(300):
        X, y = gaussian_cases((8, 12), 30, shift=0, seed=seed)
        X[X > 1.5] = np.nan
        subjects = np.arange(20).repeat(rows_each)
        named.append(bool(associated(X[subjects], y[subjects], subjects, 39, seed)))
    assert 0.015 < np.mean(named) < 0.085
