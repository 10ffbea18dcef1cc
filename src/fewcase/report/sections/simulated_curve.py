"""A simulated learning curve, with the proxy laid over it."""

from matplotlib.axes import Axes

from fewcase.planning.simulation import SimulatedCurve
from fewcase.report.figures import COLOURS, GREY, axes_or_new, finish
from fewcase.report.section import Section, Table
from fewcase.report.terminal import as_text


def text(curve: SimulatedCurve) -> str:
    """One line for each size."""
    overlay = curve.overlay()
    points = zip(
        curve.sizes, curve.error, curve.standard_error, overlay.relative_excess, strict=True
    )
    rows = [(f"{n:,}", f"{e:.4f}", f"{se:.4f}", f"{r:.3f}") for n, e, se, r in points]
    header = ("Per class", "Error", "Standard error", "Relative excess")
    title = f"{curve.model} on {curve.n_features} features, {curve.runs:,} studies at each size"
    summary = [
        f"Bayes error {curve.bayes_error:.4f} ± {curve.bayes_standard_error:.4f}",
        f"Correlation of excess and proxy, in decibels: {overlay.correlation:.3f}",
    ]
    return as_text([Section(title, summary, [Table(header, rows, terminal_rows=len(rows))])])


def plot(curve: SimulatedCurve, ax: Axes | None = None) -> Axes:
    """The error with two standard errors, the Bayes error, and the shifted proxy."""
    ax, overlay = axes_or_new(ax), curve.overlay()
    bars = 2 * curve.standard_error
    ax.errorbar(curve.sizes, curve.error, bars, fmt=".-", color=COLOURS[0], label="Simulated")
    ax.axhline(curve.bayes_error, color=GREY, lw=1, label="Bayes error")
    # The proxy starts far above any possible error, so it must not set the scale.
    ax.set_ylim(ax.get_ylim())
    name = f"Shifted proxy (correlation {overlay.correlation:.2f})"
    ax.plot(curve.sizes, overlay.implied_error, "--", color=COLOURS[1], label=name)
    ax.legend(frameon=False, fontsize=8)
    title = f"{curve.model} on {curve.n_features} features"
    return finish(ax, title, "Cases per class", "Balanced error")
