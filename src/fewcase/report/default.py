"""How any result is shown, where its own renderer does not say."""

from base64 import b64encode
from dataclasses import fields
from html import escape
from typing import Any

from fewcase.report import render
from fewcase.report.figures import rendered
from fewcase.report.section import Section, Table
from fewcase.report.terminal import as_text


def sections(result: Any) -> list[Section]:
    """The fields of a dataclass, under the first line of its docstring."""
    shown = [each.name for each in fields(result) if each.metadata.get("json", True)]
    rows = [(name.replace("_", " "), f"{getattr(result, name)}") for name in shown]
    return [Section(result.__doc__.splitlines()[0].rstrip("."), tables=[Table((), rows)])]


def text(result: Any) -> str:
    return as_text(render("sections", result))


def files(result: Any) -> dict[str, bytes]:
    """What `--out` saves for it beside the report and the figures, by file name."""
    return {}


def html(result: Any) -> str:
    """For a notebook: its text beside its figure."""
    image = b64encode(rendered(result.plot)).decode()
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start">'
        f"<pre>{escape(str(result))}</pre>"
        f'<img alt="{type(result).__name__}" src="data:image/svg+xml;base64,{image}"></div>'
    )
