"""Click's options, made from those that the library declares."""

from collections.abc import Callable
from dataclasses import MISSING, Field
from pathlib import Path
from typing import Any, get_args

import click

from fewcase.core.keywords import Options, declared, flag

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


def options_of(group: type[Options]) -> Decorator:
    """Give a command the group's options. It receives them under their names in Python."""

    def add(command: Any) -> Any:
        for each in reversed(declared(group)):
            if each.metadata.get("command") is not False:
                command = _option(each)(command)
        return command

    return add


def _option(each: Field[Any]) -> Decorator:
    about, kinds = each.metadata, set(get_args(each.type) or [each.type]) - {type(None)}
    settings = {"help": about["help"], "metavar": about["metavar"], "type": str}
    if each.default is MISSING:
        settings["required"] = True
    else:
        settings["default"] = each.default if each.default != () else None
    name = flag(each.name)
    if kinds in ({int}, {float}):
        settings["type"] = kinds.pop()
    elif kinds == {bool}:
        settings |= {"type": bool, "is_flag": True}
        name += "" if each.default is False else f"/--no-{name[2:]}"
    settings |= about.get("command", {})
    return click.option(settings.pop("flag", name), each.name, **settings)


def out_option(text: str, **settings: Any) -> Decorator:
    return click.option("--out", type=PATH, help=text, **settings)


def _one_or_all(context: click.Context, parameter: click.Parameter, paths: Any) -> Any:
    return paths[0] if len(paths) == 1 else list(paths)


source_argument = click.argument(
    "source", nargs=-1, required=True, type=PATH, metavar="TABLE", callback=_one_or_all
)
json_option = click.option("--json", is_flag=True, help="Print the result as JSON.")
