"""From a pilot's statistics to the band around its learning curve.

The rule is a small neural network, fitted to the true curves of many tasks by
benchmarks/analyses/forecast/rule.py. It only chooses the parameters of curves that theory has
shaped.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from fewcase.analyses.forecast.statistics import PilotStatistics
from fewcase.core.arrays import Floats

RULE_FILE = Path(__file__).with_name("rule.json")
MULTIPLES = (2, 4)
"""Of the pilot's size, at which gains are forecast."""


@dataclass(frozen=True)
class Rule:
    names: Sequence[str]
    low: Floats
    high: Floats
    """Each statistic's range in the examples. The rule does not extrapolate beyond it."""
    hidden: Floats
    """Shape (n_inputs, n_hidden)."""
    output: Floats
    """Shape (n_hidden + n_inputs, 16): four rows of four, as `interpret` reads them."""

    def inputs(self, values: Floats) -> Floats:
        """Statistics scaled to ±2, with 0 for a missing one, and then a constant."""
        scaled = np.clip(4 * (values - self.low) / (self.high - self.low) - 2, -2, 2)
        return np.column_stack([np.nan_to_num(scaled), np.ones(len(values))])

    def units(self, inputs: Floats) -> Floats:
        return np.column_stack([np.tanh(inputs @ self.hidden), inputs])

    def apply(self, statistics: PilotStatistics) -> tuple[Floats, Floats]:
        """The band's parameters, (3, 4), and the gains' margins below and above, (2, 2)."""
        values = np.array([[statistics.values[name] for name in self.names]])
        outputs = (self.units(self.inputs(values)) @ self.output).reshape(4, 4)
        curves, margins = interpret(
            outputs, np.array(statistics.separation), np.array(statistics.error)
        )
        # A pilot larger than any example has less room left: in theory k falls as 1 / size.
        beyond = max(statistics.values["size"] - self.high[self.names.index("size")], 0)
        curves[:, 1] -= beyond / 2
        # Most examples hold some signal, but a pilot near chance must not be credited with theirs:
        # its level rises by no more than sampling error explains, and at chance it gains nothing.
        curves[1, 0] = min(curves[1, 0], 2 * statistics.separation + statistics.sampling_error)
        curves[1, 1] += np.log(np.clip(statistics.separation / statistics.error, 1e-9, 1))
        return curves, margins * np.exp(-beyond / 4)


def interpret(outputs: Floats, separation: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Curves and margins from outputs of shape (..., 4, 4).

    The rule moves the measured level in standard errors, so a large pilot keeps its own.
    """
    curves = outputs[..., :3, :].copy()
    curves[..., 0] = separation[..., None] + error[..., None] * curves[..., 0]
    return curves, 0.02 * np.exp(outputs[..., 3, :]).reshape(*outputs.shape[:-2], 2, 2)


@cache
def shipped_rule() -> Rule:
    fields = json.loads(RULE_FILE.read_text())
    return Rule(fields.pop("names"), **{name: np.array(value) for name, value in fields.items()})
