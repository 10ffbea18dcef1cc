"""The options for columns that describe the cases."""

from typing import Annotated

from typer import Option


def covariate_options(
    confounds: Annotated[
        str | None, Option(help="Columns whose effect is removed inside each fold: age,sex.")
    ] = None,
    describe: Annotated[
        str | None, Option(help="Columns to summarise by class, with errors by subgroup: age,sex.")
    ] = None,
) -> None: ...
