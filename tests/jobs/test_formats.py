"""Saved models keep opening, and hold only what they must."""

import pkgutil
import subprocess
import sys
from dataclasses import is_dataclass
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from jobs.saved_models import EARLIEST, FORMATS, SINCE_3, table
from support import gaussian_cases, run_command

import fewcase
from fewcase.core.recipe import Recipe
from fewcase.core.stored import Stored, records_in
from fewcase.jobs.load import Training
from fewcase.jobs.model_file import FORMAT

SAVED = [(n, name) for n in range(1, FORMAT + 1) for name in (EARLIEST if n < 3 else SINCE_3)]


@pytest.mark.parametrize(("number", "name"), SAVED)
def test_each_format_opens_and_predicts_as_when_it_was_saved(number, name, tmp_path):
    # Saving it again must lose nothing either.
    fewcase.load(FORMATS / f"{number}-{name}.fewcase").save(tmp_path / "again")
    found = fewcase.load(tmp_path / "again").predict(SINCE_3[name](tmp_path, 1)[0])
    expected = pd.read_csv(FORMATS / f"{number}-{name}.csv").fillna({"possible": ""})
    if number < 3:  # their prediction sets came from the default model, whichever one predicted
        expected = expected.filter(regex="^(prediction|probability_|score_)")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-4)


def test_every_kind_of_record_is_in_a_saved_model():
    def descendants(base):
        return {kind for child in base.__subclasses__() for kind in {child} | descendants(child)}

    for module in pkgutil.walk_packages(fewcase.__path__, "fewcase."):
        import_module(module.name)
    kinds = {k for k in descendants(Stored) if is_dataclass(k) and "fewcase" in k.__module__}
    models = [fewcase.load(FORMATS / f"{FORMAT}-{name}.fewcase") for name in SINCE_3]
    seen = {type(record) for model in models for record in records_in(model.saved)}
    assert {kind.__name__ for kind in kinds - seen} == {Training.__name__, "Span"}


def test_the_auto_of_an_earlier_format_is_the_blend():
    assert fewcase.load(FORMATS / "2-table.fewcase").saved.recipe.name == "blend"


@pytest.mark.parametrize("name", SINCE_3)
def test_predicting_fits_nothing(name, tmp_path, monkeypatch):
    monkeypatch.delattr(Recipe, "fit")
    monkeypatch.delattr(Recipe, "prepare")
    new = SINCE_3[name](tmp_path, 1)[0]
    assert len(fewcase.load(FORMATS / f"{FORMAT}-{name}.fewcase").predict(new)) == len(new)


def test_predicting_with_the_default_model_loads_only_numpy_and_pandas(tmp_path):
    table(tmp_path, 1)[0].to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import fewcase, sys; fewcase.load(sys.argv[1]).predict(sys.argv[2]);"
        "print(*{'scipy', 'numba', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    command = [
        sys.executable,
        "-c",
        code,
        FORMATS / f"{FORMAT}-table.fewcase",
        tmp_path / "new.csv",
    ]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "\n"


def arrays_in(model):
    fields = (value for record in records_in(model.saved) for value in vars(record).values())
    nested = (v for value in fields for v in (value if isinstance(value, tuple) else [value]))
    return [value for value in nested if isinstance(value, np.ndarray) and value.dtype.kind == "f"]


@pytest.mark.parametrize("width", [4, 50])
@pytest.mark.parametrize(
    "model",
    [
        *["auto", "blend", "csl", "lda", "naive-bayes", "qda", "mixture", "linear-svm", "pls-svm"],
        fewcase.SelectingClassifier("lda", k=2),
    ],
)
def test_a_model_says_truly_whether_it_holds_cases(model, width):
    X, y = gaussian_cases((19, 18), width)
    frame = pd.DataFrame(X).assign(y=y, age=np.random.default_rng(0).normal(size=len(y)))
    fitted = fewcase.fit(frame, "y", model=model, confounds="age")
    by_case = [a for a in arrays_in(fitted) if len(y) in a.shape and width in a.shape]
    one_row = [a for a in arrays_in(fitted) if a.shape == (width,) and (a == X).all(axis=1).any()]
    expected = model in ("auto", "blend", "csl") or (model in ("qda", "mixture") and width > len(y))
    assert (fitted.holds_cases, bool(by_case), one_row) == (expected, expected, [])
    assert ("holds no training case" in str(fitted)) != expected


def test_the_command_says_that_a_linear_model_holds_no_case(tmp_path):
    table(tmp_path, 0)[0].to_csv(tmp_path / "cases.csv", index=False)
    options = ["--label", "label", "--model", "lda", "--out", tmp_path / "m"]
    assert "holds no training case" in run_command("fit", tmp_path / "cases.csv", *options).out
