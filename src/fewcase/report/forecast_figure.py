"""A pilot's learning curve and its continuation."""

from typing import TYPE_CHECKING

from fewcase.planning.pilot.outlook import Forecast
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish, legend, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_forecast(forecast: Forecast, ax: "Axes | None" = None, *, proxy: bool = False) -> "Axes":
    from matplotlib.ticker import LogLocator, NullLocator

    ax, frame = axes_or_new(ax), forecast.to_frame()
    sizes, blue = frame["per_class"], COLOURS[0]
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
    across = f"{forecast.counted.capitalize()}s {forecast.sizes_are}"
    return finish(ax, f"Learning curve of {short(forecast.model)}", across, "Balanced accuracy")


def _draw_proxy(forecast: Forecast, ax: "Axes") -> None:
    if forecast.proxy is None:
        ax.plot([], [], " ", label="Proxy: too few cases")
        return
    # The proxy starts with a cliff, which must not set the scale.
    ax.set_ylim(ax.get_ylim())
    sizes, accuracies = forecast.proxy.per_class, forecast.proxy.balanced_accuracy
    ax.plot(sizes, accuracies, color=COLOURS[2], ls="-.", label="Proxy, scaled")
