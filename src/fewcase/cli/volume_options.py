"""The options for scans."""

from typing import Annotated

from typer import Option


def volume_options(
    images: Annotated[str | None, Option(help="The column of scan files.")] = None,
) -> None: ...
