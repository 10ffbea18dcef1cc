"""The brain part of a report."""

from fewcase.analyses.brain import Brain
from fewcase.report.section import Section


def sections(result: Brain) -> list[Section]:
    return []


def files(result: Brain) -> dict[str, bytes]:
    """What `--out` saves beside the report, by file name."""
    return {}
