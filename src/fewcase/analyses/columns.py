"""Every column that is not a plain feature, with its role."""

from fewcase.analyses.run import Run
from fewcase.core.cases import ColumnRole


class ColumnRoles(list[ColumnRole]):
    """Groups and sites first. A column of IDs may hold both, and is then listed twice."""


def applies(run: Run) -> bool:
    return True


def analyse(run: Run) -> ColumnRoles:
    return ColumnRoles(run.cases.rows.columns)
