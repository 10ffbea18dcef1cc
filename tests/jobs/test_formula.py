"""A saved panel needs only its own columns, and its formula is what `predict` does."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from jobs.saved_models import FORMATS, table
from support import run_command

import fewcase
from fewcase.core.decisions import softmax
from fewcase.core.stored import records_in


def untidy(seed, n_classes=2, n=120):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    frame = pd.DataFrame(rng.normal(size=(n, 40))).add_prefix("g")
    frame["age"] = np.round(60 + 8 * rng.normal(size=n) + 3 * y, 1)
    frame["sex"] = rng.choice(["F", "M"], n)
    frame["count"] = np.round(np.exp(3 + 1.5 * y + rng.normal(size=n) + frame.age / 30))
    frame["level"] = 5000 + rng.normal(size=n) - 1.5 * y
    frame["stage"] = np.array(["low", "mid", "high", "top"])[y + rng.integers(2, size=n)]
    for name in ("count", "stage", "age"):
        frame.loc[rng.choice(n, 6), name] = np.nan
    return frame.assign(dx=np.array(["A", "B", "C"])[y]).sample(frac=1, random_state=0)


def by_hand(formula, cases):
    """As docs/panel.md tells someone with a spreadsheet to."""
    known, columns = {"max": np.maximum}, formula.filter(like="coefficient_").columns
    scores = np.zeros((len(cases), 1 + len(columns)))
    for _, row in formula.iterrows():
        value = np.ones(len(cases))
        if row.term != "intercept":
            given = cases[row.feature]
            value = given if pd.isna(row.word) else (given == row.word) * 1.0
            value = known[row.term] = np.where(given.isna(), row.if_missing, value)
        if row.term.startswith("x"):
            if "minus" in row:
                value = value - eval(row.minus.replace("^", "**"), known)
            value = value.clip(row.low, row.high)
        scores[:, 1:] += np.outer(value, row[columns].astype(float).fillna(0))
    return softmax(scores)


@pytest.mark.parametrize(("n_classes", "confounds"), [(2, ()), (3, ()), (2, ("age", "sex"))])
def test_the_saved_formula_reproduces_predict_from_its_columns_alone(
    n_classes, confounds, tmp_path
):
    model = fewcase.fit(untidy(0, n_classes), "dx", panel=3, confounds=confounds)
    model.save(tmp_path / "m.fewcase")
    formula = pd.read_csv(tmp_path / "m-formula.csv")
    assert set(formula.feature.dropna()) == {"count", "level", "stage", *confounds}
    new = untidy(1, n_classes)[formula.feature.dropna().unique()].reset_index(drop=True)
    new.loc[0, "count"], new.loc[1, "stage"], new.loc[2, "level"] = 1e9, "unseen", np.nan
    said = fewcase.load(tmp_path / "m.fewcase").predict(new)
    scores = said.filter(regex="^(probability|score)_")
    np.testing.assert_allclose(by_hand(formula, new), scores, atol=1e-6)
    assert "count" in said.warning[0]


def test_with_balanced_labels_it_is_still_one_formula():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    age = rng.normal(size=80) + 2 * y
    frame = pd.DataFrame(rng.random((80, 12)) < 0.1).astype(int).add_prefix("s").assign(age=age)
    model = fewcase.fit(frame, y, panel=3, confounds="age")
    assert "balanced on the confounds" in " ".join(model.saved.recipe.methods)
    np.testing.assert_allclose(
        by_hand(model.formula, frame), model.predict(frame).filter(like="score_"), atol=1e-6
    )


def test_the_printed_formula_reproduces_predict(tmp_path):
    untidy(0).to_csv(tmp_path / "cases.csv", index=False)
    options = ["--label", "dx", "--panel", 3, "--out", tmp_path / "m"]
    printed = run_command("fit", tmp_path / "cases.csv", *options).out
    assert "holds no training case" in printed
    pattern = r"^ +(x\d+) +(\w+)(?: = (\w+))? +(\S+) +(\S+) +(\S+) +(\S+)$"
    rows = [(a, b, c or None, *map(float, d)) for a, b, c, *d in re.findall(pattern, printed, re.M)]
    rows.append(("intercept", *[None] * 5, float(re.search(r"intercept +(\S+)\n\n", printed)[1])))
    names = ["term", "feature", "word", "if_missing", "low", "high", "coefficient_B"]
    said = fewcase.load(tmp_path / "m").predict(untidy(1)).filter(like="probability_")
    np.testing.assert_allclose(
        by_hand(pd.DataFrame(rows, columns=names), untidy(1)), said, atol=1e-4
    )


def test_the_file_holds_no_row_and_no_other_column_and_knows_its_training_cases():
    model = fewcase.fit(untidy(0), "dx", panel=3)
    fields = [value for record in records_in(model.saved) for value in vars(record).values()]
    arrays = [
        value for value in fields if isinstance(value, np.ndarray) and value.dtype.kind == "f"
    ]
    assert max(array.size for array in arrays) < 20
    assert "g7" not in repr(model.saved)
    cohort = pd.concat([untidy(0)[:20], untidy(1)], ignore_index=True)
    scored = model.score(cohort[["count", "level", "stage", "dx"]], "dx")
    assert sum(scored.classes.values()) == 120


def test_new_cases_that_match_a_small_panel_of_counts_by_chance_are_kept():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    for size in [2, 3] * 4:
        first, second = rng.poisson(20 + 12 * y[:, None], (2, 60, 6))
        model = fewcase.fit(first, y, panel=size)
        assert sum(model.score(second, y).classes.values()) == 60
    with pytest.raises(fewcase.InputError, match="identical to training"):
        model.score(first, y)


def test_a_panel_of_one_predicts_from_a_file_of_one_column(tmp_path):
    model = fewcase.fit(untidy(0).drop(columns=["stage", "count"]), "dx", panel=1)
    untidy(1)[["level"]].to_csv(tmp_path / "new.csv", index=False)
    assert len(model.predict(tmp_path / "new.csv")) == 120


def test_only_fewcases_own_formula_is_replaced(tmp_path):
    first, second = (fewcase.fit(untidy(seed), "dx", panel=2) for seed in (0, 1))
    path, beside = tmp_path / "m.fewcase", tmp_path / "m-formula.csv"
    first.save(path)
    earlier = beside.read_text()
    second.save(path)
    assert beside.read_text() != earlier
    beside.write_text(mine := beside.read_text() + "my note\n")
    saved = path.read_bytes()
    with pytest.raises(fewcase.InputError, match="not as fewcase wrote it"):
        first.save(path)
    assert (beside.read_text(), path.read_bytes()) == (mine, saved)
    untidy(0).to_csv(beside, index=False)
    assert run_command("fit", beside, "--label", "dx", "--panel", 2, "--out", path).status == 2
    assert len(pd.read_csv(beside)) == 120


def test_predicting_loads_only_numpy_and_pandas(tmp_path):
    table(tmp_path, 1)[0].to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import fewcase, sys; fewcase.load(sys.argv[1]).predict(sys.argv[2]);"
        "assert not {'scipy', 'numba', 'sklearn'} & set(sys.modules)"
    )
    files = FORMATS / "3-panel.fewcase", tmp_path / "new.csv"
    assert subprocess.run([sys.executable, "-c", code, *files], check=False).returncode == 0
