"""The eeg part of a report."""

from fewcase.analyses.eeg import EEG
from fewcase.report.section import Section


def sections(result: EEG) -> list[Section]:
    return []
