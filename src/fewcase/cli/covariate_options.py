"""The options for columns that describe the cases."""

from click import option

from fewcase.cli.options import together

covariate_options = together(
    option(
        "--confounds",
        metavar="COLUMNS",
        help="Columns whose effect is removed inside each fold: age,sex.",
    ),
    option(
        "--describe",
        metavar="COLUMNS",
        help="Columns to summarise by class, with errors by subgroup: age,sex.",
    ),
)
