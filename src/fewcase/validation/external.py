"""Scoring a fixed model on cases from elsewhere."""

import numpy as np

from fewcase.models.binding import Bound
from fewcase.models.interface import Decision, Fold
from fewcase.validation.auc import pooled_auc
from fewcase.validation.design import Design
from fewcase.validation.folds import Folds
from fewcase.validation.metrics import Prevalence, class_shares
from fewcase.validation.summary import Evaluation, summarise


def score_cohort(
    bound: Bound, decision: Decision, design: Design, prevalence: Prevalence
) -> Evaluation:
    """`design` describes the cohort, with its classes in the model's order."""
    rows = np.arange(len(design.labels))
    folds = Folds([Fold(rows[:0], rows)], "one test on an external cohort")
    auc = pooled_auc(design, folds.folds, [decision])
    shares = class_shares(prevalence, design.names)
    return summarise(bound, design, folds, [decision], auc, None, shares)
