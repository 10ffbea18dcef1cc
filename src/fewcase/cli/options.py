"""Options that mean the same in every command."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RandomSeed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int, Option(help="Cores to use; -1 is all. It does not change the result.")]

Command = Callable[..., None]


def with_options(*groups: Command) -> Callable[[Command], Command]:
    """Give a command's `**options` the parameters of these functions, which only declare them."""

    def extend(command: Command) -> Command:
        declared = [p for f in (command, *groups) for p in signature(f).parameters.values()]
        parameters = [
            p.replace(kind=Parameter.KEYWORD_ONLY) for p in declared if p.kind != p.VAR_KEYWORD
        ]
        command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return extend


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was not set, so that the library's defaults apply."""
    return {name: value for name, value in options.items() if value is not None}
