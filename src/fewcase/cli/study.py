"""`fewcase study` and `fewcase demo`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, echo

import fewcase
from fewcase.cli.cluster import on_cluster
from fewcase.cli.covariate_options import covariate_options
from fewcase.cli.eeg_options import eeg_options
from fewcase.cli.options import (
    Alpha,
    Jobs,
    Json,
    Prevalence,
    RandomSeed,
    Sources,
    given,
    one_or_all,
    parse_prevalence,
    with_options,
)
from fewcase.cli.progress_bar import progress_bars
from fewcase.cli.table_options import table_options
from fewcase.cli.volume_options import volume_options
from fewcase.models.catalogue import MODEL_NAMES
from fewcase.output import check_folder

if TYPE_CHECKING:
    from fewcase.outcome import Study


@with_options(table_options, covariate_options, volume_options, eeg_options)
def study(
    sources: Sources,
    model: Annotated[
        str, Option(help=f"One of {', '.join(MODEL_NAMES)}; or several, to compare: a,b.")
    ] = "auto",
    cv: Annotated[
        str | None, Option(help="loo, or a number of folds.  [default: repeated 5 folds]")
    ] = None,
    permutations: Annotated[int, Option(help="0 skips the permutation test.")] = 999,
    prevalence: Prevalence = None,
    target: Annotated[
        float | None, Option(help="Forecast the cases needed for this balanced accuracy.")
    ] = None,
    alpha: Alpha = 0.1,
    seed: RandomSeed = 0,
    jobs: Jobs = -1,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    out: Annotated[
        Path | None, Option(help="A folder for the report, the JSON and the predictions.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Say how well the label can be predicted, and how far to trust that."""
    if out is not None:
        check_folder(out)
    with progress_bars(), on_cluster(scheduler):
        result = fewcase.study(
            one_or_all(sources),
            model=model,
            cv=int(cv) if cv and cv.isdecimal() else cv,
            permutations=permutations,
            prevalence=parse_prevalence(prevalence),
            target=target,
            alpha=alpha,
            rng=seed,
            jobs=jobs,
            **given(options),
        )
    _deliver(result, out, json)


def demo(
    seed: RandomSeed = 0,
    out: Annotated[Path, Option(help="A folder for the report.")] = Path("fewcase-demo"),
    json: Json = False,
) -> None:
    """Study 60 cases of the Wisconsin breast cancer data."""
    from fewcase.cases.demo import demo_table

    _deliver(fewcase.study(demo_table(), "diagnosis", rng=seed), out, json)


def _deliver(result: "Study", out: Path | None, json: bool) -> None:
    # The result comes first, so that a full disk does not lose it.
    echo(result.to_json() if json else result)
    if out is not None:
        result.save(out, shlex.join(["fewcase", *sys.argv[1:]]))
        echo(f"\nThe report is in {out / 'report.html'}", err=True)
