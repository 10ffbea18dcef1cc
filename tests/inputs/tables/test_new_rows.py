"""New rows are read as the training rows were."""

import numpy as np
import pytest
from inputs.tables.table_support import clinic, column, load

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.inputs.tables.new_rows import new_table_cases

TRAINED = load(clinic().assign(grade=["1", "2", "3a"] * 8)).view


def read(table, **options):
    return new_table_cases(table, TableOptions(**options), TRAINED)


@pytest.mark.parametrize("row", [0, 3])
def test_one_row_with_its_columns_in_another_order(row, tmp_path):
    table = clinic().assign(grade=1, extra="x")
    table.iloc[[row], ::-1].to_csv(tmp_path / "t.csv", index=False, sep=";")
    new = read(tmp_path / "t.csv")
    np.testing.assert_array_equal(new.view.values, TRAINED.values[[row]])
    assert new.view.levels == TRAINED.levels
    assert list(new.rows.ids) == [table["id"][row]]


def test_unseen_words_are_appended_and_stray_spellings_are_not():
    new = read(clinic()[:3].assign(grade="2", home=["ZÜRICH", "Oslo", None]))
    assert column(new, "home") == ["Zürich", "Oslo", None]
    assert new.view.levels[2] == [*TRAINED.levels[2], "Oslo"]


def test_no_row_is_dropped():
    table = clinic()[:4].assign(grade="2", diagnosis=["AD1", None, "CN", "MCI"])
    new = read(table, label="diagnosis", classes="CN,AD=AD1+AD2")
    assert list(new.rows.labels) == ["AD", None, "CN", None]


def test_a_missing_column_and_a_word_among_numbers_are_named():
    with pytest.raises(InputError, match="no column 'grade'"):
        read(clinic())
    with pytest.raises(InputError, match="'age' holds numbers, but row 1 has 'old'"):
        read(clinic()[:1].assign(grade="2", age="old"))
