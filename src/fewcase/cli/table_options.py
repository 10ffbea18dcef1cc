"""The options that say what a table's columns are, and how its file was saved."""

from pathlib import Path
from typing import Annotated

from typer import Option

Text = str | None


def table_options(
    label: Annotated[Text, Option(help="The column with each case's class.")] = None,
    subject: Annotated[Text, Option(help="The column that says who a row came from.")] = None,
    subject_pattern: Annotated[
        Text, Option(help=r"A regular expression for the subject inside a name: '(.+)_\d+'.")
    ] = None,
    independent: Annotated[
        bool | None, Option("--independent", help="No subject has two rows, however it looks.")
    ] = None,
    hold_out: Annotated[
        Text, Option(help="What folds keep whole, such as site or run.  [default: subject]")
    ] = None,
    block: Annotated[
        Text, Option(help="What is permuted and counted as one.  [default: subject]")
    ] = None,
    classes: Annotated[Text, Option(help="Select and merge classes, as in NOR,AD=AD1+AD2.")] = None,
    positive: Annotated[Text, Option(help="The positive class, of two.")] = None,
    ignore: Annotated[Text, Option(help="Columns that are not features: a,b.")] = None,
    keep: Annotated[Text, Option(help="Columns that are features whatever the checks say.")] = None,
    keep_gaps: Annotated[
        bool | None, Option("--keep-gaps", help="Keep columns whose gaps differ by class.")
    ] = None,
    categorical: Annotated[Text, Option(help="Columns whose numbers are only codes.")] = None,
    labels: Annotated[Path | None, Option(help="A second table that holds the labels.")] = None,
    id: Annotated[Text, Option(help="The column of IDs, by which --labels is matched.")] = None,
    sheet: Annotated[Text, Option(help="A workbook's sheet, by name or number from 1.")] = None,
    no_header: Annotated[
        bool | None, Option("--no-header", help="The first row is a case; columns are 1, 2, ...")
    ] = None,
    transpose: Annotated[
        bool | None, Option("--transpose", help="Each row is a feature and each column a case.")
    ] = None,
    missing: Annotated[Text, Option(help="More cells that mean a missing value: -99,ND.")] = None,
    separator: Annotated[Text, Option(help="A character, tab or space.  [default: found]")] = None,
    decimal: Annotated[Text, Option(help="The decimal sign: . or ,  [default: found]")] = None,
    encoding: Annotated[Text, Option(help="Such as cp1250.  [default: found]")] = None,
) -> None: ...
