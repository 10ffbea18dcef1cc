"""A plan's learning curve."""

from matplotlib.axes import Axes

from fewcase.planning.outlook import Plan
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.report.plan_paragraph import classifier_words


def draw_plan(plan: Plan, ax: Axes | None = None) -> Axes:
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
