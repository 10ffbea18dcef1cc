"""A fitted model, and how to read its predictions."""

from collections.abc import Iterator

import pandas as pd

from fewcase.core.wording import counted
from fewcase.jobs.predict import Answers, FittedModel
from fewcase.models.conformal.p_values import CANNOT_TELL
from fewcase.report.formatting import cases_by_class
from fewcase.report.section import Section, findings_section
from fewcase.report.sections.formula import formula_frame, formula_section
from fewcase.report.spreadsheet import as_csv


def sections(model: FittedModel) -> list[Section]:
    saved = model.saved
    cases = cases_by_class(dict(sorted(saved.classes.items())))
    features = counted(sum(len(view.names) for view in saved.layout.views.values()), "feature")
    held = (
        "It holds the features of training cases, which it cannot do without, so share it as "
        "carefully as the data."
        if model.holds_cases
        else "It holds no training case: only what was learned, and the cases' left-out scores."
    )
    summary = f"{saved.recipe.name}, fitted to {cases}, with {features}."
    own = [Section("The model", [summary, held])]
    if saved.terms:
        own.append(formula_section(saved.terms, list(saved.classes), rounded=False))
    return [*own, findings_section(model.findings)]


def formula(model: FittedModel) -> pd.DataFrame:
    return formula_frame(model.saved.terms)


def formula_file(model: FittedModel) -> bytes:
    return as_csv(formula(model)).encode()


def prediction_notes(answers: Answers, frame: pd.DataFrame) -> Iterator[str]:
    """How to read a table of predictions."""
    probabilistic = answers.model.recipe.probabilistic
    single = int((frame["answer"] != CANNOT_TELL).sum())
    yield (
        f"`prediction` is the best guess for every case. `answer` names a class only where the "
        f"others are ruled out: for {single:,} of {len(frame):,}."
    )
    if probabilistic and answers.options.prevalence is not None:
        yield "Probabilities assume the prevalence given, but `prediction` treats classes equally."
    elif probabilistic:
        yield "Probabilities assume equally common classes; see --prevalence."
    if flagged := int((frame["warning"] != "").sum()):
        yield f"{flagged:,} of {len(frame):,} cases are unlike the training cases: see `warning`."
