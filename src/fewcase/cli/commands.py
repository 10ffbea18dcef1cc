"""The commands that read cases: `demo`, `study`, `fit`, `predict` and `features`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, command, echo, option

import fewcase
from fewcase.cli.cluster import on_cluster
from fewcase.cli.options import PATH, json_option, options_of, out_option, source_argument
from fewcase.cli.progress_bar import progress_bars
from fewcase.core.options import CohortOptions, FeatureOptions, FitOptions, SeedOption, StudyOptions
from fewcase.core.output import check_csv_name, check_folder, write_files
from fewcase.core.wording import counted
from fewcase.models.catalogue import MODEL_NAMES
from fewcase.report.terminal import printable

if TYPE_CHECKING:
    from fewcase.jobs.study import Study

_MODELS = f"The models are {', '.join(MODEL_NAMES)}."


@command()
@options_of(SeedOption)
@out_option("A folder for the report.", default="fewcase-demo")
@json_option
def demo(rng: int, out: Path, json: bool) -> None:
    """Study 60 cases of the Wisconsin breast cancer data."""
    from fewcase.inputs.demo import demo_table

    _deliver(fewcase.study(demo_table(), "diagnosis", rng=rng), out, json)


@command(epilog=_MODELS)
@source_argument
@out_option("A folder for the report, the JSON and the predictions.")
@json_option
@options_of(StudyOptions)
@option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on.")
def study(source: Any, scheduler: str | None, out: Path | None, json: bool, **options: Any) -> None:
    """Say how well the label can be predicted, and how far to trust that.

    TABLE has one row per case. With --events, give the recordings in its place.
    """
    if out is not None:
        check_folder(out)
    with progress_bars(), on_cluster(scheduler):
        result = fewcase.study(source, **options)
    _deliver(result, out, json)


def _deliver(result: "Study", out: Path | None, json: bool) -> None:
    # The result comes first, so that a full disk does not lose it.
    echo(result.to_json() if json else result)
    if out is not None:
        result.save(out, shlex.join(["fewcase", *sys.argv[1:]]))
        echo(f"\nThe report is in {out / 'report.html'}", err=True)


@command(epilog=_MODELS)
@source_argument
@out_option("The model file to write.", required=True)
@options_of(FitOptions)
def fit(source: Any, out: Path, **options: Any) -> None:
    """Fit a model to all the cases, and save it.

    TABLE has one row per case. With --events, give the recordings in its place.
    """
    from fewcase.jobs.predict import formula_path

    check_folder(out.parent)
    with progress_bars():
        fitted = fewcase.fit(source, **options)
    fitted.save(out)
    echo(f"{fitted}\n\nSaved to {out}, where only you can read it.")
    if fitted.saved.terms:
        echo(f"The formula is in {formula_path(out)}.")


@command()
@argument("model", type=PATH)
@source_argument
@out_option("A file for the predictions, as CSV.")
@json_option
@options_of(CohortOptions)
def predict(model: Path, source: Any, out: Path | None, json: bool, **given: Any) -> None:
    """Predict new cases, as CSV; or with --label, score the model on them.

    MODEL is a file that `fewcase fit` wrote. TABLE has one row per case; scans and recordings may
    be given in its place.
    """
    from fewcase.jobs.predict import Answers
    from fewcase.report.sections.fitted_model import prediction_notes
    from fewcase.report.spreadsheet import as_csv

    options = CohortOptions(**given)
    if out is not None:
        check_csv_name(out)
    with progress_bars():
        answers = Answers.of(fewcase.load(model).saved, source, options)
    if options.label is None:
        frame = answers.to_frame()
        if json or out is None:
            echo(frame.to_json(orient="records") + "\n" if json else as_csv(frame), nl=False)
    else:
        cohort = answers.cohort()
        frame = cohort.predictions
        echo(cohort.to_json() if json else cohort)
    if out is not None:
        inputs = [model, *answers.new.rows.inputs]
        write_files(out.parent, {out.name: as_csv(frame).encode()}, inputs)
    for note in prediction_notes(answers, frame):
        echo(note, err=True)


@command()
@source_argument
@out_option("The CSV file to write. By default it is printed.")
@options_of(FeatureOptions)
def features(source: Any, out: Path | None, **options: Any) -> None:
    """Save the features of EEG recordings as a table, one row per case.

    TABLE lists the recordings in the column --eeg. They may be given in its place.
    """
    from fewcase.inputs.eeg.load import as_table, measured_cases
    from fewcase.report.spreadsheet import as_csv

    if out is not None:
        check_csv_name(out)
    with progress_bars():
        cases = measured_cases(source, FeatureOptions(**options))
    table = as_table(cases)
    for finding in cases.rows.findings:
        echo(printable(f"{finding.message} [{finding.code}]"), err=True)
    if out is None:
        echo(as_csv(table), nl=False)
        return
    write_files(out.parent, {out.name: as_csv(table).encode()}, cases.rows.inputs)
    n = len(cases.view.names)
    others = printable(", ".join(table.columns[:-n]))
    echo(
        f"{counted(len(table), 'case')} with {counted(n, 'feature')} are in {out}. "
        f"To study them, give these columns a role or --ignore them: {others}.",
        err=True,
    )
