"""A fitted model, and its score on an external cohort."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from fewcase.cohort import Cohort
from fewcase.report.evaluation import performance
from fewcase.report.findings import findings_section
from fewcase.report.numbers import cases_by_class
from fewcase.report.section import Section
from fewcase.report.terminal import as_text
from fewcase.result import Finding
from fewcase.storage.records import Training
from fewcase.validation.prediction_sets import CANNOT_TELL
from fewcase.wording import counted


def model_text(training: Training, findings: Sequence[Finding]) -> str:
    cases = cases_by_class(dict(sorted(Counter(training.labels).items())))
    features = counted(len(training.features.names), "feature")
    summary = f"{training.model}, fitted to {cases}, with {features}."
    return as_text([Section("The model", [summary]), findings_section(findings)])


def cohort_text(cohort: Cohort) -> str:
    cases = Section("The cohort", [f"{cases_by_class(cohort.classes)}."])
    return as_text([cases, performance(cohort.evaluation), findings_section(cohort.findings)])


def prediction_notes(frame: pd.DataFrame, probabilistic: bool, converted: bool) -> Iterator[str]:
    """How to read a table of predictions."""
    single = int((frame["answer"] != CANNOT_TELL).sum())
    yield (
        f"`prediction` is the best guess for every case. `answer` names a class only where the "
        f"others are ruled out: for {single:,} of {len(frame):,}."
    )
    if probabilistic and converted:
        yield "Probabilities assume the prevalence given, but `prediction` treats classes equally."
    elif probabilistic:
        yield "Probabilities assume equally common classes; see --prevalence."
    if flagged := int((frame["warning"] != "").sum()):
        yield f"{flagged:,} of {len(frame):,} cases are unlike the training cases: see `warning`."
