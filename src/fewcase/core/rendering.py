"""How a result shows itself without importing the report. The package installs the renderer."""

from collections.abc import Callable
from typing import Any

_installed: list[Callable[..., Any]] = []


def install(renderer: Callable[..., Any]) -> None:
    _installed[:] = [renderer]


def render(form: str, result: object, *arguments: Any, **named: Any) -> Any:
    """The result in some form, such as "text" or "plot"."""
    return _installed[0](form, result, *arguments, **named)
