"""`fewcase plan`."""

from pathlib import Path
from typing import Any

from click import command, echo, option

import fewcase
from fewcase.cli.options import json_option, options_of, out_option
from fewcase.cli.progress_bar import progress_bars
from fewcase.core.errors import InputError
from fewcase.core.options import SeedOption
from fewcase.core.output import write_files
from fewcase.core.wording import listed

_FIGURE_TYPES = (".svg", ".png", ".pdf")


@command()
@option("--features", "n_features", type=int, required=True, help="Features measured on each case.")
@option(
    "--accuracy",
    type=float,
    help="Best balanced accuracy with unlimited cases.  [default: try 0.70 to 0.95]",
)
@option("--auc", type=float, help="Best AUC, in place of --accuracy.")
@option("--model", default="lda", help="lda, qda, naive-bayes or mixture.")
@option("--within", type=float, help="Goal: come this close to the best accuracy.  [default: 0.02]")
@option("--target", type=float, help="Goal: reach this accuracy.")
@option("--assurance", type=float, help="Meet the goal with this probability, not just on average.")
@option("--cases", type=int, help="Ask what to expect from so many cases per class.")
@option("--classes", "n_classes", type=int, help="Number of classes.  [default: 2]")
@option("--ratio", help="Class sizes, such as 1:4 or 1:2:2.")
@option("--informative", type=int, help="So many features carry signal, and are selected first.")
@option(
    "--components",
    "n_components",
    type=int,
    help="Subclasses in each class of a mixture.  [default: 2]",
)
@option(
    "--precision",
    default=0.05,
    help="Half width of the 95% intervals that the test set should give.",
)
@options_of(SeedOption)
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
