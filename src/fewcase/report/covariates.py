"""The covariates part of a report."""

from fewcase.analyses.covariates import Covariates
from fewcase.report.section import Section


def sections(result: Covariates) -> list[Section]:
    return []
