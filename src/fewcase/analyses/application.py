"""A fitted model's answers for new cases."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewcase.analyses.novelty import warnings_for
from fewcase.analyses.setup import Setup, plain_design, set_up
from fewcase.cases.cases import Cases
from fewcase.cases.header import require_columns
from fewcase.cases.load import CaseOptions
from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError
from fewcase.models.conformity import ranking
from fewcase.models.deciding import decide
from fewcase.models.encoding import encoded
from fewcase.models.interface import Decision, Fold
from fewcase.models.priors import with_priors
from fewcase.parallel import one_thread
from fewcase.storage.records import Training
from fewcase.storage.training import cases_of
from fewcase.validation.design import Design, make_design
from fewcase.validation.external import score_cohort
from fewcase.validation.metrics import Prevalence, class_shares
from fewcase.validation.prediction_sets import sets_frame
from fewcase.validation.predictions import class_column, score_columns
from fewcase.validation.summary import Evaluation
from fewcase.wording import listed


@dataclass(frozen=True)
class Application:
    """One fold, which trains on a model's own cases and holds out the new ones."""

    design: Design
    new: Cases
    both: Cases
    """The training cases, then the new ones."""
    setup: Setup
    decision: Decision
    record: Training

    @classmethod
    def of(cls, record: Training, new: Cases) -> "Application":
        training, options = cases_of(record), CaseOptions.of(**record.options)
        design = plain_design(training)
        both = _joined(training, new, comma_separated(options.covariates.confounds))
        setup = set_up(record.model, both, options, design, record.seed, record.balanced)
        fold, subjects = Fold.first(len(design.labels), len(both.features.values)), design.subjects
        if subjects is not None:
            subjects = np.concatenate([subjects, fold.test])
        with one_thread():
            prepared = next(setup.bound.model.prepare(setup.bound.X, [fold], subjects))
            decision = decide(prepared, fold, design.labels[None], design.n_classes, scored=True)
        return cls(design, new, both, setup, decision, record)

    @property
    def probabilistic(self) -> bool:
        return self.setup.bound.model.probabilistic

    def to_frame(self, alpha: float, prevalence: Prevalence) -> pd.DataFrame:
        names, rows = self.design.names, self.new.rows
        assert self.decision.scores is not None
        scores, shares = self.decision.scores[0], class_shares(prevalence, names)
        if shares is not None and self.probabilistic:
            scores = with_priors(scores, shares)
        return rows.predictions(
            {
                "label": rows.labels,
                "prediction": class_column(self.decision.predicted[0], names),
                **score_columns(scores, names, self.probabilistic),
                **self._sets(alpha),
                "warning": warnings_for(self.both, len(self.design.labels)),
            }
        )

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
        return score_cohort(self.setup.bound, self.decision, cohort, prevalence)

    def _sets(self, alpha: float) -> pd.DataFrame:
        design, n = self.design, len(self.design.labels)
        confounds = self.setup.confounds if self.record.confounds_leave_sets else None
        values, rng = encoded(self.both.features, n), np.random.default_rng(self.record.seed)
        with one_thread():
            rank = ranking(
                values[:n], design.labels, design.subjects, alpha, rng, confounds=confounds
            )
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
