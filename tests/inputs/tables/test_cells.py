"""What single cells mean: numbers, words, labels and missing values."""

import numpy as np
import pandas as pd
import pytest
from inputs.tables.table_support import clinic, codes, column, load, noise

from fewcase.core.errors import InputError
from fewcase.inputs.tables.labels import likely_positive


def with_cell(name, cell, row=5):
    table = clinic().astype({name: object})
    table.loc[row, name] = cell
    return table


def labelled(**counts):
    labels = np.repeat(list(counts), list(counts.values()))
    return noise(len(labels)).assign(diagnosis=labels)


def class_counts(cases):
    return pd.Series(cases.rows.labels).value_counts().to_dict()


def test_a_bound_is_read_as_a_number_and_reported():
    cases = load(with_cell("ratio", "<0.5"))
    assert column(cases, "ratio")[5] == 0.5
    assert "bounded-values" in codes(cases)


def test_bands_are_categories():
    assert column(load(noise().assign(age=["<65", ">=65"] * 20)), "age")[:2] == ["<65", ">=65"]


def test_a_measurement_is_refused_as_a_label():
    with pytest.raises(InputError, match="40 values in 40 rows"):
        load(noise(), "x0")


@pytest.mark.parametrize("cell", ["pending", "about 3", "3 mg", "(0.4)", "inf", "12%", np.inf])
def test_a_stray_word_among_numbers_stops_until_it_is_explained(cell):
    table = with_cell("ratio", cell)
    with pytest.raises(InputError, match=r"'ratio' holds numbers, but row 6 has .*--missing"):
        load(table)
    assert np.isnan(column(load(table, missing=[str(cell)]), "ratio")[5])
    assert "ratio" not in load(table, ignore="ratio").view.names


def test_a_stray_word_in_a_confound_stops():
    with pytest.raises(InputError, match="'age' holds numbers"):
        load(with_cell("age", "old"), confounds="age")


def test_numbers_with_units_do_not_become_names():
    with pytest.raises(InputError, match="'volume' holds numbers"):
        load(clinic().assign(volume=lambda t: t["volume"].map("{} ml".format)))


def test_percentages_and_truth_values_are_numbers():
    cases = load(noise(8).assign(a=["10%", "25 %"] * 4, b=["TRUE", "false", "True", "?"] * 2))
    np.testing.assert_array_equal(column(cases, "a"), [0.1, 0.25] * 4)
    np.testing.assert_array_equal(column(cases, "b"), [1, 0, 1, np.nan] * 2)


def test_a_comma_that_could_be_either_needs_the_option():
    table = pd.DataFrame({"a": ["1,234", "2,500", "7"] * 2, "diagnosis": list("AAABBB")})
    with pytest.raises(InputError, match=r"'1,234'.*--decimal"):
        load(table)
    assert list(column(load(table, decimal=","), "a")[:3]) == [1.234, 2.5, 7]
    assert list(column(load(table, decimal="."), "a")[:3]) == [1234, 2500, 7]


def test_one_decimal_comma_does_not_turn_points_into_thousands():
    table = noise(6).assign(a=["1.234", "2.345", "1,5", "3.456", "1.111", "2.222"])
    assert list(column(load(table), "a")[:3]) == [1.234, 2.345, 1.5]


def test_a_numeric_code_for_missing():
    assert np.isnan(column(load(with_cell("age", -99), missing="-99"), "age")[5])


def test_grades_with_letters_are_categories_and_reported():
    cases = load(noise().assign(stage=["1", "2", "3a", "3b", "4"] * 8))
    assert column(cases, "stage")[:3] == ["1", "2", "3a"]
    assert "mixed-column" in codes(cases)


def test_codes_can_be_declared_categories():
    table = noise().assign(strain=[3, 7, 5, 3] * 10)
    assert column(load(table, categorical="strain"), "strain")[:2] == ["3", "7"]
    assert column(load(table.astype({"strain": "category"})), "strain")[:2] == ["3", "7"]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "stored", "serial"]
)
def test_dates_are_left_out_however_they_are_written(form):
    days = np.sort(np.random.default_rng(0).integers(0, 12, 40)) * 9
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    written = {"stored": dates, "serial": 43831 + days}.get(form, dates.strftime(form))
    cases = load(noise().assign(scan_date=written))
    assert "scan_date" not in cases.view.names
    assert "date-column" in codes(cases)


def test_none_is_a_word_in_a_feature():
    cases = load(noise().assign(smoking=["None", "Heavy", "NA", "heavy"] * 10))
    assert column(cases, "smoking")[:4] == ["None", "Heavy", None, "Heavy"]
    assert "merged-words" in codes(cases)


def test_genotypes_stay_apart():
    table = noise().assign(snp=["AA", "Aa"] * 19 + ["aa", "aa"])
    assert set(column(load(table), "snp")) == {"AA", "Aa", "aa"}
    cases = load(labelled(AA=30, Aa=4, aa=3))
    assert class_counts(cases) == {"AA": 30, "Aa": 4, "aa": 3}
    assert "similar-labels" in codes(cases)


@pytest.mark.parametrize("stray", ["ad", "AD ", " AD", "AD.", "ＡＤ"])
def test_a_stray_spelling_joins_its_class(stray):
    cases = load(labelled(**{"AD": 12, stray: 1, "CN": 12}))
    assert class_counts(cases) == {"AD": 13, "CN": 12}
    assert "merged-labels" in codes(cases)


def test_short_labels_that_differ_in_case_and_are_both_common_need_a_decision():
    table = labelled(AD=10, ad=10, CN=10)
    with pytest.raises(InputError, match=r"letter case.*--classes AD=AD\+ad"):
        load(table)
    assert class_counts(load(table, classes="AD=AD+ad,CN")) == {"AD": 20, "CN": 10}
    assert len(class_counts(load(table, classes="AD,ad,CN"))) == 3


@pytest.mark.parametrize(
    "counts",
    [{"None": 9, "Mild": 9, "Severe": 9}, {"NA": 4, "EU": 20}, {"NA": 9, "EU": 9, "AS": 9}],
)
def test_a_class_called_none_or_na_is_kept(counts, tmp_path):
    labelled(**counts).to_csv(tmp_path / "t.csv", index=False)
    assert class_counts(load(tmp_path / "t.csv")) == counts


@pytest.mark.parametrize("mark", ["", "?", "NA", "n/a"])
def test_rows_with_no_label_are_left_out(mark):
    cases = load(labelled(**{"AD": 12, mark: 3, "CN": 12}))
    assert class_counts(cases) == {"AD": 12, "CN": 12}
    assert list(cases.rows.table.index[11:13]) == [12, 16]
    assert "no-label" in codes(cases)


def test_na_that_could_be_a_class_or_no_label_needs_a_decision():
    table = labelled(AD=12, CN=12, NA=6)
    with pytest.raises(InputError, match="--missing NA"):
        load(table)
    assert len(class_counts(load(table, missing="NA"))) == 2
    assert len(class_counts(load(table, classes="AD,CN,NA"))) == 3


def test_numeric_labels_are_the_same_with_a_point():
    assert class_counts(load(labelled(**{"0": 5, "1": 3, "1.0": 3, "NA": 5}))) == {"0": 5, "1": 6}


def test_long_ids_keep_every_digit():
    ids = 10**17 + np.random.default_rng(0).permutation(1000)[:40]
    assert list(load(noise().assign(patient_id=ids)).rows.ids) == list(map(str, ids))


@pytest.mark.parametrize("negative", ["control", "nAD", "non-AD", "not AD"])
def test_the_positive_class(negative):
    assert likely_positive(pd.Series([negative, "AD"])) == "AD"
