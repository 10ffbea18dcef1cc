"""`fewcase plan`."""

from pathlib import Path
from typing import Any

from click import command, echo

import fewcase
from fewcase.cli.options import json_option, options_of, out_option
from fewcase.cli.progress_bar import progress_bars
from fewcase.core.errors import InputError
from fewcase.core.output import write_files
from fewcase.core.wording import listed
from fewcase.planning.options import PlanOptions

_FIGURE_TYPES = (".svg", ".png", ".pdf")


@command()
@options_of(PlanOptions)
@out_option("Save the curve: an .svg, .png or .pdf file, or a folder.")
@json_option
def plan(out: Path | None, json: bool, **question: Any) -> None:
    """Say how many cases to collect, before there is data."""
    figure = None if out is None else _figure_path(out)
    with progress_bars():
        result = fewcase.plan(**question)
    if figure is not None:
        from fewcase.report.figures import rendered

        write_files(figure.parent, {figure.name: rendered(result.plot, figure.suffix[1:].lower())})
        echo(f"Saved {figure}", err=True)
    echo(result.to_json() if json else result)


def _figure_path(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / "plan.svg"
    if out.suffix.lower() not in _FIGURE_TYPES:
        raise InputError(f"Cannot save a figure as {out.name!r}. Use {listed(_FIGURE_TYPES)}.")
    return out
