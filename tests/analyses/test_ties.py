import numpy as np
from support import gaussian_cases

from fewcase import evaluate
from fewcase.analyses.caveats import tie_note


def note_for(X, y, model="csl"):
    return tie_note(evaluate(X, y, model, cv=2, permutations=0).flags, *X.shape)


def test_wide_data_tie_because_any_labelling_is_separable():
    note = note_for(*gaussian_cases((10, 10), 2000))
    assert "tied in 100%" in note
    assert "separate 100% of all possible labellings" in note


def test_features_that_say_nothing_tie_for_another_reason():
    assert "same share of errors" in tie_note({"tied": 0.9, "separable": 0.0}, 40, 2)


def test_there_is_no_note_without_many_ties():
    X, y = gaussian_cases(features=3)
    assert note_for(X, y) is None
    assert note_for(np.tile(X, 100), y, "pls-svm") is None
