"""Options that mean the same in every command."""

from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RandomSeed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
