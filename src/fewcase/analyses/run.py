"""What the analyses of one study share: the cases, their design, and the recipe that ran."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewcase.core.cases import Cases
from fewcase.core.design import Design
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions, StudyOptions
from fewcase.core.seeds import stream_of
from fewcase.core.views import Features
from fewcase.models.catalogue import named_models
from fewcase.models.recipes import make_recipe
from fewcase.validation.comparison import Comparison
from fewcase.validation.confounds import Decoys, stratified
from fewcase.validation.engine import Engine
from fewcase.validation.summary import Evaluation


@dataclass(frozen=True)
class Candidates:
    """The recipes that were asked for, ready to run on the cases."""

    design: Design
    """With confounds, its permutations keep their tie to the labels."""
    engines: dict[str, Engine]
    decoys: Decoys | None = None
    decoy_scores: dict[str, float] = field(default_factory=dict)
    """What labels that depend on the confounds alone score after plain regression."""

    @classmethod
    def of(
        cls, cases: Cases, options: FitOptions, seed: int, jobs: int | None = None
    ) -> "Candidates":
        design, engines = cases.design(), {}
        given = Features(cases.views, cases.confounds, design.subjects)
        for name, model in named_models(options.model).items():
            recipe, features = make_recipe(model, given, design.classes, seed, options)
            engines[name] = Engine(replace(recipe, name=name), features, design.n_classes, jobs)
        if not engines:
            raise InputError("The list of models is empty. Name one or more, such as auto.")
        if cases.confounds is None:
            return cls(design, engines)
        design, scores = stratified(design, cases.confounds), {}
        decoys = Decoys.of(cases.confounds, design, stream_of(seed, "confounds"))
        for name, engine in engines.items():
            engines[name], scores[name] = decoys.checked(engine)
        return cls(design, engines, decoys, scores)


@dataclass(frozen=True)
class Run:
    cases: Cases
    options: StudyOptions
    seed: int
    design: Design
    engine: Engine
    """The recipe with its features. Of several models, the best one's."""
    evaluation: Evaluation
    """The study's main result. Of several models, that of choosing the best inside each fold."""
    comparison: Comparison | None
    decoys: Decoys | None
    decoy_score: float | None
    results: dict[str, Any] = field(default_factory=dict)
    """Those of the analyses so far, by name."""

    @property
    def alone(self) -> Evaluation:
        """That of the engine's recipe, without any choice among models."""
        comparison = self.comparison
        return comparison.evaluations[comparison.best] if comparison else self.evaluation

    @property
    def beat_chance(self) -> bool:
        return self.evaluation.verdict == "beats-chance"

    def rng(self, part: str) -> np.random.Generator:
        return stream_of(self.seed, part)
