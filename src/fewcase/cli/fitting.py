"""`fewcase fit` and `fewcase predict`."""

from pathlib import Path
from typing import Any

from click import argument, command, echo, option

import fewcase
from fewcase.cli.covariate_options import covariate_options
from fewcase.cli.eeg_options import eeg_options
from fewcase.cli.options import (
    PATH,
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
from fewcase.output import check_csv_name, check_folder, write_files


@command()
@source_argument
@out_option("The model file to write.", required=True)
@option("--model", default="auto", help=f"One of {', '.join(MODEL_NAMES)}.")
@seed_option
@table_options
@covariate_options
@volume_options
@eeg_options
def fit(out: Path, **options: Any) -> None:
    """Fit a model to all the cases, and save it.

    TABLE has one row per case. With --events, give the recordings in its place.
    """
    check_folder(out.parent)
    with progress_bars():
        fitted = fewcase.fit(**given(options))
    fitted.save(out)
    echo(fitted)
    echo(
        f"\nSaved to {out}. The file holds the training cases, so only you can read it; "
        "share it as carefully as the data."
    )


@command()
@argument("model", type=PATH)
@source_argument
@alpha_option
@prevalence_option
@out_option("A file for the predictions, as CSV.")
@json_option
@option("--images", metavar="COLUMN", help="The column of scans.  [default: as in fit]")
@option("--eeg", metavar="COLUMN", help="The column of EEG files.  [default: as in fit]")
@table_options
def predict(
    model: Path,
    label: str | None,
    alpha: float,
    prevalence: Any,
    out: Path | None,
    json: bool,
    **options: Any,
) -> None:
    """Predict new cases, as CSV; or with --label, score the model on them.

    MODEL is a file that `fewcase fit` wrote. TABLE has one row per case; scans and recordings may
    be given in its place.
    """
    from fewcase.cohort import Cohort
    from fewcase.report.fitted import prediction_notes
    from fewcase.report.spreadsheet import as_csv

    if out is not None:
        check_csv_name(out)
    with progress_bars():
        applied = fewcase.load(model).apply(label=label, **given(options))
    if label is None:
        frame = applied.to_frame(alpha, prevalence)
        if json or out is None:
            echo(frame.to_json(orient="records") + "\n" if json else as_csv(frame), nl=False)
    else:
        cohort = Cohort.of(applied, alpha, prevalence)
        frame = cohort.predictions
        echo(cohort.to_json() if json else cohort)
    if out is not None:
        inputs = [model, *applied.new.rows.inputs]
        write_files(out.parent, {out.name: as_csv(frame).encode()}, inputs)
    for note in prediction_notes(frame, applied.probabilistic, prevalence is not None):
        echo(note, err=True)
