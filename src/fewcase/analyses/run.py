"""What the parts of one study share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewcase.analyses.setup import Setup, design_of, set_up
from fewcase.cases.cases import Cases
from fewcase.cases.load import CaseOptions
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine


@dataclass(frozen=True)
class Settings:
    cv: Any
    permutations: int
    seed: int
    jobs: int | None

    def rng(self, part: str) -> np.random.Generator:
        """Each part has its own stream, so that adding one changes no other."""
        return np.random.default_rng([self.seed, *part.encode()])


@dataclass(frozen=True)
class Run:
    cases: Cases
    options: CaseOptions
    settings: Settings
    design: Design
    setup: Setup
    engine: Engine

    @classmethod
    def start(cls, cases: Cases, options: CaseOptions, model: Any, settings: Settings) -> "Run":
        design = design_of(cases, options)
        setup = set_up(model, cases, options, design, settings.seed)
        engine = Engine(setup.bound, design.n_classes, design.subjects, settings.jobs)
        return cls(cases, options, settings, design, setup, engine)
