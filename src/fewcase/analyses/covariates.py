"""Who is in the study, and what the confounds alone achieve."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from fewcase.analyses.demographics import Described, describe_column
from fewcase.analyses.run import Run
from fewcase.core.errors import InputError
from fewcase.core.result import NOT_IN_JSON, Estimate, Finding
from fewcase.core.views import View
from fewcase.core.wording import as_option, listed
from fewcase.inputs.covariates import covariate_columns
from fewcase.steps.confounds import BalanceLabels, RemoveConfounds
from fewcase.validation.evaluation import run_evaluation, start_engine

_UNLIKE = 0.5
"""A standardised difference between classes that is worth a finding."""
_STANDARD_ERRORS = 2.6  # for a column that nobody asked about, so that chance seldom raises it
_MOST_UNNAMED = 100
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
    without_removal: Estimate | None = None
    """The balanced accuracy with the confounds left in, where sites are among them."""


@dataclass(frozen=True)
class Covariates:
    described: Sequence[Described]
    confounds: Confounds | None
    findings: Sequence[Finding] = field(metadata=NOT_IN_JSON)


def applies(run: Run) -> bool:
    return bool(run.options.describe) or run.cases.confounds is not None


def analyse(run: Run) -> Covariates:
    values = run.cases.confounds
    removed = () if values is None else values.names
    names = [*run.options.describe, *removed]
    if run.cases.rows.options.subject in names:
        raise InputError("A report names no subject. Leave the subject column out of --describe.")
    described = _described(run, [name for name in run.options.describe if name not in removed])
    described += [] if values is None else _each_described(run, values)
    findings = [
        Finding(
            "classes-differ",
            f"The classes differ in {column.name!r} (standardised difference "
            f"{column.difference:.1f}), so part of the score may come from that. To remove it, "
            "name it in --confounds.",
        )
        for column in described
        if column.difference >= _UNLIKE
        and column.name not in (*removed, run.cases.rows.options.label)
    ]
    if values is None:
        return Covariates(described, None, findings)
    confounds = _confounds_alone(run, values)
    return Covariates(described, confounds, [*findings, *_confound_findings(confounds, values)])


def unremoved_differences(run: Run) -> Iterator[Finding]:
    """Beside scans or recordings, the columns that no option names and that go with the class."""
    rows, extraction, design = run.cases.rows, run.cases.view.extraction, run.design
    if extraction is None or rows.whole is None:
        return
    passed = {
        *rows.options.roles,
        *rows.options.ignore,
        *rows.faults,
        *rows.remarks.get("id-column", ()),
        *(role.name for role in rows.columns if role.role in ("subject", "group", "site")),
        *run.options.covariates,
        *run.options.keep,
        extraction.column,
    }
    names = [name for name in rows.whole if name not in passed]
    beyond_chance = _STANDARD_ERRORS * np.sqrt(
        (1 / np.sort(design.per_class(design.counted))[:2]).sum()
    )
    found = []
    for name in names[:_MOST_UNNAMED]:
        with suppress(InputError):  # such as free text
            found += _described(run, [name])
    if unlike := [c.name for c in found if c.difference >= max(_UNLIKE, beyond_chance)]:
        yield Finding(
            "classes-differ",
            f"The classes also differ in {listed(unlike)}. Unless that is what defines them, part "
            f"of the score may come from it. To remove it, add --confounds {as_option(unlike)}.",
        )


def _described(run: Run, names: Sequence[str]) -> list[Described]:
    table = run.cases.rows.table
    return _each_described(run, covariate_columns(table, names, "--describe")) if names else []


def _each_described(run: Run, columns: View) -> list[Described]:
    said = run.evaluation.predictions
    return [
        describe_column(name, values, columns.levels.get(j), run.design, said)
        for j, (name, values) in enumerate(zip(columns.names, columns.values.T, strict=True))
    ]


def _confounds_alone(run: Run, values: View) -> Confounds:
    options, design = run.options, replace(run.design, strata=None)
    engine = start_engine("auto", values, design, run.rng("confounds alone"), options.jobs)
    # The study's own stream, so that the folds are the same.
    rng = np.random.default_rng(run.seed)
    alone = run_evaluation(engine, design, options.cv, options.permutations, rng)
    assert run.decoy_score is not None
    figures = (alone.balanced_accuracy, alone.auc, alone.p_value)
    balanced, left_in = run.engine.recipe.has(BalanceLabels), None
    if run.cases.rows.site_confounds:
        recipe = run.engine.recipe.without(BalanceLabels).without(RemoveConfounds)
        engine, rng = replace(run.engine, recipe=recipe), np.random.default_rng(run.seed)
        left_in = run_evaluation(engine, design, options.cv, 0, rng).balanced_accuracy
    return Confounds(values.names, *figures, run.decoy_score, balanced, left_in)


def _confound_findings(confounds: Confounds, values: View) -> Iterator[Finding]:
    if (left_in := confounds.without_removal) is not None:
        yield Finding(
            "site-confound",
            f"The classes are spread unevenly over {listed(values.names)}, so the score is of what "
            f"the features tell beyond that. With it left in, the score is {left_in.value:.0%}.",
        )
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
    if missing := int(np.isnan(values.values).any(axis=1).sum()):
        yield Finding(
            "confounds-missing",
            f"Cases that lack a confound: {missing:,}. They were given the training cases' "
            "typical value, so its effect on them is not removed.",
        )
