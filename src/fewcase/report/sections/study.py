"""A study: its sections in order, and the files that `--out` writes."""

from typing import TYPE_CHECKING, Any

from fewcase.inputs.roles.decide import CODES
from fewcase.jobs.study import Study
from fewcase.report import render
from fewcase.report.figures import rendered
from fewcase.report.page import cases_sentence, checks_sentences, page
from fewcase.report.section import Section, findings_section
from fewcase.report.spreadsheet import as_csv
from fewcase.report.terminal import as_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(study: Study) -> list[Section]:
    return [section for part in _parts(study) for section in render("sections", part)]


def text(study: Study) -> str:
    cases = Section("The cases", [cases_sentence(study)])
    others = [finding for finding in study.findings if finding.code not in CODES.values()]
    checks = Section("What was checked", [checks_sentences(study)])
    return as_text([cases, *sections(study), findings_section(others), checks])


def plot(study: Study, ax: "Axes | None") -> "Axes":
    return study.evaluation.plot(ax)


def files(study: Study, command: str | None) -> dict[str, bytes]:
    shown = sections(study)
    charts = [chart for section in shown for chart in section.figures]
    drawn = {chart.name: rendered(chart.draw, "svg", chart.size) for chart in charts}
    return {
        "report.html": page(study, shown, drawn, command).encode(),
        "study.json": f"{study.to_json()}\n".encode(),
        "predictions.csv": as_csv(study.to_frame()).encode(),
        **{f"{name}.svg": content for name, content in drawn.items()},
        **{name: file for part in _parts(study) for name, file in render("files", part).items()},
    }


def _parts(study: Study) -> list[Any]:
    every = [study.evaluation, study.comparison, *study.analyses.values()]
    return [part for part in every if part is not None]
