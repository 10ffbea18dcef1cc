"""What a paper needs from a study: the methods, the citations and the reporting checklist."""

from collections.abc import Sequence
from importlib.metadata import version

from fewcase.outcome import Study
from fewcase.report import citations
from fewcase.report.section import Section
from fewcase.report.study import cases_sentence

_MODELS = {
    "auto": "a blend of kernel ridge classifiers on standardised and ranked features, weighted "
    "and calibrated by leave-one-out error within the training cases",
    "lda": "linear discriminant analysis with automatic shrinkage",
    "qda": "quadratic discriminant analysis with automatic shrinkage",
    "naive-bayes": "Gaussian naive Bayes",
    "mixture": "a Gaussian mixture for each class",
    "linear-svm": "a linear support vector machine",
    "pls-svm": "a linear support vector machine on a partial least squares score",
    "ols-svm": "a linear support vector machine on a least squares score",
    "csl": "case-based statistical learning on a partial least squares score",
    "csl-ols": "case-based statistical learning on a least squares score",
}


def methods_paragraph(study: Study, sections: Sequence[Section]) -> str:
    names = _model_names(study)
    described = [f"The model {name} is {_MODELS[name]}." for name in names if name in _MODELS]
    if len(described) == len(names):
        described.append("Classes were weighted equally, and no setting was tuned by hand.")
    return " ".join(
        [
            f"We studied {cases_sentence(study)}",
            *described,
            *(section.methods for section in sections if section.methods),
            f"The analysis used fewcase {version('fewcase')}.",
        ]
    )


def cited_works(study: Study, sections: Sequence[Section]) -> list[str]:
    works = {citations.TRIPOD, *(work for section in sections for work in section.citations)}
    if {"pls-svm", "ols-svm", "csl", "csl-ols"} & set(_model_names(study)):
        works.add(citations.GORRIZ)
    if {"lda", "qda", "naive-bayes", "mixture"} & set(_model_names(study)):
        works.add(citations.SALAZAR)
    title = "classification when labelled cases are few and costly"
    return [f"fewcase {version('fewcase')}: {title}.", *sorted(works)]


def tripod_items(study: Study) -> list[tuple[str, str, str]]:
    """Each item's number, its topic, and where this report speaks to it."""
    performance = "How good is the classifier?"
    checked = "Methods; the notes at the start of this report"
    items = [
        ("7", "Preparing and checking the data", checked),
        ("10", "Sample size", "The width of the intervals, and the forecast"),
        ("11", "Missing data", checked),
        ("12a–c", "Use of the data, the model, internal validation", "Methods"),
        ("12e", "Measures and plots of performance", f"Methods; {performance}"),
        ("13", "Unequal classes", "Methods; the prevalence beside the predictive values"),
        ("15", "What the model outputs", "The calibration plot and the prediction sets"),
        ("18f", "The analysis code", "To reproduce"),
        ("20b", "Who took part", "The table of who is in the study") if study.covariates else None,
        ("21", "Numbers in each class", "The first line of this report"),
        ("23a", "Performance, with intervals", performance),
    ]
    return [item for item in items if item]


def _model_names(study: Study) -> list[str]:
    return list(study.comparison.evaluations) if study.comparison else [study.evaluation.model]
