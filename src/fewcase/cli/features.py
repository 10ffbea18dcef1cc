"""`fewcase features`."""

from pathlib import Path
from typing import Any

from click import command, echo

from fewcase.cli.eeg_options import eeg_options
from fewcase.cli.options import (
    given,
    out_option,
    source_argument,
)
from fewcase.cli.progress_bar import progress_bars
from fewcase.cli.table_options import table_options
from fewcase.output import check_csv_name, write_files
from fewcase.wording import counted


@command()
@source_argument
@out_option("The CSV file to write.  [default: print it]")
@table_options
@eeg_options
def features(out: Path | None, **options: Any) -> None:
    """Save the features of EEG recordings as a table, one row per case.

    TABLE lists the recordings in the column --eeg. They may be given in its place.
    """
    from fewcase.cases.eeg.table import as_table, measured_cases
    from fewcase.report.spreadsheet import as_csv
    from fewcase.report.terminal import printable

    if out is not None:
        check_csv_name(out)
    with progress_bars():
        cases = measured_cases(**given(options))
    table = as_table(cases)
    for finding in cases.rows.findings:
        echo(printable(f"{finding.message} [{finding.code}]"), err=True)
    if out is None:
        echo(as_csv(table), nl=False)
        return
    write_files(out.parent, {out.name: as_csv(table).encode()}, cases.rows.inputs)
    n = len(cases.features.names)
    others = printable(", ".join(table.columns[:-n]))
    echo(
        f"{counted(len(table), 'case')} with {counted(n, 'feature')} are in {out}. "
        f"To study them, give these columns a role or --ignore them: {others}.",
        err=True,
    )
