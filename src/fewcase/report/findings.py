"""What the checks noticed."""

from collections.abc import Sequence

from fewcase.report.section import Section
from fewcase.result import Finding

ROUTINE = {
    "id-column",
    "date-column",
    "constant-column",
    "missing-values",
    "merged-words",
    "skipped-rows",
    "unmatched-labels",
    "eeg-not-eeg",
}
"""Codes that say how the data were read, and cast no doubt on the result."""


def findings_section(findings: Sequence[Finding]) -> Section:
    return Section("What to keep in mind", [f"{f.message} [{f.code}]" for f in findings])
