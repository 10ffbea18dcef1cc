"""The options that say what a table's columns are, and how its file was saved."""

from click import option

from fewcase.cli.options import PATH, together

table_options = together(
    option("--label", metavar="COLUMN", help="The column with each case's class."),
    option("--subject", metavar="COLUMN", help="The column that says who a row came from."),
    option(
        "--subject-pattern",
        metavar="REGEX",
        help=r"A regular expression for the subject inside a name: '(.+)_\d+'.",
    ),
    option("--independent", is_flag=True, help="No subject has two rows, however it looks."),
    option(
        "--hold-out",
        metavar="COLUMN",
        help="What folds keep whole, such as site or run.  [default: subject]",
    ),
    option(
        "--block", metavar="COLUMN", help="What is permuted and counted as one.  [default: subject]"
    ),
    option("--classes", metavar="CLASSES", help="Select and merge classes, as in NOR,AD=AD1+AD2."),
    option("--positive", metavar="CLASS", help="The positive class, of two."),
    option("--ignore", metavar="COLUMNS", help="Columns that are not features: a,b."),
    option("--keep", metavar="COLUMNS", help="Columns that are features whatever the checks say."),
    option("--keep-gaps", is_flag=True, help="Keep columns whose gaps differ by class."),
    option("--categorical", metavar="COLUMNS", help="Columns whose numbers are only codes."),
    option("--labels", type=PATH, metavar="FILE", help="A second table that holds the labels."),
    option("--id", metavar="COLUMN", help="The column of IDs, by which --labels is matched."),
    option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number from 1."),
    option("--no-header", is_flag=True, help="The first row is a case; columns are 1, 2, ..."),
    option("--transpose", is_flag=True, help="Each row is a feature and each column a case."),
    option("--missing", metavar="CELLS", help="More cells that mean a missing value: -99,ND."),
    option("--separator", metavar="SIGN", help="A character, tab or space.  [default: found]"),
    option("--decimal", metavar="SIGN", help="The decimal sign: . or ,  [default: found]"),
    option("--encoding", metavar="NAME", help="Such as cp1250.  [default: found]"),
)
