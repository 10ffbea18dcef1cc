"""The spectra, channels and recording time of a study of EEG."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fewcase.analyses.run import Run
from fewcase.result import Finding


@dataclass(frozen=True)
class EEG:
    findings: Sequence[Finding]


def analyse_eeg(run: Run, forecast: Any) -> EEG | None:
    """None unless the cases are recordings."""
    return None
