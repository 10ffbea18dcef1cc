"""A result in a notebook."""

from base64 import b64encode
from html import escape
from typing import Any

from fewcase.report.figures import rendered


def notebook_html(result: Any) -> str:
    """Its text beside its figure."""
    image = b64encode(rendered(result.plot)).decode()
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start">'
        f"<pre>{escape(str(result))}</pre>"
        f'<img alt="{type(result).__name__}" src="data:image/svg+xml;base64,{image}"></div>'
    )
