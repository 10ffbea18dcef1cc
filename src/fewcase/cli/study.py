"""`fewcase study` and `fewcase demo`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import command, echo, option

import fewcase
from fewcase.cli.cluster import on_cluster
from fewcase.cli.covariate_options import covariate_options
from fewcase.cli.eeg_options import eeg_options
from fewcase.cli.options import (
    alpha_option,
    given,
    json_option,
    out_option,
    prevalence_option,
    seed_option,
    source_argument,
)
from fewcase.cli.progress_bar import progress_bars
from fewcase.cli.table_options import table_options
from fewcase.cli.volume_options import volume_options
from fewcase.models.catalogue import MODEL_NAMES
from fewcase.output import check_folder

if TYPE_CHECKING:
    from fewcase.outcome import Study


@command()
@source_argument
@option(
    "--model", default="auto", help=f"One of {', '.join(MODEL_NAMES)}; or several, to compare: a,b."
)
@option("--cv", help="loo, or a number of folds.  [default: repeated 5 folds]")
@option("--permutations", default=999, help="0 skips the permutation test.")
@prevalence_option
@option("--target", type=float, help="Forecast the cases needed for this balanced accuracy.")
@alpha_option
@seed_option
@option("--jobs", default=-1, help="Cores to use; -1 is all. It does not change the result.")
@option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on.")
@out_option("A folder for the report, the JSON and the predictions.")
@json_option
@table_options
@covariate_options
@volume_options
@eeg_options
def study(
    cv: str | None, scheduler: str | None, out: Path | None, json: bool, **options: Any
) -> None:
    """Say how well the label can be predicted, and how far to trust that.

    TABLE has one row per case. With --events, give the recordings in its place.
    """
    if out is not None:
        check_folder(out)
    with progress_bars(), on_cluster(scheduler):
        result = fewcase.study(cv=int(cv) if cv and cv.isdecimal() else cv, **given(options))
    _deliver(result, out, json)


@command()
@seed_option
@out_option("A folder for the report.", default="fewcase-demo")
@json_option
def demo(rng: int, out: Path, json: bool) -> None:
    """Study 60 cases of the Wisconsin breast cancer data."""
    from fewcase.cases.demo import demo_table

    _deliver(fewcase.study(demo_table(), "diagnosis", rng=rng), out, json)


def _deliver(result: "Study", out: Path | None, json: bool) -> None:
    # The result comes first, so that a full disk does not lose it.
    echo(result.to_json() if json else result)
    if out is not None:
        result.save(out, shlex.join(["fewcase", *sys.argv[1:]]))
        echo(f"\nThe report is in {out / 'report.html'}", err=True)
