"""A simulated learning curve for the terminal."""

from fewcase.planning.simulated_curve import SimulatedCurve


def simulated_text(curve: SimulatedCurve) -> str:
    """One line for each size."""
    overlay, line = curve.overlay(), "{:>9}  {:>6}  {:>14}  {:>15}".format
    rows = zip(curve.sizes, curve.error, curve.standard_error, overlay.relative_excess, strict=True)
    return "\n".join(
        [
            f"{curve.model} on {curve.n_features} features, {curve.runs:,} studies at each size",
            line("Per class", "Error", "Standard error", "Relative excess"),
            *(line(f"{n:,}", f"{e:.4f}", f"{se:.4f}", f"{r:.3f}") for n, e, se, r in rows),
            f"Bayes error {curve.bayes_error:.4f} ± {curve.bayes_standard_error:.4f}",
            f"Correlation of excess and proxy, in decibels: {overlay.correlation:.3f}",
        ]
    )
