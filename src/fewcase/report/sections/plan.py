"""A plan: for the terminal, as a paragraph, and as a figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fewcase.core.wording import counted
from fewcase.planning.planned_study import PlannedStudy
from fewcase.planning.result import Goal, Plan, Requirement, SampleSize
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.report.section import Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ADVICE = (
    "This assumes no shrinkage; a model with shrinkage often needs fewer cases. Once there is a "
    "pilot, the forecast of `fewcase study --target` does better: it learns from your own data."
)


def sections(plan: Plan) -> list[Section]:
    """The answer first, then what qualifies it."""
    found = [Section(_headline(plan), tables=[_facts(plan)])]
    if plan.by_accuracy:
        rows = [(f"{option.best_accuracy:.2f}", option) for option in plan.by_accuracy]
        title = "No --accuracy was given, so the plan takes the most demanding of these"
        found.append(Section(title, tables=[_options("Best accuracy", rows)]))
    if plan.by_informative:
        rows = [(str(option.informative), option) for option in plan.by_informative]
        title = "If only K features carry signal and K are selected (--informative K), roughly"
        found.append(Section(title, tables=[_options("K", rows)]))
    if test := plan.measurement:
        title = f"Further test cases, to measure to ± {points(test.precision)} (95% interval)"
        sizes = [
            ("Balanced accuracy", size_words(test.accuracy)),
            ("Sensitivity", size_words(test.sensitivity)),
            ("Specificity", size_words(test.specificity)),
        ]
        found.append(Section(title, tables=[Table((), sizes)]))
        found.append(Section("For a grant or protocol", [plan.paragraph]))
    return [*found, Section("What to keep in mind", [_ADVICE])]


def _headline(plan: Plan) -> str:
    if plan.size is None:
        return unreachable_words(plan)
    size, classifier = size_words(plan.size), classifier_words(plan.design)
    if not plan.size_given:
        return f"Collect {size} to train {classifier}."
    return (
        f"With {size}, expect a balanced accuracy of {plan.expected_accuracy:.3f} from "
        f"{classifier}. {'' if plan.reachable else unreachable_words(plan)}"
    )


def _facts(plan: Plan) -> Table:
    facts = [
        ("Goal", goal_words(plan.goal)),
        ("Best accuracy", f"{plan.best_accuracy:.3f}, with unlimited cases"),
    ]
    if plan.accuracy_range and plan.probability is not None:
        low, high = plan.accuracy_range
        spread = f"80% of studies reach {low:.3f} to {high:.3f}"
        chance = f"{plan.probability:.0%} of single studies"
        if plan.goal.assurance is None and not plan.size_given and plan.probability < 0.8:
            chance += "; --assurance 0.8 plans for 80%"
        facts += [("Expected accuracy", f"{plan.expected_accuracy:.3f}; {spread}")]
        facts += [("Goal met in", chance)]
    proxy = f"{plan.proxy.per_class:,} cases per class"
    if plan.design.n_components > 1:
        proxy += f", {plan.proxy.per_subclass:,} per subclass"
    proxy += f" (the proxy curve's {plan.proxy.drop:g} dB point; not a sample size to plan on)"
    return Table((), [*facts, ("Steep descent ends", proxy)])


def _options(heading: str, options: Sequence[tuple[str, Requirement]]) -> Table:
    rows = [
        (name, "unreachable", "", "")
        if option.per_class is None
        else (name, f"{option.per_class:,}", f"{option.total:,}", f"{option.expected_accuracy:.3f}")
        for name, option in options
    ]
    return Table((heading, "Per class", "In all", "Expected accuracy"), rows)


MODEL_WORDS = {
    "lda": "linear discriminant analysis",
    "qda": "quadratic discriminant analysis",
    "naive-bayes": "Gaussian naive Bayes",
    "mixture": "a Gaussian mixture classifier",
}


def paragraph(plan: Plan) -> str:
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


def size_words(size: SampleSize) -> str:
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


def plot(plan: Plan, ax: "Axes | None" = None) -> "Axes":
    """Expected accuracy against cases, with the goal, the planned size and the proxy's."""
    ax, sizes = axes_or_new(ax), [point.per_class for point in plan.curve]
    ax.plot(sizes, [p.expected_accuracy for p in plan.curve], color=COLOURS[0], label="Expected")
    low, high = [point.low for point in plan.curve], [point.high for point in plan.curve]
    ax.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.2, lw=0, label="80% of studies")
    ax.axhline(plan.best_accuracy, color=GREY, lw=1, label="Best achievable")
    goal = plan.best_accuracy - plan.goal.allowed(plan.best_accuracy)
    ax.axhline(goal, color=COLOURS[1], lw=1, ls="--", label="Goal")
    if plan.per_class is not None:
        name = f"{'Given' if plan.size_given else 'Collect'}: {plan.per_class:,}"
        ax.axvline(plan.per_class, color=COLOURS[1], lw=1, label=name)
    if plan.proxy.per_class <= sizes[-1]:
        name = f"Steep descent ends (proxy): {plan.proxy.per_class:,}"
        ax.axvline(plan.proxy.per_class, color=GREY, lw=1, ls=":", label=name)
    ax.set_xlim(left=0)
    ax.locator_params(axis="x", nbins=5, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(loc="lower right", fontsize=8, edgecolor="none", framealpha=0.9)
    title, equal = classifier_words(plan.design), len(set(plan.design.ratio)) == 1
    across = "Cases per class" if equal else "Cases in the smallest class"
    return finish(ax, title[0].upper() + title[1:], across, "Balanced accuracy")
