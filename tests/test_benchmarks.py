"""Every benchmark runs at its tiny size, so that none rots."""

import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# The scripts in board/ are the peers that across_the_board.py runs.
BENCHMARKS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("benchmarks/**/*.py"))
    if '__name__ == "__main__"' in path.read_text() and path.parent.name != "board"
]


def files():
    """When each file that a benchmark might write was last changed."""
    inside = (ROOT / folder for folder in ("benchmarks", "docs", "src"))
    paths = [*ROOT.iterdir(), *(path for folder in inside for path in folder.rglob("*"))]
    own = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in own}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_tiny_run_prints_figures_and_writes_nothing(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, "--tiny"])
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, name, raising=False)  # another benchmark may have imported it
    from benchmarks.common import TINY, MissingData

    assert TINY
    before = files()
    try:
        runpy.run_module(name, run_name="__main__")
    except MissingData as absent:
        pytest.skip(str(absent))
    assert re.search(r"\d", capsys.readouterr().out)
    assert files() == before
    assert list(tmp_path.iterdir()) == []


def test_the_docs_name_only_benchmarks_that_exist():
    pages = [ROOT / "Makefile", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/**/*.md")]
    text = "\n".join(page.read_text() for page in pages)
    named = set(re.findall(r"python -m (benchmarks[\w.]+\w)", text))
    assert named
    assert named <= set(BENCHMARKS)
    assert "python benchmarks/" not in text
