"""The options for recordings."""

from typing import Annotated

from typer import Option


def eeg_options(
    eeg: Annotated[str | None, Option(help="The column of EEG files.")] = None,
) -> None: ...
