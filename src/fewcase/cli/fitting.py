"""`fewcase fit` and `fewcase predict`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

import fewcase
from fewcase.cli.covariate_options import covariate_options
from fewcase.cli.eeg_options import eeg_options
from fewcase.cli.options import (
    Alpha,
    Json,
    ModelFile,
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
from fewcase.output import check_csv_name, check_folder, write_files


@with_options(table_options, covariate_options, volume_options, eeg_options)
def fit(
    sources: Sources,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: Annotated[str, Option(help=f"One of {', '.join(MODEL_NAMES)}.")] = "auto",
    seed: RandomSeed = 0,
    **options: Any,
) -> None:
    """Fit a model to all the cases, and save it."""
    check_folder(out.parent)
    with progress_bars():
        fitted = fewcase.fit(one_or_all(sources), model=model, rng=seed, **given(options))
    fitted.save(out)
    echo(fitted)
    echo(
        f"\nSaved to {out}. The file holds the training cases, so only you can read it; "
        "share it as carefully as the data."
    )


@with_options(table_options)
def predict(
    model: ModelFile,
    sources: Sources,
    alpha: Alpha = 0.1,
    prevalence: Prevalence = None,
    out: Annotated[Path | None, Option(help="A file for the predictions, as CSV.")] = None,
    json: Json = False,
    images: Annotated[str | None, Option(help="The column of scans.  [default: as in fit]")] = None,
    eeg: Annotated[
        str | None, Option(help="The column of EEG files.  [default: as in fit]")
    ] = None,
    **options: Any,
) -> None:
    """Predict new cases, as CSV. With --label, score the model on them instead."""
    from fewcase.cohort import Cohort
    from fewcase.report.fitted import prediction_notes
    from fewcase.report.spreadsheet import as_csv

    if out is not None:
        check_csv_name(out)
    options |= {"images": images, "eeg": eeg}
    shares, label = parse_prevalence(prevalence), options.pop("label")
    with progress_bars():
        applied = fewcase.load(model).apply(one_or_all(sources), label, **given(options))
    if label is None:
        frame = applied.to_frame(alpha, shares)
        if json or out is None:
            echo(frame.to_json(orient="records") + "\n" if json else as_csv(frame), nl=False)
    else:
        cohort = Cohort.of(applied, alpha, shares)
        frame = cohort.predictions
        echo(cohort.to_json() if json else cohort)
    if out is not None:
        inputs = [model, *applied.new.rows.inputs]
        write_files(out.parent, {out.name: as_csv(frame).encode()}, inputs)
    for note in prediction_notes(frame, applied.probabilistic, shares is not None):
        echo(note, err=True)
