"""A forecast in plain words."""

from functools import partial
from math import ceil
from typing import TYPE_CHECKING

from fewcase.analyses.forecast.result import Forecast, Target
from fewcase.core.result import Estimate
from fewcase.core.wording import counted, plural
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend, short
from fewcase.report.formatting import percent
from fewcase.report.section import Chart, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AGREES = 0.005  # a smaller difference from the study's estimate needs no explaining
_DOUBTS = {
    "may-be-chance": "its accuracy may be chance",
    "borderline": "the evidence that it beats chance is borderline",
}


def sections(forecast: Forecast) -> list[Section]:
    # A pilot that has not beaten chance supports a band, but no single number.
    level, points = (percent, _points) if forecast.signal else (_band, _range_of_points)
    now = [f"{forecast.per_class:,} (now)", level(forecast.at(forecast.per_class)), ""]
    later = [
        [f"{g.per_class:,} (× {g.times})", level(g.balanced_accuracy), points(g.gain)]
        for g in forecast.gains
    ]
    header = [
        _sizes_words(forecast).capitalize(),
        "Balanced accuracy (95%)",
        "Gain in points (95%)",
    ]
    lines = [verdict(forecast), target_words(forecast), _difference(forecast)]
    caption = "The learning curve measured inside this study, and its forecast with a 95% band."
    return [
        Section(
            "What more cases would buy",
            [line for line in lines if line],
            [Table(header, [now, *later])],
            [Chart("forecast", caption, partial(plot, forecast))],
            details=[f"For a grant or protocol: {paragraph(forecast)}"],
            methods=_methods(forecast),
        )
    ]


def verdict(forecast: Forecast) -> str:
    """One sentence that answers "should I collect more?"."""
    last, nouns = forecast.gains[-1], plural(forecast.counted)
    more = f"{last.times} times the {nouns} ({_size(forecast, last.per_class)})"
    if forecast.advice == "cannot-tell":
        reason = _DOUBTS.get(forecast.verdict, "it is too small")
        return (
            f"This pilot cannot tell, because {reason}: {more} could add nothing, or as much as "
            f"{100 * last.gain.high:.0f} points of balanced accuracy."
        )
    gain = (
        f"about {100 * last.gain.value:.1f} points of balanced accuracy (95% interval "
        f"{_signed(last.gain.low)} to {_signed(last.gain.high)})"
    )
    if forecast.advice == "collect":
        return f"More {nouns} will probably help: {more} would add {gain}."
    return f"More {nouns} will probably add little with this model: {more} would add {gain}."


def paragraph(forecast: Forecast) -> str:
    """For a grant or protocol."""
    counts = "by class, " + " + ".join(f"{count:,}" for count in forecast.classes.values())
    if forecast.each_in_every_class:
        counts = "each in every class"
    later = " and ".join(
        f"{percent(gain.balanced_accuracy)} with {_size(forecast, gain.per_class)}"
        for gain in forecast.gains
    )
    outlook = f"The forecast is {later}."
    if not forecast.signal:
        last = forecast.gains[-1]
        outlook = (
            f"The pilot supports no single forecast, because {_DOUBTS[forecast.verdict]}: with "
            f"{_size(forecast, last.per_class)}, the 95% band runs from chance to "
            f"{percent(last.balanced_accuracy.high)}."
        )
    sentences = [
        f"In a pilot of {counted(forecast.total, forecast.counted)} ({counts}), the "
        f"model {forecast.model!r} had a cross-validated balanced accuracy of "
        f"{forecast.cross_validated.value:.1%} (95% interval {forecast.cross_validated.low:.1%} "
        f"to {forecast.cross_validated.high:.1%}).",
        _methods(forecast),
        outlook,
        target_words(forecast),
        f"This assumes that further {plural(forecast.counted)} come from the same population, "
        "in the same class proportions, and are measured in the same way.",
    ]
    return " ".join(filter(None, sentences))


def _methods(forecast: Forecast) -> str:
    subsets = sum(point.subsets for point in forecast.measured)
    return (
        f"The learning curve was measured on {subsets} stratified subsets at "
        f"{counted(len(forecast.measured), 'size')}, and continued with fewcase's forecasting "
        "rule, which was fitted to the learning curves of public and simulated data."
    )


def target_words(forecast: Forecast) -> str:
    target = forecast.target
    if target is None:
        return ""
    goal, nouns = f"{100 * target.balanced_accuracy:.4g}%", plural(forecast.counted)
    chance = f"The probability that any size gets there is {_probability(target.probability)}."
    if target.answer == "reached":
        return f"The target of {goal} is already met, with 95% confidence."
    if target.answer == "out-of-reach":
        return (
            f"More {nouns} will not get to {goal}; that takes better features or another model. "
            + chance
        )
    if not forecast.signal:
        return f"No number of {nouns} can be given for {goal} until a pilot has beaten chance."
    if target.answer == "reachable":
        return f"Reaching {goal} takes {_needed(forecast, target)}. {chance}"
    if target.per_class and target.per_class <= forecast.per_class:
        return f"The target of {goal} may be met already, but this pilot is too small to show it."
    guess = f" An even chance takes {_needed(forecast, target)}." if target.per_class else ""
    if not guess and target.low and target.low > forecast.per_class:
        guess = f" If one does, it is {_size(forecast, target.low)} or more."
    return f"This pilot cannot tell whether more {nouns} will get to {goal}. {chance}{guess}"


def _needed(forecast: Forecast, target: Target) -> str:
    assert target.per_class is not None
    size = _rough(target.per_class)
    upper = "upwards" if target.high is None else f"to {_rough(target.high):,}"
    needed = f"about {_size(forecast, size)} (95% range {_rough(target.low or 0):,} {upper})"
    if not forecast.each_in_every_class:
        total = ceil(size * forecast.total / forecast.per_class)
        needed += f", or {counted(total, forecast.counted)} in all"
    return f"{needed}, which the pilot has" if target.per_class <= forecast.per_class else needed


def _rough(size: int) -> int:
    """Two digits, since another seed would change the rest."""
    return int(float(f"{size:.2g}"))


def _difference(forecast: Forecast) -> str:
    now, estimate = forecast.at(forecast.per_class).value, forecast.cross_validated.value
    if not forecast.signal or abs(now - estimate) < _AGREES:
        return ""
    if now > estimate:
        reason = "folds train on only part of the pilot, and their score is itself uncertain"
    else:
        reason = "the forecast allows for luck, which tends to flatter a high score from few cases"
    return (
        f"At the present size the forecast is {now:.1%} and cross-validation gave {estimate:.1%}: "
        f"{reason}."
    )


def _sizes_words(forecast: Forecast) -> str:
    return f"{plural(forecast.counted)} {forecast.sizes_are}"


def _size(forecast: Forecast, size: int) -> str:
    return f"{size:,} {forecast.sizes_are}"


def _points(gain: Estimate) -> str:
    return f"{_signed(gain.value)} ({_range_of_points(gain)})"


def _range_of_points(gain: Estimate) -> str:
    return f"{_signed(gain.low)} to {_signed(gain.high)}"


def _band(accuracy: Estimate) -> str:
    return f"{percent(accuracy.low)} to {percent(accuracy.high)}"


def _signed(share: float) -> str:
    return f"{100 * share:+z.1f}"


def _probability(probability: float) -> str:
    """The tails of the band are too rough for more digits."""
    if probability < 0.02:
        return "under 2%"
    return "over 98%" if probability > 0.98 else f"{probability:.0%}"


def plot(forecast: Forecast, ax: "Axes | None" = None, *, proxy: bool = False) -> "Axes":
    from matplotlib.ticker import LogLocator, NullLocator

    ax, frame = axes_or_new(ax), forecast.to_frame()
    sizes, blue = frame["per_class"], COLOURS[0]
    if forecast.signal:
        ax.plot(sizes, frame["balanced_accuracy"], color=blue, label="Forecast")
    ax.fill_between(
        sizes, frame["low"], frame["high"], color=blue, alpha=0.18, lw=0, label="95% band"
    )
    measured = [(point.per_class, point.balanced_accuracy) for point in forecast.measured]
    ax.plot(*zip(*measured, strict=True), "o", color="black", ms=4, label="Measured")
    ax.axvline(forecast.per_class, color=GREY, lw=1, ls=":", label=f"Now: {forecast.per_class:,}")
    if frame["low"].min() < forecast.chance + 0.05:
        ax.axhline(forecast.chance, color=GREY, lw=1, label="Chance")
    if forecast.target:
        ax.axhline(
            forecast.target.balanced_accuracy, color=COLOURS[1], lw=1, ls="--", label="Target"
        )
    if proxy:
        _draw_proxy(forecast, ax)
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes.max() < 1000 else (1,)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:,.0f}")
    legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)
    across = _sizes_words(forecast).capitalize()
    return finish(ax, f"Learning curve of {short(forecast.model)}", across, "Balanced accuracy")


def _draw_proxy(forecast: Forecast, ax: "Axes") -> None:
    if forecast.proxy is None:
        ax.plot([], [], " ", label="Proxy: too few cases")
        return
    # The proxy starts with a cliff, which must not set the scale.
    ax.set_ylim(ax.get_ylim())
    sizes, accuracies = forecast.proxy.per_class, forecast.proxy.balanced_accuracy
    ax.plot(sizes, accuracies, color=COLOURS[2], ls="-.", label="Proxy, scaled")
