"""How many cases to collect, from the error that a classifier is expected to make."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from fewcase.core.errors import InputError
from fewcase.core.progress import track
from fewcase.core.seeds import Seed, generator
from fewcase.planning.planned_study import (
    MOST_INFORMATIVE,
    PlannedStudy,
    Ratio,
    class_ratio,
    fraction,
    whole,
)
from fewcase.planning.precision import Size, measurement
from fewcase.planning.question import Question
from fewcase.planning.result import Goal, Option, Plan
from fewcase.theory.proxy import proxy_size

ACCURACIES = (0.70, 0.75, 0.80, 0.85, 0.90, 0.95)


def plan(
    n_features: int,
    accuracy: float | None = None,
    model: str = "lda",
    within: float | None = None,
    *,
    auc: float | None = None,
    target: float | None = None,
    assurance: float | None = None,
    cases: int | None = None,
    n_classes: int | None = None,
    ratio: Ratio = None,
    informative: int | None = None,
    n_components: int | None = None,
    precision: float = 0.05,
    rng: Seed = 0,
) -> Plan:
    """The cases needed to train a classifier with plain estimates on Gaussian classes.

    Parameters
    ----------
    n_features : the features measured on each case.
    accuracy, auc : the best balanced accuracy, or AUC, that unlimited cases would give. Without
        either, the plan is the most demanding of those for accuracies from 0.70 to 0.95.
    model : "lda", "qda", "naive-bayes" or "mixture".
    within, target : the goal, as a distance from the best accuracy (0.02 by default) or as an
        accuracy to reach.
    assurance : the probability with which one study must meet the goal; by default the goal is
        met on average.
    cases : cases in the smallest class. Asks what to expect from them instead.
    n_classes, ratio : two equal classes by default. A ratio is written "1:4" or (1, 4).
    informative : how many features carry signal. So many are selected before training.
    n_components : subclasses in each class of a "mixture"; 2 by default.
    precision : the half width of the 95% intervals with which the classifier is to be measured.
    """
    shares = class_ratio(ratio, n_classes)
    design = PlannedStudy.checked(model, n_features, shares, informative, n_components)
    goal = _goal(design, within, target, assurance)
    accuracies = _accuracies(design, accuracy, auc)
    precision = fraction(precision, "The precision", 0.001, 0.25)
    if cases is not None:
        cases = _checked_cases(design, cases)
    seed = int(generator(rng).integers(2**63))

    questions = [Question(design, best, goal, cases, seed) for best in accuracies]
    steps = track(questions, "Planning", len(questions)) if model == "mixture" else questions
    options = [question.option() for question in steps]
    chosen = max(range(len(options)), key=lambda i: _demand(options[i]))
    question, option = questions[chosen], options[chosen]
    found = Plan(
        per_class=None,
        counts=None,
        total=None,
        reachable=goal.allowed(option.best_accuracy) > 0 and option.per_class is not None,
        size_given=cases is not None,
        best_accuracy=option.best_accuracy,
        expected_accuracy=option.expected_accuracy,
        accuracy_range=None,
        probability=None,
        goal=goal,
        design=design,
        distance=float(np.linalg.norm(np.subtract(*question.precise.signal.means[:2]))),
        proxy=proxy_size(design.n_used, n_classes=len(shares), n_components=design.n_components),
        measurement=None,
        by_accuracy=tuple(options) if len(options) > 1 else (),
        by_informative=question.with_selection(),
        curve=question.curve(option.per_class),
    )
    if option.per_class is None:
        return found
    size, point = Size.of(option.per_class, design), question.point(option.per_class)
    shortfalls = question.precise.shortfalls(size.per_class)
    return replace(
        found,
        per_class=size.per_class,
        counts=size.counts,
        total=size.total,
        accuracy_range=(point.low, point.high),
        probability=float(np.mean(shortfalls < goal.allowed(option.best_accuracy))),
        measurement=measurement(design, point.expected_accuracy, precision),
    )


def _demand(option: Option) -> tuple[float, float]:
    """Larger for a larger size, or at one size for a larger excess error."""
    if option.per_class is None or option.expected_accuracy is None:
        return 0, option.best_accuracy
    return option.per_class, option.best_accuracy - option.expected_accuracy


def _goal(
    design: PlannedStudy, within: float | None, target: float | None, assurance: float | None
) -> Goal:
    if assurance is not None:
        assurance = fraction(assurance, "The assurance", 0.05, 0.99)
    if target is None:
        within = 0.02 if within is None else within
        return Goal(fraction(within, "The distance from the best", 0.001, 0.5), None, assurance)
    if within is not None:
        raise InputError("Give one goal: --within or --target, not both.")
    target = fraction(target, "The target", 1 / design.n_classes, 1, chance=True)
    return Goal(None, target, assurance)


def _accuracies(
    design: PlannedStudy, accuracy: float | None, auc: float | None
) -> tuple[float, ...]:
    if auc is not None:
        if accuracy is not None:
            raise InputError("Give the best --accuracy or the best --auc, not both.")
        if design.n_classes > 2:
            raise InputError("An AUC describes two classes. With more, give --accuracy.")
        auc = fraction(auc, "The best AUC", 0.5, 0.9999, chance=True)
        return (float(ndtr(ndtri(auc) / math.sqrt(2))),)
    if accuracy is None:
        return ACCURACIES
    return (fraction(accuracy, "The best accuracy", 1 / design.n_classes, 0.999, chance=True),)


def _checked_cases(design: PlannedStudy, cases: int) -> int:
    cases = whole(cases, "The cases per class", 1, design.largest)
    if cases < design.smallest:
        selects = design.model in MOST_INFORMATIVE and design.n_used > 1 and cases > 1
        raise InputError(
            f"Plain {design.model} on {design.n_used:,} features needs {design.smallest:,} or more "
            f"cases per class; got {cases:,}. Give more cases"
            + (", or select fewer features with --informative." if selects else ".")
        )
    return cases
