"""A plan for the terminal."""

from collections.abc import Sequence
from textwrap import fill

from fewcase.planning.outlook import Option, Plan
from fewcase.report.plan_paragraph import (
    classifier_words,
    goal_words,
    points,
    size_words,
    unreachable_words,
)

_WIDTH = 88
_LABEL_WIDTH = 22


def plan_text(plan: Plan) -> str:
    """The answer first, then what qualifies it."""
    sections = [fill(_headline(plan), _WIDTH), _facts(plan)]
    if plan.by_accuracy:
        rows = [(f"{option.best_accuracy:.2f}", option) for option in plan.by_accuracy]
        title = "No --accuracy was given, so the plan takes the most demanding of these:"
        sections.append(_options(title, "Best accuracy", rows))
    if plan.by_informative:
        rows = [(str(option.informative), option) for option in plan.by_informative]
        title = "If only K features carry signal and K are selected (--informative K), roughly:"
        sections.append(_options(title, "K", rows))
    if test := plan.measurement:
        title = f"Further test cases, to measure to ± {points(test.precision)} (95% interval):"
        sizes = [
            ("Balanced accuracy", test.accuracy),
            ("Sensitivity", test.sensitivity),
            ("Specificity", test.specificity),
        ]
        sections.append("\n".join([title, *(_fact(n, size_words(size)) for n, size in sizes)]))
        sections.append("For a grant or protocol:\n" + _filled(plan.paragraph, "  "))
    advice = (
        "This assumes no shrinkage; a model with shrinkage often needs fewer cases. Once there "
        "is a pilot, `forecast` does better, because it learns from your own data."
    )
    return "\n\n".join([*sections, fill(advice, _WIDTH)])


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


def _facts(plan: Plan) -> str:
    facts = [("Goal", goal_words(plan.goal)), ("Best accuracy", f"{plan.best_accuracy:.3f}")]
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
    return "\n".join(_fact(*fact) for fact in [*facts, ("Steep descent ends", proxy)])


def _fact(label: str, words: str) -> str:
    return _filled(words, f"  {label}".ljust(_LABEL_WIDTH))


def _filled(words: str, lead: str) -> str:
    indent = " " * len(lead)
    return fill(
        words, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False
    )


def _options(title: str, heading: str, rows: Sequence[tuple[str, Option]]) -> str:
    line = "  {:>13}  {:>13}  {:>13}  {:>17}".format
    lines = [title, line(heading, "Per class", "In all", "Expected accuracy")]
    for name, option in rows:
        if option.per_class is None:
            lines.append(line(name, "unreachable", "", "").rstrip())
        else:
            expected = f"{option.expected_accuracy:.3f}"
            lines.append(line(name, f"{option.per_class:,}", f"{option.total:,}", expected))
    return "\n".join(lines)
