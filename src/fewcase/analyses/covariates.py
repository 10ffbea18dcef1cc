"""Who is in the study, and what the confounds alone achieve."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewcase.analyses.run import Run
from fewcase.result import Finding
from fewcase.validation.evaluation import Evaluation


@dataclass(frozen=True)
class Covariates:
    findings: Sequence[Finding]


def analyse_covariates(run: Run, evaluation: Evaluation) -> Covariates | None:
    """None unless columns are named as confounds or to describe."""
    return None
