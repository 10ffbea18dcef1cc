"""Sections as plain text."""

import textwrap
from collections.abc import Iterable

from fewcase.report.section import Section, Table

_WIDTH = 96


def as_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(_section(s) for s in sections if s.paragraphs or s.tables)


def printable(text: str) -> str:
    """Show control characters instead of letting a terminal obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _section(section: Section) -> str:
    parts = [_table(table) for table in section.tables]
    if section.paragraphs:
        parts.insert(0, "\n".join(map(_wrapped, section.paragraphs)))
    return f"{printable(section.title)}\n" + "\n\n".join(parts)


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(
        printable(paragraph),
        _WIDTH,
        initial_indent="  ",
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def _table(table: Table) -> str:
    shown = [table.header, *table.rows[: table.terminal_rows]]
    rows = [[printable(cell) for cell in row] for row in shown if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [_wrapped(table.caption)] if table.caption else []
    lines += [("    " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
    if len(table.rows) > table.terminal_rows:
        lines.append(f"    ... and {len(table.rows) - table.terminal_rows:,} more")
    return "\n".join(lines)
