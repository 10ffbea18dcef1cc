"""A fitted model's answers for new cases."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewcase.analyses.novelty import warnings_for
from fewcase.analyses.setup import design_of, set_up
from fewcase.cases.cases import Cases
from fewcase.cases.header import require_columns
from fewcase.cases.load import CaseOptions
from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError
from fewcase.models.binding import Bound
from fewcase.models.conformity import ranking
from fewcase.models.deciding import decide
from fewcase.models.encoding import encoded
from fewcase.models.features import Features
from fewcase.models.interface import Decision, Fold
from fewcase.models.priors import with_priors
from fewcase.parallel import one_thread
from fewcase.validation.design import Design, make_design
from fewcase.validation.external import score_cohort
from fewcase.validation.metrics import Prevalence, class_shares
from fewcase.validation.prediction_sets import sets_frame
from fewcase.validation.summary import Evaluation
from fewcase.wording import listed


@dataclass(frozen=True)
class Application:
    """One fold, which trains on a model's own cases and holds out the new ones."""

    design: Design
    new: Cases
    features: Features
    """The training cases, then the new ones."""
    bound: Bound
    decision: Decision
    seed: int

    @classmethod
    def of(
        cls, model: str, training: Cases, options: CaseOptions, new: Cases, seed: int
    ) -> "Application":
        design = design_of(training, options)
        both = _joined(training, new, comma_separated(options.covariates.confounds))
        bound = set_up(model, both, options, design, seed).bound
        rows = np.arange(len(both.features.values))
        fold = Fold(*np.split(rows, [len(design.labels)]))
        subjects = design.subjects
        if subjects is not None:
            subjects = np.concatenate([subjects, fold.test])
        with one_thread():
            prepared = next(bound.model.prepare(bound.X, [fold], subjects))
            decision = decide(prepared, fold, design.labels[None], design.n_classes, scored=True)
        return cls(design, new, both.features, bound, decision, seed)

    def to_frame(self, alpha: float, prevalence: Prevalence) -> pd.DataFrame:
        names, rows = self.design.names, self.new.rows
        assert self.decision.scores is not None
        scores, shares = self.decision.scores[0], class_shares(prevalence, names)
        kind = "probability" if self.bound.model.probabilistic else "score"
        if shares is not None and kind == "probability":
            scores = with_priors(scores, shares)
        columns = {
            **rows.identity(),
            "label": rows.labels,
            "prediction": np.array(names, dtype=object)[self.decision.predicted[0]],
            **{f"{kind}_{name}": scores[:, k] for k, name in enumerate(names)},
        }
        frame = pd.DataFrame({name: kept for name, kept in columns.items() if kept is not None})
        warnings = warnings_for(self.features, len(self.design.labels))
        return frame.join(self._sets(alpha)).assign(warning=warnings)

    def score(self, prevalence: Prevalence) -> Evaluation:
        rows, names = self.new.rows, self.design.names
        assert rows.labels is not None
        if set(rows.labels) != set(names):
            raise InputError(
                f"The model's classes are {listed(names)}, but the cohort's are "
                f"{listed(sorted(set(rows.labels)))}. Select or merge them with --classes."
            )
        positive = names[1] if len(names) == 2 else None
        cohort = make_design(
            rows.labels, self.new.groups, None, rows.blocks, positive, nouns=rows.nouns
        )
        return score_cohort(self.bound, self.decision, cohort, prevalence)

    def _sets(self, alpha: float) -> pd.DataFrame:
        design, n = self.design, len(self.design.labels)
        values, rng = encoded(self.features, n), np.random.default_rng(self.seed)
        with one_thread():
            rank = ranking(values[:n], design.labels, design.subjects, alpha, rng)
            return sets_frame(rank(values[n:])[0], design.names, alpha)


def _joined(training: Cases, new: Cases, confounds: list[str]) -> Cases:
    require_columns(new.rows.table.columns, confounds)
    table = pd.concat([cases.rows.table[confounds] for cases in (training, new)], ignore_index=True)
    values = np.vstack([training.features.values, new.features.values])
    return replace(
        training,
        rows=replace(training.rows, table=table),
        features=replace(new.features, values=values),
    )
