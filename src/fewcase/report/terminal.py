"""Sections as plain text."""

import textwrap
from collections.abc import Iterable

from fewcase.report.section import Section, Table

_WIDTH = 96


def as_text(sections: Iterable[Section]) -> str:
    shown = (s for s in sections if (s.paragraphs or s.tables) and not s.page_only)
    return "\n\n".join(map(_section, shown))


def printable(text: str) -> str:
    """Show control characters instead of letting a terminal obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _section(section: Section) -> str:
    parts = [_table(table) for table in section.tables]
    if section.paragraphs:
        parts.insert(0, "\n".join(map(_wrapped, section.paragraphs)))
    return f"{_wrapped(section.title, '')}\n" + "\n\n".join(parts)


def _wrapped(words: str, lead: str = "  ") -> str:
    return textwrap.fill(
        printable(words),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _table(table: Table) -> str:
    shown = [table.header, *table.rows[: table.terminal_rows]]
    rows = [[printable(cell) for cell in row] for row in shown if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [_wrapped(table.caption)] if table.caption else []
    for *cells, last in rows:
        lead = "    " + "".join(f"{cell:{w}}  " for cell, w in zip(cells, widths, strict=False))
        wraps = last and len(lead) < _WIDTH / 3
        lines.append(_wrapped(last, lead) if wraps else f"{lead}{last}".rstrip())
    if more := max(len(table.rows) - table.terminal_rows, 0) + table.left_out:
        lines.append(f"    ... and {more:,} more")
    return "\n".join(lines)
