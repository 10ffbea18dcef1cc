"""A plan for the terminal."""

from collections.abc import Sequence

from fewcase.planning.outlook import Option, Plan
from fewcase.report.plan_paragraph import (
    classifier_words,
    goal_words,
    points,
    size_words,
    unreachable_words,
)
from fewcase.report.section import Section, Table
from fewcase.report.terminal import as_text

_ADVICE = (
    "This assumes no shrinkage; a model with shrinkage often needs fewer cases. Once there is a "
    "pilot, the forecast of `fewcase study --target` does better: it learns from your own data."
)


def plan_text(plan: Plan) -> str:
    """The answer first, then what qualifies it."""
    sections = [Section(_headline(plan), tables=[_facts(plan)])]
    if plan.by_accuracy:
        rows = [(f"{option.best_accuracy:.2f}", option) for option in plan.by_accuracy]
        title = "No --accuracy was given, so the plan takes the most demanding of these"
        sections.append(Section(title, tables=[_options("Best accuracy", rows)]))
    if plan.by_informative:
        rows = [(str(option.informative), option) for option in plan.by_informative]
        title = "If only K features carry signal and K are selected (--informative K), roughly"
        sections.append(Section(title, tables=[_options("K", rows)]))
    if test := plan.measurement:
        title = f"Further test cases, to measure to ± {points(test.precision)} (95% interval)"
        sizes = [
            ("Balanced accuracy", size_words(test.accuracy)),
            ("Sensitivity", size_words(test.sensitivity)),
            ("Specificity", size_words(test.specificity)),
        ]
        sections.append(Section(title, tables=[Table((), sizes)]))
        sections.append(Section("For a grant or protocol", [plan.paragraph]))
    return as_text([*sections, Section("What to keep in mind", [_ADVICE])])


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


def _options(heading: str, options: Sequence[tuple[str, Option]]) -> Table:
    rows = [
        (name, "unreachable", "", "")
        if option.per_class is None
        else (name, f"{option.per_class:,}", f"{option.total:,}", f"{option.expected_accuracy:.3f}")
        for name, option in options
    ]
    return Table((heading, "Per class", "In all", "Expected accuracy"), rows)
