"""What the parts of one study share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewcase.analyses.setup import Setup, design_of, set_up
from fewcase.cases.cases import Cases
from fewcase.cases.load import CaseOptions
from fewcase.models.binding import model_name
from fewcase.models.conformity import fewest_to_rule_out
from fewcase.planning.pilot.answers import check_target
from fewcase.seeds import stream_of
from fewcase.validation.comparison import Comparison, named_models, run_comparison
from fewcase.validation.design import Design
from fewcase.validation.engine import Engine
from fewcase.validation.evaluation import run_evaluation
from fewcase.validation.metrics import Prevalence
from fewcase.validation.permutation import check_permutations
from fewcase.validation.summary import Evaluation


@dataclass(frozen=True)
class Settings:
    cv: Any
    permutations: int
    seed: int
    jobs: int | None
    target: float | None = None
    alpha: float = 0.1

    def __post_init__(self) -> None:
        check_permutations(self.permutations)
        fewest_to_rule_out(self.alpha)

    def rng(self, part: str) -> np.random.Generator:
        return stream_of(self.seed, part)


@dataclass(frozen=True)
class Run:
    cases: Cases
    options: CaseOptions
    settings: Settings
    design: Design
    setup: Setup
    engine: Engine

    @classmethod
    def start(
        cls,
        cases: Cases,
        options: CaseOptions,
        model: Any,
        settings: Settings,
        design: Design | None = None,
    ) -> "Run":
        design = design or design_of(cases, options)
        setup = set_up(model, cases, options, design, settings.seed)
        engine = Engine(setup.bound, design.n_classes, design.subjects, settings.jobs)
        return cls(cases, options, settings, design, setup, engine)


def evaluate_models(
    cases: Cases, options: CaseOptions, model: Any, settings: Settings, prevalence: Prevalence
) -> tuple[Run, Evaluation, Comparison | None]:
    """Of several models: the best one's run, and the evaluation of choosing the best."""
    several = isinstance(model, list | tuple | Mapping) or (isinstance(model, str) and "," in model)
    models = named_models(model) if several else {model_name(model): model}
    design = design_of(cases, options)
    check_target(settings.target, design.n_classes)
    runs = {name: Run.start(cases, options, m, settings, design) for name, m in models.items()}
    # The stream is that of `evaluate`, so that both give the same result.
    protocol = (design, settings.cv, settings.permutations)
    rng = np.random.default_rng(settings.seed)
    if not several:
        (run,) = runs.values()
        return run, run_evaluation(run.engine, *protocol, rng, prevalence), None
    engines = {name: run.engine for name, run in runs.items()}
    comparison = run_comparison(engines, *protocol, rng, prevalence)
    return runs[comparison.best], comparison.selection, comparison
