"""Options that mean the same in every command."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click import argument, option

from fewcase.errors import InputError

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


def together(*options: Decorator) -> Decorator:
    """Several options as one, which --help lists in this order."""
    return lambda command: reduce(lambda so_far, add: add(so_far), reversed(options), command)


def out_option(text: str, **settings: Any) -> Decorator:
    return option("--out", type=PATH, help=text, **settings)


def _one_or_all(context: click.Context, parameter: click.Parameter, paths: Any) -> Any:
    return paths[0] if len(paths) == 1 else list(paths)


def _shares(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        if "=" not in text:
            return float(text)
        pairs = (item.rpartition("=") for item in text.split(","))
        return {name.strip(): float(share) for name, _, share in pairs}
    except ValueError as error:
        raise InputError(f"--prevalence takes 0.1 or A=0.9,B=0.1, not {text!r}.") from error


source_argument = argument(
    "source", nargs=-1, required=True, type=PATH, metavar="TABLE", callback=_one_or_all
)
json_option = option("--json", is_flag=True, help="Print the result as JSON.")
seed_option = option(
    "--seed",
    "rng",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="The same seed gives the same result.",
)
alpha_option = option(
    "--alpha", default=0.1, help="How often a prediction set may miss the true class."
)
prevalence_option = option(
    "--prevalence",
    metavar="SHARE",
    callback=_shares,
    help="The positive class's share where it will be used, or A=0.7,B=0.3.",
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was not set, so that the library's defaults apply."""
    return {name: value for name, value in options.items() if value is not None}
