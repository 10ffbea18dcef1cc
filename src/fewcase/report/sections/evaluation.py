"""An evaluation in plain words."""

from collections.abc import Callable
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from fewcase.core import citations
from fewcase.core.arrays import Floats
from fewcase.core.wording import counted, plural
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend, short
from fewcase.report.formatting import number, p_text, percent
from fewcase.report.leaning import leaning
from fewcase.report.section import Chart, Section, Table
from fewcase.validation.predictions import Predictions, calibration_points, roc_points
from fewcase.validation.summary import FEWEST_PERMUTATIONS, LEVEL, Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(result: Evaluation) -> list[Section]:
    return [performance(result), chance(result)]


def how_good(result: Evaluation) -> str:
    accuracy, guessing = result.balanced_accuracy, 1 / len(result.classes)
    figure = f"{accuracy.value:.1%} (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})"
    if result.verdict == "beats-chance":
        expect = f"On new cases, expect a balanced accuracy of {figure}."
        return f"{expect} Guessing gives {guessing:.0%}."
    doubt = "so it may do no better than guessing"
    if result.verdict == "borderline":
        doubt = "and the evidence is borderline that it does better than guessing"
    return f"Its balanced accuracy was {figure}, {doubt}, which gives {guessing:.0%}."


def could_be_chance(result: Evaluation) -> str:
    test = result.permutation
    if test is None:
        return "Not tested: there were no permutations."
    if test.permutations < FEWEST_PERMUTATIONS:
        opening = (
            f"Too few permutations to test: {FEWEST_PERMUTATIONS} is the least that can give "
            "p ≤ 0.05"
        )
    elif result.verdict == "beats-chance":
        opening = "Unlikely: shuffled labels rarely do as well"
    elif result.verdict == "may-be-chance":
        opening = "Yes, it could: shuffled labels do as well too often to rule that out"
    elif test.p_value <= LEVEL:
        opening = (
            "The evidence is borderline: shuffled labels rarely do as well, but the interval for "
            f"new {plural(result.counted)} includes chance"
        )
    else:
        opening = (
            "The evidence is borderline: the interval lies above chance, but shuffled labels do "
            "as well too often to rule it out"
        )
    early = ", stopped once that was clear" if test.stopped_early else ""
    runs = counted(test.permutations, "permutation")
    return f"{opening} (p = {p_text(test.p_value)}, {runs}{early})."


def performance(result: Evaluation) -> Section:
    paragraphs = [how_good(result), f"Model: {result.model}, by {result.folds}.", *leaning(result)]
    if result.positive is not None:
        paragraphs.append(f"The positive class is '{result.positive}'.")
    rows = [
        (name, f"{estimate:.3f}" if name == "AUC" else percent(estimate))
        for name, estimate in result.estimates.items()
        if not isnan(estimate.value)
    ]
    rows.append(("Accuracy", percent(result.accuracy)))
    charts = [
        Chart("roc", "From each case's mean held-out score.", partial(plot, result)),
        Chart(
            "confusion",
            "Cases, averaged over the repeats. Shade is the share of the true class.",
            partial(confusion, result),
        ),
    ]
    if result.predictions.probabilistic:
        caption = "Points near the diagonal mean that probabilities can be taken at face value."
        charts.append(Chart("calibration", caption, partial(calibration, result)))
    basis = f"count {plural(result.counted)}"
    if result.grouped:
        basis = f"allow for the variation between the {counted(result.units, result.counted)}"
    works = [citations.WILSON] if result.positive else [citations.WILSON, citations.HAND]
    return Section(
        "How good is the classifier?",
        paragraphs,
        [
            Table((), rows, f"With 95% intervals, which {basis}:", 110),
            _predictive_values(result),
            _confusion(result),
        ],
        charts,
        methods=(
            f"The classifier ({result.model}) was assessed by cross-validation ({result.folds}), "
            "with every step learned inside each training fold. "
            f"The 95% intervals are score intervals that {basis}, widened "
            "for the dependence between folds. The AUC compares only cases scored by one model."
        ),
        citations=[*works, citations.KORN] if result.grouped else works,
    )


def chance(result: Evaluation) -> Section:
    title, test = "Could that be chance?", result.permutation
    if test is None:
        return Section(title, [could_be_chance(result)])
    caption = "The test has folds of its own, so the true labels' score can differ a little."
    stand_in = ""
    if test.stand_in:
        caption = "The test has its own folds and a quicker classifier, so its score can differ."
        stand_in = (
            f" For both, its statistic was the balanced accuracy, on {test.n_folds} folds, of a "
            f"quicker classifier: {test.stand_in}."
        )
    return Section(
        title,
        [could_be_chance(result), f"The test had {test.scheme}."],
        figures=[Chart("permutations", caption, partial(permutations, result))],
        methods=(
            f"Significance was tested with {counted(test.permutations, 'permutation')} "
            f"({test.scheme}), on folds drawn in the same way for true and permuted labels."
            + stand_in
        ),
        citations=[citations.OJALA],
    )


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


def plot(result: Evaluation, ax: "Axes | None" = None) -> "Axes":
    ax = axes_or_new(ax)
    _curve_per_class(result, ax, roc_points, marker="")
    return finish(ax, "ROC curve", "1 − specificity", "Sensitivity")


def calibration(result: Evaluation, ax: "Axes") -> "Axes":
    _curve_per_class(result, ax, calibration_points, marker="o")
    return finish(ax, "Calibration, for equally common classes", "Probability", "Observed share")


def confusion(result: Evaluation, ax: "Axes") -> "Axes":
    counts = result.confusion_matrix
    shares = counts / counts.sum(axis=1, keepdims=True)
    places, names = np.arange(len(counts)), [short(name) for name in result.classes]
    ax.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=1)
    ax.invert_yaxis()
    if len(counts) <= 10:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            text = f"{count:.1f}" if counts.max() < 100 else f"{count:.0f}"
            size = 11 if len(counts) < 6 else 7
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    slanted = sum(map(len, names)) > 36
    turn = {"rotation": 40, "ha": "right"} if slanted else {}
    ax.set_xticks(places, names, parse_math=False, **turn)  # type: ignore[arg-type]
    ax.set_yticks(places, names, parse_math=False)
    return finish(ax, "Confusion matrix", "Predicted", "True")


def permutations(result: Evaluation, ax: "Axes") -> "Axes":
    test = result.permutation
    assert test is not None
    ax.stairs(*np.histogram(test.null, bins=21), fill=True, color="#b5b5b5", label="shuffled")
    ax.axvline(test.statistic, 0, 0.85, color=COLOURS[1], linewidth=2, label="true labels")
    ax.margins(y=0.25)
    legend(ax, loc="upper left", ncols=2)
    return finish(ax, "Permutation test", "Balanced accuracy", "Permutations")


def _curve_per_class(
    result: Evaluation,
    ax: "Axes",
    points: Callable[[Predictions, int], tuple[Floats, Floats]],
    marker: str,
) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    shown = [(k, name) for k, name in enumerate(result.classes) if result.positive in (None, name)]
    for place, (k, name) in enumerate(shown):
        lap, colour = divmod(place, len(COLOURS))
        style = {"color": COLOURS[colour], "linestyle": "--" if lap else "-", "marker": marker}
        ax.plot(*points(result.predictions, k), label=f" {short(name)}", **style)  # type: ignore[arg-type]
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if len(shown) <= 2 * len(COLOURS):
        legend(ax, loc="lower right", ncols=1 + (len(shown) > 5))
