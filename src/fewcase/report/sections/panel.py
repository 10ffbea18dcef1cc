"""The panel: what it costs, what is in it, and how firmly that was chosen."""

from dataclasses import replace
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

from fewcase.analyses.correlates import CLOSE
from fewcase.analyses.panel import Panel, PanelFeature
from fewcase.core.citations import NOGUEIRA
from fewcase.core.wording import counted
from fewcase.report.figures import COLOURS, GREY, finish, legend
from fewcase.report.formatting import first_few, percent
from fewcase.report.section import Chart, Section, Table
from fewcase.report.sections.formula import formula_section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STABLE = 0.75  # Nogueira and others call agreement above this excellent
_FIRM = 0.9
_METHODS = (
    "The panel was chosen afresh in every fold, and compared with the default model on all "
    "features on the same folds. The final panel was fitted to all the cases. The agreement between"
    " the folds' panels was summarised by the stability index of Nogueira et al."
)


def sections(panel: Panel) -> list[Section]:
    rows = [
        (f.name, _coefficient(f), f"{f.chosen_in:.0%}", first_few([s.name for s in f.stand_ins]))
        for f in panel.features
    ]
    header = ("Feature", "Coefficient", "Chosen in", "Stand-ins")
    shown = [0, 2, 3] if len(panel.classes) > 2 else [0, 1, 2, 3]
    shown = shown if any(feature.stand_ins for feature in panel.features) else shown[:-1]
    unit = f" Coefficients are log odds of '{panel.classes[1]}' per unit." if 1 in shown else ""
    table = Table(
        [header[j] for j in shown],
        [[row[j] for j in shown] for row in rows],
        f"The panel from all the cases, in the order of choice.{unit}",
        terminal_rows=len(rows),
    )
    caption = (
        "Each size was chosen afresh in every fold. Picking the highest point would flatter; "
        "--panel auto makes that choice inside the folds."
    )
    details = [
        f"A stand-in is outside the panel, and has a rank correlation of {CLOSE} or more with the "
        "feature. A panel that uses one must be fitted again. Folds share most of their cases, so "
        "a new study would agree with this panel less than they do."
    ]
    own = Section(
        "Which few features are enough?",
        [_cost(panel), _firmness(panel)],
        [table],
        [Chart("panel", caption, partial(_by_size, panel))],
        details,
        _METHODS,
        [NOGUEIRA],
    )
    # The terminal has the coefficients already, and `fit` prints the rest.
    formula = formula_section(panel.formula, panel.classes, rounded=True)
    return [own, replace(formula, page_only=True)]


def _cost(panel: Panel) -> str:
    sizes, gap = sorted(panel.sizes_chosen), panel.difference
    size = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    verdict = "so neither is clearly better"
    if gap.low > 0 or gap.high < 0:
        verdict = f"so the panel is {'better' if gap.low > 0 else 'worse'}"
    return (
        f"A panel of {size}, chosen afresh in every fold, scores {percent(panel.balanced_accuracy)}"
        f". The default model on all features scores {percent(panel.all_features)}. The difference "
        f"is {gap:+.1%}, {verdict}."
    )


def _firmness(panel: Panel) -> str:
    if not panel.beat_chance:
        return (
            "The panel did not clearly beat chance, so do not report these features as markers: "
            "noise gives a list like this too."
        )
    if isnan(panel.stability):
        return "The panel holds every feature, so there was nothing to choose."
    index = f"stability {panel.stability:.2f}, where 1 is full agreement and 0 is random"
    if panel.stability > _STABLE:
        swaps = any(feature.stand_ins for feature in panel.features)
        others = " Its stand-ins may give other panels that are as good." if swaps else ""
        return f"The folds mostly chose the same features ({index}).{others}"
    firm = [feature.name for feature in panel.features if feature.chosen_in >= _FIRM]
    core = (
        f"Nine in ten folds or more chose {first_few(firm, 8)}; other choices varied."
        if firm
        else "No feature of it was chosen by nine in ten folds."
    )
    return f"This panel is one of many that are about as good ({index}). {core}"


def _coefficient(feature: PanelFeature) -> str:
    own = feature.coefficient
    return f"{own:+.3g}" if isinstance(own, float) else f"by word ({len(own)})"


def _by_size(panel: Panel, ax: "Axes") -> None:
    sizes = [point.size for point in panel.by_size]
    scores = [100 * point.balanced_accuracy for point in panel.by_size]
    full, own, size = panel.all_features, panel.balanced_accuracy, len(panel.features)
    ax.axhspan(100 * full.low, 100 * full.high, color=GREY, alpha=0.12, linewidth=0)
    ax.axhline(100 * full.value, color=GREY, linestyle="--", label="All features, 95% interval")
    ax.plot(sizes, scores, "o-", color=COLOURS[0], markersize=4, label="A panel of each size")
    ax.vlines(size, 100 * own.low, 100 * own.high, color=COLOURS[1])
    label = f"This study: {counted(size, 'feature')}, 95% interval"
    ax.plot(size, 100 * own.value, "D", color=COLOURS[1], label=label)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set_ylim(min(100 / len(panel.classes), 100 * own.low, 100 * full.low, *scores) - 2, 101)
    legend(ax, loc="best")
    finish(ax, "Score against the panel's size", "Features in the panel", "Balanced accuracy (%)")
