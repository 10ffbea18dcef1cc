"""Writing is all or nothing, and users' words stay text wherever they are shown."""

import csv
import os
import resource
import signal
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from inputs.tables.table_support import load, noise

import fewcase
from fewcase.core.errors import InputError
from fewcase.core.output import check_folder, write_files
from fewcase.report.spreadsheet import as_csv

OLD = {"a.txt": b"old a", "b.txt": b"old b"}
NEW = {"c.txt": b"new c", "a.txt": b"new a", "b.txt": b"new b" * 1000}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_files_are_replaced(tmp_path):
    write_files(tmp_path / "out", OLD)
    write_files(tmp_path / "out", NEW)
    assert contents(tmp_path / "out") == NEW


@pytest.mark.parametrize("moves", range(5))
def test_ctrl_c_at_any_move_leaves_the_earlier_files(moves, tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    left, replace = iter(range(moves, -99, -1)), Path.replace

    def interrupted(source, target):
        replace(source, target)
        if next(left) == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, NEW)
    assert contents(tmp_path) == OLD


def test_a_full_disk_leaves_the_earlier_files(tmp_path):
    write_files(tmp_path, OLD)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            write_files(tmp_path, NEW)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_replaced(link, tmp_path):
    write_files(tmp_path / "out", OLD)
    source = tmp_path / "out" / "b.txt"
    if link:
        link(source, source := tmp_path / "cases.csv")
    with pytest.raises(InputError, match="would replace an input"):
        write_files(tmp_path / "out", NEW, [source])
    assert contents(tmp_path / "out") == OLD


def test_a_private_file_is_for_its_owner_alone(tmp_path):
    write_files(tmp_path, OLD)
    write_files(tmp_path, {"a.txt": b"cases"}, private=True)
    assert (tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600


def test_a_file_in_the_way_is_refused_before_the_work(tmp_path):
    write_files(tmp_path, OLD)
    with pytest.raises(InputError, match="not a folder"):
        check_folder(tmp_path / "a.txt" / "out")


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        (" +A1", "' +A1"),
        ("a;=1+1", "a;'=1+1"),
        ("\r=1", "\\r=1"),
        ("\x1b[2J", "\\x1b[2J"),
        *((word, word) for word in ("-1", "+", "ER+", "a=b", "007")),
    ],
)
def test_no_cell_of_a_csv_is_a_formula(word, written):
    assert list(csv.reader(StringIO(as_csv(pd.DataFrame({word: [word]}))))) == [[written]] * 2


CLASSES = ["<script>alert(1)</script>", "=$x^$[/b]\x1b[31m", "_hidden&"]
FEATURE = "<img src=x>{{7*7}}$\\frac$"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    table = noise(24).assign(diagnosis=CLASSES * 8, id=[f"@secret{i}" for i in range(24)])
    table[FEATURE] = table["x0"] + [0, 9, 18] * 8
    study = fewcase.study(table, "diagnosis", permutations=39, jobs=1)
    folder = tmp_path_factory.mktemp("hostile")
    study.save(folder)
    return study, folder


def test_words_stay_text_in_the_page_which_holds_no_ids(hostile):
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes).get("src")))
    parser.handle_data = text.append
    parser.feed((hostile[1] / "report.html").read_text(encoding="utf-8"))
    assert not {("script", None), ("img", "x")} & set(tags)
    assert CLASSES[0] in "".join(text)
    assert FEATURE in "".join(text)
    assert "secret" not in "".join(text)


def test_words_stay_text_in_figures(hostile):
    figures = [ElementTree.parse(path).getroot() for path in hostile[1].glob("*.svg")]
    assert not any(element.tag.endswith("script") for svg in figures for element in svg.iter())
    naming = [text for svg in figures if CLASSES[0] in (text := "".join(svg.itertext()))]
    assert naming
    assert all("=$x^$[/b]" in text and CLASSES[2] in text for text in naming)


def test_words_stay_text_in_the_terminal(hostile):
    assert "=$x^$[/b]\\x1b[31m" in str(hostile[0])
    assert "\x1b" not in str(hostile[0])
    with pytest.raises(InputError) as stop:
        load(noise().assign(**{"a\x1b[2J": 1}), "absent")
    assert "\x1b" not in str(stop.value)


def test_words_stay_text_in_the_predictions(hostile):
    with (hostile[1] / "predictions.csv").open(encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'@secret0" in cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)
