"""What the checks noticed."""

from collections.abc import Sequence

from fewcase.report.section import Section
from fewcase.result import Finding


def findings_section(findings: Sequence[Finding]) -> Section:
    return Section("What to keep in mind", [f"{f.message} [{f.code}]" for f in findings])
