"""What `simulate_curve` returns, and how the proxy curve is laid over it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.result import Result, plain
from fewcase.theory.proxy import Formula, first_size, proxy_mse

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Overlay:
    """The relative excess error and the proxy in decibels; NaN where either is undefined."""

    formula: Formula
    baseline: float
    """The error from which the excess is measured."""
    relative_excess: Floats
    """(error - baseline) / baseline (eq. 36)."""
    excess_decibels: Floats
    proxy_decibels: Floats
    """10 log10 of the root MSE, shifted to fit `excess_decibels` by least squares."""
    correlation: float
    """Between the two curves in decibels."""

    @property
    def implied_error(self) -> Floats:
        """The error if the excess followed the shifted proxy."""
        return np.asarray(self.baseline * (1 + np.power(10.0, self.proxy_decibels / 10)))


@dataclass(frozen=True, repr=False)
class SimulatedCurve(Result):
    """Mean balanced error at each training size, with its Monte Carlo standard error."""

    model: str
    n_features: int
    runs: int
    sizes: Ints
    smallest_subclass: Ints
    """The proxy's N: cases in the smallest subclass for a mixture model, otherwise `sizes`."""
    error: Floats
    standard_error: Floats
    bayes_error: float
    bayes_standard_error: float

    @property
    def relative_excess(self) -> Floats:
        """The excess over the Bayes error, as a multiple of it (eq. 36)."""
        return self.overlay().relative_excess

    @property
    def correlation(self) -> float:
        """Between the relative excess and the exact proxy, in decibels."""
        return self.overlay().correlation

    def overlay(self, formula: Formula = "exact", baseline: float | None = None) -> Overlay:
        """Fit the proxy to the excess over `baseline`, by default the Bayes error.

        The paper's overlay is `overlay("published", baseline=curve.error[-1])`.
        """
        baseline = self.bayes_error if baseline is None else baseline
        relative = (self.error - baseline) / (baseline or np.nan)
        excess = 10 * np.log10(np.where(relative > 0, relative, np.nan))
        proxy = np.full(len(self.sizes), np.nan)
        defined = self.smallest_subclass >= first_size(self.n_features)
        mse = proxy_mse(self.smallest_subclass[defined], self.n_features, formula)
        proxy[defined] = 5 * np.log10(mse)
        both = np.isfinite(excess + proxy)
        proxy += np.mean(excess[both] - proxy[both]) if both.any() else np.nan
        varied = both.sum() > 2 and np.ptp(excess[both]) > 0 and np.ptp(proxy[both]) > 0
        correlation = np.corrcoef(excess[both], proxy[both])[0, 1] if varied else np.nan
        return Overlay(formula, baseline, relative, excess, proxy, float(correlation))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "overlay": plain(self.overlay())}

    def to_frame(self) -> "DataFrame":
        """One row for each size."""
        import pandas as pd

        overlay = self.overlay()
        return pd.DataFrame(
            {
                "per_class": self.sizes,
                "error": self.error,
                "standard_error": self.standard_error,
                "relative_excess": overlay.relative_excess,
                "excess_decibels": overlay.excess_decibels,
                "proxy_decibels": overlay.proxy_decibels,
            }
        )
