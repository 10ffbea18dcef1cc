"""A fitted model's score on an external cohort."""

from typing import TYPE_CHECKING

from fewcase.jobs.predict import Cohort
from fewcase.report.formatting import cases_by_class
from fewcase.report.section import Section, findings_section
from fewcase.report.sections.evaluation import performance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(cohort: Cohort) -> list[Section]:
    cases = Section("The cohort", [f"{cases_by_class(cohort.classes)}."])
    return [cases, performance(cohort.evaluation), findings_section(cohort.findings)]


def plot(cohort: Cohort, ax: "Axes | None") -> "Axes":
    return cohort.evaluation.plot(ax)
