"""The columns that were given a role without being named in an option."""

from fewcase.analyses.columns import ColumnRoles
from fewcase.inputs.roles.decide import unasked
from fewcase.report.section import Section, Table


def sections(columns: ColumnRoles) -> list[Section]:
    rows = [(role, f"{found.message} [{found.code}]") for role, found in unasked(columns)]
    table = Table((), rows, terminal_rows=len(rows), sentences=True)
    return [Section("Which columns are not plain features?", tables=[table])] if rows else []
