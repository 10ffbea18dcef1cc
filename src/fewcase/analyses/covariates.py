"""Who is in the study, and what the confounds alone achieve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fewcase.analyses.covariate_columns import covariate_columns
from fewcase.analyses.demographics import Described, describe_column
from fewcase.analyses.run import Run
from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError
from fewcase.models.confounds import ConfoundRemoval
from fewcase.models.features import Features
from fewcase.result import NOT_IN_JSON, Estimate, Finding
from fewcase.validation.evaluation import run_evaluation, start_engine
from fewcase.validation.summary import Evaluation

_UNLIKE = 0.5
"""A standardised difference between classes that is worth a finding."""
_NO_OVERLAP = 0.9


@dataclass(frozen=True)
class Confounds:
    names: Sequence[str]
    balanced_accuracy: Estimate
    """Of the default model on the confounds alone. So too the AUC and the p-value."""
    auc: Estimate
    p_value: float | None
    decoy_score: float
    """What the features score, after plain removal, for labels drawn from the confounds alone."""
    balanced: bool
    """Whether that was above chance, so that the training labels were balanced too."""


@dataclass(frozen=True)
class Covariates:
    described: Sequence[Described]
    confounds: Confounds | None
    findings: Sequence[Finding] = field(metadata=NOT_IN_JSON)


def analyse_covariates(run: Run, evaluation: Evaluation) -> Covariates | None:
    """None unless columns are named as confounds or to describe."""
    removed = comma_separated(run.options.covariates.confounds)
    names = [*comma_separated(run.options.covariates.describe), *removed]
    if not names:
        return None
    if run.options.table.subject in names:
        raise InputError("A report names no subject. Leave the subject column out of --describe.")
    columns = covariate_columns(run.cases.rows.table, names, len(run.design.labels), "--describe")
    described = [
        describe_column(name, values, columns.levels.get(j), run.design, evaluation.predictions)
        for j, (name, values) in enumerate(zip(columns.names, columns.values.T, strict=True))
    ]
    findings = [
        Finding(
            "classes-differ",
            f"The classes differ in {column.name!r} (standardised difference "
            f"{column.difference:.1f}), so part of the score may come from that. To remove it, "
            "name it in --confounds.",
        )
        for column in described
        if column.difference >= _UNLIKE and column.name not in (*removed, run.options.table.label)
    ]
    if run.setup.confounding is None:
        return Covariates(described, None, findings)
    values = run.setup.confounding.confounds
    confounds = _confounds_alone(run, values)
    return Covariates(described, confounds, [*findings, *_confound_findings(confounds, values)])


def _confounds_alone(run: Run, values: Features) -> Confounds:
    settings, design = run.settings, replace(run.design, strata=None)
    engine = start_engine("auto", values, design, settings.rng("confounds alone"), settings.jobs)
    # The study's own stream, so that the folds are the same.
    rng = np.random.default_rng(settings.seed)
    alone = run_evaluation(engine, design, settings.cv, settings.permutations, rng)
    removal, decoy_score = run.setup.bound.model, run.setup.decoy_score
    assert isinstance(removal, ConfoundRemoval)
    assert decoy_score is not None
    figures = (alone.balanced_accuracy, alone.auc, alone.p_value)
    return Confounds(values.names, *figures, decoy_score, removal.balance)


def _confound_findings(confounds: Confounds, values: Features) -> Iterator[Finding]:
    if confounds.balanced:
        yield Finding(
            "confounds-balanced",
            f"After regression, labels that depend on the confounds alone still scored "
            f"{confounds.decoy_score:.0%}. So the training labels were also balanced on the "
            "confounds. The classifier then gives votes, not probabilities.",
        )
    if confounds.balanced_accuracy.value >= _NO_OVERLAP:
        yield Finding(
            "confounds-separate",
            "The confounds alone almost separate the classes, so removing them also removes most "
            "of any real signal. Only cases of both classes with like confounds can settle this.",
        )
    yield Finding(
        "confounds-in-sets",
        "The prediction sets use the features as they are, so their answers may rest on the "
        "confounds.",
    )
    if missing := int(np.isnan(values.values).any(axis=1).sum()):
        yield Finding(
            "confounds-missing",
            f"Cases that lack a confound: {missing:,}. They were given the training cases' "
            "typical value, so its effect on them is not removed.",
        )
