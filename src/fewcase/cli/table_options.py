"""The options that say what a table's columns are."""

from typing import Annotated

from typer import Option


def table_options(
    label: Annotated[str | None, Option(help="The column with each case's class.")] = None,
    subject: Annotated[str | None, Option(help="The column that says who a row came from.")] = None,
    hold_out: Annotated[
        str | None, Option(help="What folds keep whole, such as site or run.  [default: subject]")
    ] = None,
    block: Annotated[
        str | None, Option(help="What is permuted and counted as one.  [default: subject]")
    ] = None,
    classes: Annotated[
        str | None, Option(help="Select and merge classes, as in NOR,AD=AD1+AD2.")
    ] = None,
    positive: Annotated[str | None, Option(help="The positive class, of two.")] = None,
    ignore: Annotated[str | None, Option(help="Columns that are not features: a,b.")] = None,
) -> None: ...
