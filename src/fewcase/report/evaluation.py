"""An evaluation in plain words."""

from functools import partial
from math import isnan

import pandas as pd

from fewcase.report import citations
from fewcase.report import evaluation_figures as figures
from fewcase.report.numbers import number, p_text, percent
from fewcase.report.section import Chart, Section, Table
from fewcase.report.terminal import as_text
from fewcase.result import Estimate
from fewcase.validation.summary import Evaluation
from fewcase.wording import counted


def evaluation_text(result: Evaluation) -> str:
    return as_text([performance(result), chance(result)])


def how_good(result: Evaluation) -> str:
    accuracy, guessing = result.balanced_accuracy, 1 / len(result.classes)
    figure = f"{accuracy.value:.1%} (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})"
    if accuracy.low <= guessing:
        return (
            f"Its balanced accuracy was {figure}, so it may do no better than guessing, which "
            f"gives {guessing:.0%}."
        )
    return f"On new cases, expect a balanced accuracy of {figure}. Guessing gives {guessing:.0%}."


def could_be_chance(result: Evaluation) -> str:
    test = result.permutation
    if test is None:
        return "Not tested: there were no permutations."
    if test.permutations < 19:
        opening = "Too few permutations to tell: 19 is the least that can give p ≤ 0.05"
    elif test.p_value <= 0.05:
        opening = "Unlikely: shuffled labels rarely do as well"
    else:
        opening = "Yes, it could: shuffled labels do as well too often to rule that out"
    early = ", stopped once that was clear" if test.stopped_early else ""
    runs = counted(test.permutations, "permutation")
    return f"{opening} (p = {p_text(test.p_value)}, {runs}{early})."


def performance(result: Evaluation) -> Section:
    paragraphs = [how_good(result), f"Model: {result.model}, by {result.folds}."]
    if result.positive is not None:
        paragraphs.append(f"The positive class is '{result.positive}'.")
    rows = [
        (name, f"{estimate:.3f}" if name == "AUC" else percent(estimate))
        for name, estimate in _estimates(result).items()
        if not isnan(estimate.value)
    ]
    rows.append(("Accuracy", percent(result.accuracy)))
    charts = [
        Chart("roc", "From each case's mean held-out score.", partial(figures.roc, result)),
        Chart(
            "confusion",
            "Cases, averaged over the repeats. Shade is the share of the true class.",
            partial(figures.confusion, result),
        ),
    ]
    if result.predictions.probabilistic:
        caption = "Points near the diagonal mean that probabilities can be taken at face value."
        charts.append(Chart("calibration", caption, partial(figures.calibration, result)))
    return Section(
        "How good is the classifier?",
        paragraphs,
        [
            Table((), rows, f"With 95% intervals, which count {result.counted}s:", 110),
            _predictive_values(result),
            _confusion(result),
        ],
        charts,
        methods=(
            f"The classifier ({result.model}) was assessed by cross-validation ({result.folds}), "
            "with any encoding and median imputation, scaling and fitting inside each training "
            f"fold. The 95% intervals are score intervals that count {result.counted}s, widened "
            "for the dependence between folds. The AUC compares only cases scored by one model."
        ),
        citations=[citations.WILSON] if result.positive else [citations.WILSON, citations.HAND],
    )


def chance(result: Evaluation) -> Section:
    title, test = "Could that be chance?", result.permutation
    if test is None:
        return Section(title, [could_be_chance(result)])
    caption = "The test has folds of its own, so the true labels' score can differ a little."
    return Section(
        title,
        [could_be_chance(result), f"The test had {test.scheme}."],
        figures=[Chart("permutations", caption, partial(figures.permutations, result))],
        methods=(
            f"Significance was tested with {counted(test.permutations, 'permutation')} "
            f"({test.scheme}), on folds drawn in the same way for true and permuted labels."
        ),
        citations=[citations.OJALA],
    )


def estimates_frame(result: Evaluation) -> pd.DataFrame:
    rows = {name: vars(estimate) for name, estimate in _estimates(result).items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def _estimates(result: Evaluation) -> dict[str, Estimate]:
    estimates = {"Balanced accuracy": result.balanced_accuracy, "AUC": result.auc}
    if result.sensitivity and result.specificity:
        return estimates | {"Sensitivity": result.sensitivity, "Specificity": result.specificity}
    return estimates | {f"Recall of {name}": c.recall for name, c in result.classes.items()}


def _predictive_values(result: Evaluation) -> Table:
    rows = [
        (
            name,
            percent(c.prevalence),
            percent(c.positive_predictive_value),
            percent(c.negative_predictive_value),
            number(c.positive_likelihood_ratio, 1),
            number(c.negative_likelihood_ratio),
        )
        for name, c in result.classes.items()
        if result.positive in (None, name)
    ]
    source = "the prevalence given" if result.prevalence_given else "this sample's prevalence"
    caption = f"Positive and negative predictive values at {source}, and likelihood ratios:"
    return Table(("Class", "Prevalence", "PPV", "NPV", "LR+", "LR-"), rows, caption)


def _confusion(result: Evaluation) -> Table:
    averaged = (result.confusion_matrix % 1).any()
    rows = [
        (name, *(f"{count:,.{int(averaged)}f}" for count in counts))
        for name, counts in zip(result.classes, result.confusion_matrix, strict=True)
    ]
    caption = "Confusion matrix, averaged over the repeats:" if averaged else "Confusion matrix:"
    return Table(("True \\ predicted", *result.classes), rows, caption)
