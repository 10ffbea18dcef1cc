"""`fewcase plan`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

import fewcase
from fewcase.cli.options import Json, RandomSeed
from fewcase.cli.progress_bar import progress_bars
from fewcase.errors import InputError
from fewcase.output import write_files
from fewcase.wording import listed

_FIGURE_TYPES = (".svg", ".png", ".pdf")


def plan(
    features: Annotated[int, Option(help="Features measured on each case.")],
    accuracy: Annotated[
        float | None,
        Option(help="Best balanced accuracy with unlimited cases. By default, try 0.70 to 0.95."),
    ] = None,
    auc: Annotated[float | None, Option(help="Best AUC, in place of --accuracy.")] = None,
    model: Annotated[str, Option(help="lda, qda, naive-bayes or mixture.")] = "lda",
    within: Annotated[
        float | None, Option(help="Goal: come this close to the best accuracy.  [default: 0.02]")
    ] = None,
    target: Annotated[float | None, Option(help="Goal: reach this accuracy.")] = None,
    assurance: Annotated[
        float | None, Option(help="Meet the goal with this probability, not just on average.")
    ] = None,
    cases: Annotated[
        int | None, Option(help="Ask what to expect from so many cases per class.")
    ] = None,
    classes: Annotated[int | None, Option(help="Number of classes.  [default: 2]")] = None,
    ratio: Annotated[str | None, Option(help="Class sizes, such as 1:4 or 1:2:2.")] = None,
    informative: Annotated[
        int | None, Option(help="So many features carry signal, and are selected first.")
    ] = None,
    components: Annotated[
        int | None, Option(help="Subclasses in each class of a mixture.  [default: 2]")
    ] = None,
    precision: Annotated[
        float, Option(help="Half width of the 95% intervals that the test set should give.")
    ] = 0.05,
    seed: RandomSeed = 0,
    out: Annotated[
        Path | None, Option(help="Save the curve: an .svg, .png or .pdf file, or a folder.")
    ] = None,
    json: Json = False,
) -> None:
    """Say how many cases to collect, before there is data."""
    figure = None if out is None else _figure_path(out)
    with progress_bars():
        result = fewcase.plan(
            features,
            accuracy,
            model,
            within,
            auc=auc,
            target=target,
            assurance=assurance,
            cases=cases,
            n_classes=classes,
            ratio=ratio,
            informative=informative,
            n_components=components,
            precision=precision,
            rng=seed,
        )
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
