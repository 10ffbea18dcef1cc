"""What must hold for any table. The examples are the same in every run."""

import csv
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from inputs.tables.table_support import clinic, load

import fewcase
from fewcase.core.errors import InputError


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def outcome(table, **options):
    study = fewcase.study(table, "diagnosis", permutations=19, jobs=1, **options)
    found = study.evaluation
    numbers = [found.balanced_accuracy.value, found.balanced_accuracy.low, found.auc.value]
    return pytest.approx([*numbers, found.p_value], abs=1e-6), {f.code for f in study.findings}


def reordered(table, rng):
    return table[rng.permutation(table.columns)]


def in_other_units(table, rng):
    scales = {name: 10.0 ** rng.integers(-9, 9) for name in ("age", "volume", "ratio", "cells")}
    return table.assign(**{name: (table[name] + 32) * scale for name, scale in scales.items()})


def renamed(table, rng):
    names = dict(zip(table["diagnosis"].unique(), ["z", "1", "None"], strict=False))
    return table.assign(diagnosis=table["diagnosis"].map(names))


@pytest.mark.parametrize(("seed", "model"), [(0, "auto"), (1, "lda"), (2, "auto")])
def test_results_do_not_change_with_column_order_units_or_class_names(seed, model):
    rng, table = np.random.default_rng(seed), clinic(18, seed)
    table.loc[: 6 * (seed // 2) - 1, "diagnosis"] = "MCI"
    table["volume"] += 900 * (table["diagnosis"] == "AD")
    expected = outcome(table, model=model)
    for change in (reordered, in_other_units, renamed):
        numbers, codes = outcome(change(table, rng), model=model)
        assert (numbers.expected, codes) == expected, change.__name__


ODD = ["", " ", "NA", "?", "<1", "1,5", "1,234", "inf", "1e999", "-0", "true", "5%", "a_1", "a_2"]
NAMES = ["y", "x", "a b", "site", "id", "subject", "date", "name", "Y", "", "1", "index"]
CELLS = st.one_of(st.sampled_from(ODD), st.integers(-1, 3), st.floats(), st.text(max_size=3))
OPTIONS = {
    "subject": st.sampled_from(NAMES),
    "hold_out": st.sampled_from(NAMES),
    "keep": st.sampled_from(NAMES),
    "subject_pattern": st.sampled_from(["(.)", r"\d*", "(a)|(b)"]),
    "transpose": st.booleans(),
    "no_header": st.booleans(),
    "decimal": st.sampled_from(".,"),
}


@st.composite
def tables(draw):
    """Plausible columns of many kinds, with a few cells spoiled."""
    n, rng = (
        draw(st.sampled_from([24, 12, 7, 3, 1])),
        np.random.default_rng(draw(st.integers(0, 999))),
    )
    y = rng.integers(0, draw(st.integers(2, 3)), n)
    kinds = [
        rng.normal(y),
        rng.normal(size=n) * draw(st.sampled_from([1, 1e-200, 1e200])),
        rng.integers(0, 3, n),
        rng.choice(["u", "v", "U", "w w"], n),
        rng.choice(ODD, n),
        [f"p{i // 2}_{i % 2}" for i in range(n)],
        np.arange(n),
        y,
        [None] * n,
    ]
    chosen = draw(st.lists(st.sampled_from(range(len(kinds))), min_size=1, max_size=4))
    names = ["y", *(draw(st.sampled_from(NAMES[1:])) for _ in chosen)]
    table = pd.DataFrame(dict(enumerate([y, *(kinds[k] for k in chosen)])), dtype=object)
    for cell in draw(st.lists(CELLS, max_size=3)):
        table.iloc[rng.integers(n), rng.integers(len(names))] = cell
    return table.set_axis(names, axis=1)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("generated") / "t.csv"


@seeded(150)
@given(tables(), st.sampled_from([None, ",", ";", "\t"]), st.data())
def test_any_table_gives_sound_cases_or_a_message(path, table, separator, data):
    names = data.draw(st.lists(st.sampled_from(list(OPTIONS)), max_size=1))
    if separator:
        table.to_csv(path, sep=separator, index=False, escapechar="\\")
    with suppress(InputError):
        options = {name: data.draw(OPTIONS[name]) for name in names}
        cases = load(path if separator else table, "y", **options)
        assert cases.view.values.shape == (len(cases.rows.labels), len(cases.view.names))
        assert not np.isinf(cases.view.values).any()


@seeded(100)
@given(st.one_of(st.binary(max_size=60), st.text('y1,;\t "\n\r.', max_size=60).map(str.encode)))
def test_any_bytes_give_sound_cases_or_a_message(path, content):
    path.write_bytes(content)
    with suppress(InputError):
        assert len(load(path, "y").rows.labels) >= 6


@seeded(25)
@given(tables())
def test_any_table_gives_a_study_or_a_message(table):
    with suppress(InputError):
        study = fewcase.study(table, "y", permutations=9, jobs=1)
        assert 0 <= study.evaluation.balanced_accuracy.value <= 1
        assert "balanced_accuracy" in study.to_json()
        assert "The cases" in str(study)


@seeded(60)
@given(
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", ".")]),
    st.sampled_from([1, 2, 5, 500]),
    st.sampled_from(["x", "left side, cm ", "a;b ", "it's "]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    st.sampled_from(["", "Cases seen in the clinic, all years\n"]),
    st.integers(0, 99),
)
@example((";", ","), 500, "it's ", csv.QUOTE_NONNUMERIC, "Cases seen in the clinic, all years\n", 0)
@example((";", ","), 1, "left side, cm ", csv.QUOTE_MINIMAL, "Cases seen, all years\n", 0)
def test_any_usual_dialect_gives_the_same_numbers(path, signs, width, name, quoting, title, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(12, width)).round(2)
    table = pd.DataFrame(values).add_prefix(name).assign(y=["mild case", "no sign of it"] * 6)
    text = table.to_csv(sep=signs[0], decimal=signs[1], quoting=quoting, index=False)
    path.write_text(title + text)
    np.testing.assert_array_equal(load(path, "y").view.values, values)
