"""Options that mean the same in every command."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewcase.errors import InputError

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RandomSeed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int, Option(help="Cores to use; -1 is all. It does not change the result.")]
Alpha = Annotated[float, Option(help="How often a prediction set may miss the true class.")]
Sources = Annotated[
    list[Path],
    Argument(metavar="TABLE", help="One row per case, or recordings with --events."),
]
ModelFile = Annotated[Path, Argument(help="A file that `fewcase fit` wrote.")]
Prevalence = Annotated[
    str | None, Option(help="The positive class's share where it will be used, or A=0.7,B=0.3.")
]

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


def parse_prevalence(text: str | None) -> float | dict[str, float] | None:
    if text is None:
        return None
    try:
        if "=" not in text:
            return float(text)
        pairs = (item.rpartition("=") for item in text.split(","))
        return {name.strip(): float(share) for name, _, share in pairs}
    except ValueError as error:
        raise InputError(f"--prevalence takes 0.1 or A=0.9,B=0.1, not {text!r}.") from error


def one_or_all(sources: list[Path]) -> Path | list[Path]:
    return sources[0] if len(sources) == 1 else sources


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was not set, so that the library's defaults apply."""
    return {name: value for name, value in options.items() if value is not None}
