"""The sections of a study's report, in order."""

from fewcase.outcome import Study
from fewcase.report import associations, brain, covariates, eeg, evaluation, forecast
from fewcase.report.comparison import comparison_section
from fewcase.report.findings import findings_section
from fewcase.report.numbers import cases_by_class
from fewcase.report.prediction_sets import sets_section
from fewcase.report.section import Section
from fewcase.report.terminal import as_text
from fewcase.wording import counted


def study_text(study: Study) -> str:
    cases = Section("The cases", [cases_sentence(study)])
    return as_text([cases, *sections(study), findings_section(study.findings)])


def cases_sentence(study: Study) -> str:
    cases = study.cases
    subjects = "" if cases.subjects == cases.rows else f" from {counted(cases.subjects, 'subject')}"
    features = counted(cases.features, "feature")
    return f"{cases_by_class(cases.classes)}{subjects}, with {features}."


def sections(study: Study) -> list[Section]:
    found = [evaluation.performance(study.evaluation), evaluation.chance(study.evaluation)]
    found.append(forecast.section(study.forecast))
    if study.associated_features is not None:
        found.append(associations.section(study.associated_features))
    if study.brain:
        found += brain.sections(study.brain)
    if study.eeg:
        found += eeg.sections(study.eeg)
    if study.covariates:
        found += covariates.sections(study.covariates)
    if study.comparison:
        found.append(comparison_section(study.comparison))
    return [*found, sets_section(study.prediction_sets)]
