"""The regions and maps of a study of scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fewcase.analyses.run import Run
from fewcase.result import Finding
from fewcase.validation.evaluation import Evaluation


@dataclass(frozen=True)
class Brain:
    regions: Sequence[Any]
    findings: Sequence[Finding]


def analyse_brain(run: Run, model: Any, evaluation: Evaluation) -> Brain | None:
    """None unless the cases are scans."""
    return None
