"""A simulated learning curve for the terminal."""

from fewcase.planning.simulated_curve import SimulatedCurve
from fewcase.report.section import Section, Table
from fewcase.report.terminal import as_text


def simulated_text(curve: SimulatedCurve) -> str:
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
