"""The manual runs, and says what the code does."""

import doctest
import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest

import fewcase
from fewcase.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
COMMANDS = app.commands
API = runpy.run_path(ROOT / "scripts" / "api_page.py")


def options_of(command):
    return {option for parameter in command.params for option in parameter.opts if option[0] == "-"}


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```python" in text])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.S)), {})


def test_commands_in_examples_parse():
    text = "\n".join(PAGES.values()).replace("\\\n", " ")
    blocks = "\n".join(re.findall(r"```\w*\n(.*?)```", text, re.S))
    lines = re.findall(r"^(?:\$ )?fewcase (\w+ [^>\n]*)", blocks, re.M)
    assert len(lines) > 20
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        COMMANDS[name].make_context(name, arguments)


def test_the_reference_names_every_option_and_public_name():
    for command in COMMANDS.values():
        assert {o for o in options_of(command) if f"`{o}" not in PAGES["docs/commands.md"]} == set()
    assert [name for name in fewcase.__all__ if f"`{name}" not in PAGES["docs/api.md"]] == []


def test_the_api_page_is_written_from_the_docstrings():
    assert PAGES["docs/api.md"] == API["page"](), "Run scripts/api_page.py."


@pytest.mark.parametrize("name", API["public"]())
def test_a_public_name_has_parameters_returns_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = API["public"]()[name]
    sections = API["parts"](item)[1]
    described = list(API["entries"](sections["Parameters"]))
    assert all(text for _, _, text in described)
    if name != "InputError":
        names = {each for names, _, _ in described for each in names.split(", ")}
        assert names == set(inspect.signature(item).parameters) - {"self"}
    assert inspect.isclass(item) or "Returns" in sections
    example = doctest.DocTestParser().get_doctest(sections["Examples"], {}, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert not failed
    assert tried
