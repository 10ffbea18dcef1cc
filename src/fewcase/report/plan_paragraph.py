"""A plan in sentences, for a grant or protocol."""

from fewcase.planning.design import PlannedStudy
from fewcase.planning.outlook import Goal, Plan
from fewcase.planning.precision import Size
from fewcase.wording import counted

MODEL_WORDS = {
    "lda": "linear discriminant analysis",
    "qda": "quadratic discriminant analysis",
    "naive-bayes": "Gaussian naive Bayes",
    "mixture": "a Gaussian mixture classifier",
}


def plan_paragraph(plan: Plan) -> str:
    """The size, what it buys, the size for testing, and the assumptions."""
    if plan.size is None or plan.accuracy_range is None or plan.measurement is None:
        return f"{unreachable_words(plan)} {_assumptions(plan)}"
    (low, high), test = plan.accuracy_range, plan.measurement
    outcome = (
        f"The expected balanced accuracy is {plan.expected_accuracy:.3f}, and 80% of such studies "
        f"reach {low:.3f} to {high:.3f}."
    )
    if not plan.size_given:
        outcome = f"By simulation, this size is needed to {goal_words(plan.goal)}. {outcome}"
    return (
        f"We will train {classifier_words(plan.design)} with {size_words(plan.size)}. {outcome} "
        f"Measuring that accuracy to within {points(test.precision)} (95% Wilson interval) takes "
        f"an independent test set of {size_words(test.accuracy)}; sensitivity takes "
        f"{test.sensitivity.total:,} cases in all, and specificity {test.specificity.total:,}. "
        f"{_assumptions(plan)}"
    )


def unreachable_words(plan: Plan) -> str:
    if plan.goal.allowed(plan.best_accuracy) > 0:
        return (
            f"The goal is unreachable with up to {plan.design.largest:,} cases per class, the most "
            f"that are simulated: they are too few to {goal_words(plan.goal)}."
        )
    best = "the highest best accuracy tried" if plan.by_accuracy else "the best accuracy"
    return (
        f"The target of {plan.goal.target:g} is unreachable: it is not below {best}, "
        f"{plan.best_accuracy:.3f}, which no number of cases can pass. Lower the target, or find "
        "better features."
    )


def classifier_words(design: PlannedStudy) -> str:
    features = counted(design.n_features, "feature")
    if design.n_used < design.n_features:
        features = f"{design.n_used:,} of {features}"
    return f"{MODEL_WORDS[design.model]} on {features}"


def size_words(size: Size) -> str:
    if len(set(size.counts)) == 1:
        return f"{size.per_class:,} cases per class ({size.total:,} in all)"
    counts = " + ".join(f"{count:,}" for count in size.counts)
    return f"{size.per_class:,} cases in the smallest class ({counts} = {size.total:,} in all)"


def goal_words(goal: Goal) -> str:
    how = "on average" if goal.assurance is None else f"with probability {goal.assurance:g}"
    if goal.within is None:
        return f"reach a balanced accuracy of {goal.target:g} {how}"
    return f"come within {points(goal.within)} of the best balanced accuracy {how}"


def points(share: float) -> str:
    number = f"{100 * share:.3g}"
    return f"{number} point{'s' * (number != '1')}"


def _assumptions(plan: Plan) -> str:
    design, best = plan.design, f"a best achievable balanced accuracy of {plan.best_accuracy:.3g}"
    if plan.by_accuracy and plan.per_class is not None:
        first, last = plan.by_accuracy[0].best_accuracy, plan.by_accuracy[-1].best_accuracy
        best += f" (the most demanding of those tried from {first:.2f} to {last:.2f})"
    classes = f"{design.n_classes} Gaussian classes"
    if design.n_components > 1:
        classes = (
            f"{design.n_classes} classes, each of {design.n_components} equally common Gaussian "
            "subclasses,"
        )
    return (
        f"The calculation assumes independent cases, {best}, and {classes} with equal covariances "
        f"and {_geometry(plan)}. {_feature_assumption(design)}Means and covariances are plain "
        "estimates, with no shrinkage, and the classes are weighted equally."
    )


def _geometry(plan: Plan) -> str:
    count, size = plan.design.n_classes * plan.design.n_components, plan.design.n_used
    distance = f"a Mahalanobis distance of {plan.distance:.2f}"
    if size >= count - 1:
        return f"{distance} between {'their' if count == 2 else 'any two'} means"
    shape = {1: "line", 2: "circle"}.get(size, "closed curve")
    return f"means spread evenly along a {shape}, at {distance} between neighbours"


def _feature_assumption(design: PlannedStudy) -> str:
    if design.n_used < design.n_features:
        return (
            f"The features are independent; the signal is shared equally by {design.n_used:,} of "
            "them, and as many are selected by their F statistics in the training cases. "
        )
    if design.model in ("naive-bayes", "mixture"):
        return "The features are independent and share the signal equally. "
    return ""
