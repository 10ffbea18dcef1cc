"""Each way of saving a table gives the cases of the clean one, or a message with the cause."""

import bz2
import gzip
import lzma
import zipfile

import arff
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt
from inputs.tables.table_support import assert_is_clinic, clinic, codes, column, load
from support import shared

from fewcase.core.errors import InputError


def csv(**options):
    return clinic().to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_line(number, line):
    lines = csv().splitlines()
    lines.insert(number, line)
    return "\n".join(lines)


def grouped(separator, group, decimal):
    table = clinic()
    for name in ("volume", "ratio", "cells"):
        written = table[name].map("{:,}".format, na_action="ignore")
        table[name] = written.str.translate({ord(","): group, ord("."): decimal})
    return table.to_csv(index=False, sep=separator)


TEXTS = {
    "plain": csv(),
    "semicolons": csv(sep=";"),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "spaces": csv(sep=" ", na_rep="NA"),
    "decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "thousands commas": grouped(",", ",", "."),
    "thousands points": grouped(";", ".", ","),
    "thousands spaces": grouped(";", "\u00a0", ","),
    "typographic minus": csv().replace("-", "−"),
    "all quoted": csv(quoting=1),
    "single quotes": csv(quoting=1, quotechar="'"),
    "long preamble": "# made on Monday, by hand\n" * 60 + csv(sep="\t"),
    "Windows line ends": csv(lineterminator="\r\n"),
    "old Mac line ends": csv(lineterminator="\r"),
    "title": "Memory clinic, 2021\n\n" + csv(),
    "padded title": "Memory clinic,,,,,,,\nExported,2021-03-04,,,,,,\n,,,,,,,\n" + csv(),
    "separator line": "sep=;\n" + csv(sep=";"),
    "group names": "who,who,who,who,scan,scan,blood,outcome\n" + csv(),
    "units": with_line(1, ",years,,,mm3,-,per µl,"),
    "header again": with_line(13, csv().splitlines()[0]),
    "empty rows": with_line(5, "\n  \n,,,,,,,") + "\n\n,,,,,,,\n",
    "totals and a note": csv() + "Total,1700,,,70000,0.4,90000,\nSource: the clinic\n",
    "trailing separator": csv().replace("\n", ",\n"),
    "trailing separator in the header": csv().replace("\n", ",\n", 1),
    "trailing separator below the header": csv().replace("\n", ",\n").replace(",\n", "\n", 1),
    "stray spaces": csv().replace(",", " , "),
    "pandas index": csv(index=True),
    "R row names": csv(index=True, index_label=False),
    "capital label": csv().replace("diagnosis", "DIAGNOSIS "),
    "BIDS": csv(sep="\t", na_rep="n/a").replace("id", "participant_id", 1),
    **{f"missing as {mark}": csv(na_rep=mark) for mark in ("?", "NA", "NaN", ".", "#DIV/0!")},
}


@pytest.mark.parametrize("form", TEXTS)
def test_text(form, tmp_path):
    (tmp_path / "t.csv").write_bytes(TEXTS[form].encode())
    cases = load(tmp_path / "t.csv")
    assert_is_clinic(cases)
    assert list(cases.rows.ids) == list(clinic()["id"])


@pytest.mark.parametrize(
    "form", ["plain", "decimal commas", "Windows line ends", "title", "empty rows", "stray spaces"]
)
def test_long_lines_are_read_alike(form, tmp_path):
    padded = TEXTS[form].replace("Zürich", "Zürich" + " " * 20_000)
    (tmp_path / "t.csv").write_bytes(padded.encode())
    assert_is_clinic(load(tmp_path / "t.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_encoding(encoding, tmp_path):
    (tmp_path / "t.txt").write_bytes(csv(sep="\t").encode(encoding))
    assert_is_clinic(load(tmp_path / "t.txt"))


@pytest.mark.parametrize("word", ["Sí", "å", "µ", "não", "größer"])
def test_one_accent_in_a_windows_file(word, tmp_path):
    text = "x,diagnosis\n" + f"1,{word}\n2,b\n3,{word}\n1,b\n" * 2
    (tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
    assert load(tmp_path / "t.csv").rows.labels[0] == word


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "t.csv").write_bytes(csv().encode("mac_roman"))
    assert_is_clinic(load(tmp_path / "t.csv", encoding="mac_roman"))


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("cases")
    for i, row in enumerate([table.columns, *table.astype(object).to_numpy()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, None if pd.isna(cell) else cell)
    book.save(path)


def write_sav(table, path):
    coded = table.assign(sex=table["sex"].map({"F": 1, "M": 2}))
    labels = {"sex": {1: "F", 2: "M"}, "age": {50: "youngest"}}
    pyreadstat.write_sav(coded, path, variable_value_labels=labels)


def write_arff(table, path):
    kinds = {"id": "STRING", **{n: sorted(set(table[n])) for n in ("sex", "home", "diagnosis")}}
    attributes = [(name, kinds.get(name, "NUMERIC")) for name in table]
    content = {"relation": "t", "attributes": attributes, "data": table.to_numpy().tolist()}
    path.write_text(arff.dumps(content), encoding="utf-8")


def write_zip(table, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("cases.csv", table.to_csv(index=False))


WRITERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda table, path: table.to_excel(path, index=False),
    "xls": write_xls,
    "parquet": lambda table, path: table.to_parquet(path),
    "sav": write_sav,
    "dta": lambda table, path: table.astype({"sex": "category"}).to_stata(path, version=118),
    "arff": write_arff,
    "zip": write_zip,
    "csv.gz": lambda _, path: path.write_bytes(gzip.compress(csv().encode())),
    "csv.bz2": lambda _, path: path.write_bytes(bz2.compress(csv().encode())),
    "csv.xz": lambda _, path: path.write_bytes(lzma.compress(csv().encode())),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_binary_form_whole_and_cut_short(suffix, tmp_path):
    path = tmp_path / f"t.{suffix}"
    WRITERS[suffix](clinic(), path)
    cases = load(path)
    assert_is_clinic(cases)
    assert list(cases.rows.ids) == list(clinic()["id"])
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="Cannot read"):
        load(path)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.convert_dtypes(),
        lambda table: table.astype(object),
        lambda table: table.astype(str),
        lambda table: table.set_index("id"),
        lambda table: table.set_index("diagnosis"),
        lambda table: table.astype({"home": "category", "diagnosis": "category"}),
        pl.from_pandas,
    ],
)
def test_frame(convert):
    assert_is_clinic(load(convert(clinic())))


def test_sheets(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Cases of 2021"]}).to_excel(book, sheet_name="Notes")
        clinic().to_excel(book, sheet_name="Cases", index=False)
    assert_is_clinic(load(path))
    with pd.ExcelWriter(path, mode="a") as book:
        clinic(seed=1).to_excel(book, sheet_name="Later", index=False)
    with pytest.raises(InputError, match=r"'Cases', 'Later'.*--sheet"):
        load(path)
    assert_is_clinic(load(path, sheet="cases"))
    assert_is_clinic(load(path, sheet=2))
    with pytest.raises(InputError, match="no sheet 'Old'"):
        load(path, sheet="Old")


def test_a_label_merged_down_holds_for_each_row(tmp_path):
    path = tmp_path / "t.xlsx"
    clinic().to_excel(path, index=False, startrow=1)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("H3:H14")
    book.active.merge_cells("H15:H26")
    book.save(path)
    assert_is_clinic(load(path))


def test_no_header(tmp_path):
    path = tmp_path / "t.data"
    path.write_text(csv(header=False), encoding="utf-8")
    cases = load(path, "8", no_header=True, ignore="1")
    assert list(cases.view.names) == ["2", "3", "4", "5", "6", "7"]
    np.testing.assert_array_equal(column(cases, "5"), clinic()["volume"])
    for label in ("8", "AD"):
        with pytest.raises(InputError, match="--no-header"):
            load(path, label)


def test_a_first_case_is_not_lost_as_a_header_or_a_title(tmp_path):
    path = tmp_path / "t.data"
    path.write_text("1,2.5,3.5\n" + "0,1,4\n1,3,2\n" * 3)
    with pytest.raises(InputError, match="--no-header"):
        load(path, "1")
    path.write_text(",,,,,A\n" + "1,2,3,4,5,A\n3,1,3,2,5,B\n2,2,1,4,6,B\n" * 2)
    assert len(load(path, "6", no_header=True).rows.labels) == 7


def test_a_name_with_a_comma_can_be_named():
    table = clinic().assign(**{"Weight, kg": clinic()["age"] + 0.5})
    assert_is_clinic(load(table, ignore='"Weight, kg", id'))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_features_in_rows(suffix, tmp_path):
    path, turned = tmp_path / f"t.{suffix}", clinic().set_index("id").T
    turned.to_csv(path) if suffix == "csv" else turned.to_excel(path)
    cases = load(path, transpose=True)
    assert_is_clinic(cases)
    assert list(cases.rows.ids) == list(clinic()["id"])
    assert_is_clinic(load(turned, transpose=True))
    with pytest.raises(InputError, match="add --transpose"):
        load(path)
    turned.loc[["diagnosis", "age", "volume", "cells"]].to_csv(tmp_path / "first.csv")
    with pytest.raises(InputError, match="add --transpose"):
        load(tmp_path / "first.csv")


def test_numbers_as_column_names_are_a_header(tmp_path):
    spectra = clinic()[["volume", "ratio", "diagnosis"]].set_axis([400, 402.5, "diagnosis"], axis=1)
    spectra.to_csv(tmp_path / "t.csv", index=False)
    assert load(tmp_path / "t.csv").view.names == ["400", "402.5"]


def test_repeated_names_are_numbered_but_two_labels_are_refused():
    table = clinic()
    names = load(table.rename(columns={"volume": "age", "ratio": "age.1"})).view.names
    assert names == ["age", "sex", "home", "age.2", "age.1", "cells"]
    with pytest.raises(InputError, match="Two different columns"):
        load(table.rename(columns={"sex": "diagnosis"}))


def test_skipped_rows_are_reported(tmp_path):
    (tmp_path / "t.csv").write_text(TEXTS["totals and a note"], encoding="utf-8")
    assert "skipped-rows" in codes(load(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,diagnosis\n", "no rows"),
        (with_line(4, "0001,70,F,Leeds, UK,1,2,3,AD").encode(), "has 9 cells"),
        (with_line(4, "0001,70,F,1,2,3,AD").encode(), "has 7 cells"),
        (with_line(4, '0001,70,F,Leeds,1,2,3,"AD').encode(), "quotation mark"),
        (bytes(range(256)) * 20, "not text"),
    ],
    ids=["empty", "header only", "long line", "short line", "open quote", "binary"],
)
def test_broken_text(content, cause, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "t.csv")


def test_real_files():
    hepatitis = load(shared("tables/hepatitis.data"), "1", no_header=True)
    assert hepatitis.view.values.shape == (155, 19)
    assert np.isnan(hepatitis.view.values).sum() == 167
    semicolons = load(shared("tables/biodeg_semicolon.csv"), "experimental_class")
    assert semicolons.view.values.shape == (1055, 41)
    assert not semicolons.view.levels
