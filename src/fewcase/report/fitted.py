"""A fitted model, and its score on an external cohort."""

from collections import Counter
from collections.abc import Sequence

from fewcase.cohort import Cohort
from fewcase.report.evaluation import performance
from fewcase.report.findings import findings_section
from fewcase.report.numbers import cases_by_class
from fewcase.report.section import Section
from fewcase.report.terminal import as_text
from fewcase.result import Finding
from fewcase.storage.records import Training
from fewcase.wording import counted


def describe_model(training: Training, findings: Sequence[Finding]) -> str:
    cases = cases_by_class(dict(sorted(Counter(training.labels).items())))
    features = counted(len(training.features.names), "feature")
    summary = f"{training.model}, fitted to {cases}, with {features}."
    return as_text([Section("The model", [summary]), findings_section(findings)])


def describe_cohort(cohort: Cohort) -> str:
    cases = Section("The cohort", [f"{cases_by_class(cohort.classes)}."])
    return as_text([cases, performance(cohort.evaluation), findings_section(cohort.findings)])
