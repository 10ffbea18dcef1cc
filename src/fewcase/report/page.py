"""The report as one HTML file that needs nothing else."""

import platform
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewcase.outcome import Study
from fewcase.report.closing import cited_works, methods_paragraph, tripod_items
from fewcase.report.evaluation import could_be_chance, how_good
from fewcase.report.findings import ROUTINE
from fewcase.report.forecast import target_words, verdict
from fewcase.report.section import Section
from fewcase.report.study import cases_sentence

_PACKAGES = ("fewcase", "numpy", "scipy", "scikit-learn", "numba", "pandas")


def page(
    study: Study, sections: Sequence[Section], drawn: Mapping[str, bytes], command: str | None
) -> str:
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
        routine=[finding for finding in study.findings if finding.code in ROUTINE],
        sections=sections,
        images={name: b64encode(svg).decode() for name, svg in drawn.items()},
        methods=methods_paragraph(study, sections),
        citations=cited_works(study, sections),
        tripod=tripod_items(study),
        command=command,
        seed=study.seed,
        versions=versions,
    )
