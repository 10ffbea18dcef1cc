"""Fitting the design and the model to the kind of cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fewcase.cases.cases import Cases
from fewcase.cases.load import CaseOptions
from fewcase.models.binding import Bound, bind
from fewcase.result import Finding
from fewcase.validation.design import Design, make_design


@dataclass(frozen=True)
class Setup:
    bound: Bound
    """The model behind every step that runs inside a fold, and the array that they take."""
    findings: Sequence[Finding] = ()


def design_of(cases: Cases, options: CaseOptions) -> Design:
    rows = cases.rows
    assert rows.labels is not None
    groups = rows.subjects if cases.together is None else cases.together
    return make_design(rows.labels, groups, rows.hold_out, rows.blocks, rows.positive)


def set_up(model: Any, cases: Cases, options: CaseOptions, design: Design, seed: int) -> Setup:
    """`cases` may hold new cases after those of `design`, whose labels are then never read."""
    return Setup(bind(model, cases.features, design.labels, design.classes, seed))
