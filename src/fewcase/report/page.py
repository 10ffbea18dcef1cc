"""The report as one HTML file that needs nothing else."""

import platform
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from fewcase.core import citations
from fewcase.core.wording import counted, listed
from fewcase.inputs.roles.decide import CODES
from fewcase.jobs.study import Study
from fewcase.report.formatting import cases_by_class
from fewcase.report.section import Section
from fewcase.report.sections.evaluation import could_be_chance, how_good
from fewcase.report.sections.forecast import target_words, verdict

ROUTINE = {
    "id-column",
    "date-column",
    "site-column",
    "metadata-column",
    "grouped-rows",
    "missing-codes",
    "constant-column",
    "missing-values",
    "merged-words",
    "skipped-rows",
    "unmatched-labels",
    "eeg-not-eeg",
}
"""Codes that say how the data were read, and cast no doubt on the result."""
_PACKAGES = ("fewcase", "numpy", "scipy", "scikit-learn", "numba", "pandas")


def page(
    study: Study, sections: Sequence[Section], drawn: Mapping[str, bytes], command: str | None
) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("fewcase.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    versions = {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    return environment.get_template("report.html").render(
        cases=cases_sentence(study),
        how_good=how_good(study.evaluation),
        chance=could_be_chance(study.evaluation),
        more=f"{verdict(study.forecast)} {target_words(study.forecast)}",
        findings=[finding for finding in study.findings if finding.code not in ROUTINE],
        checks=checks_sentences(study),
        routine=[f for f in study.findings if f.code in ROUTINE - set(CODES.values())],
        sections=sections,
        images={name: b64encode(svg).decode() for name, svg in drawn.items()},
        methods=methods_paragraph(study, sections),
        citations=cited_works(study, sections),
        tripod=tripod_items(study),
        command=command,
        seed=study.seed,
        versions=versions,
    )


def methods_paragraph(study: Study, sections: Sequence[Section]) -> str:
    return " ".join(
        [
            f"We studied {cases_sentence(study)}",
            *study.evaluation.recipe.methods,
            *(section.methods for section in sections if section.methods),
            f"The analysis used fewcase {version('fewcase')}.",
        ]
    )


def cited_works(study: Study, sections: Sequence[Section]) -> list[str]:
    works = {citations.TRIPOD, *(work for section in sections for work in section.citations)}
    works.update(study.evaluation.recipe.citations)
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


def cases_sentence(study: Study) -> str:
    cases, noun = study.cases, study.rows.nouns.get("subject", "subject")
    subjects = "" if cases.subjects == cases.rows else f" from {counted(cases.subjects, noun)}"
    features = counted(cases.features, "feature")
    if len(cases.views) > 1:
        features += f" ({', '.join(f'{n:,} in the {name}' for name, n in cases.views.items())})"
    return f"{cases_by_class(cases.classes)}{subjects}, with {features}."


def checks_sentences(study: Study) -> str:
    """What was checked, and what no check can see."""
    options = study.rows.options
    checked = {
        "rows that belong together or nearly copy each other": not options.independent,
        "exact copies": options.independent,
        "sites and batches": True,
        "IDs and dates": True,
        "columns that give the label away": True,
        "gaps that do": not options.keep_gaps,
    }
    *first, last = (what for what, so in checked.items() if so)
    exempt = f", except in {listed(options.keep)}" if options.keep else ""
    return (
        f"The checks looked for {'; '.join(first)}; and {last}{exempt}. No check can see features "
        "that were chosen with the labels beforehand, or a difference in how the classes were "
        "recruited or measured that no column records."
    )
