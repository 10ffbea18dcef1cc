"""Reading the answers to a user's questions off the band."""

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil
from numbers import Real

import numpy as np

from fewcase.analyses.forecast.curves import ForecastBand
from fewcase.analyses.forecast.result import HORIZON, Advice, Answer, ForecastPoint, Gain, Target
from fewcase.analyses.forecast.rule import MULTIPLES
from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.core.result import Estimate

WORTHWHILE = 0.02
"""The gain from four times the cases for which the advice is to collect them."""
LIKELY, UNLIKELY = 0.8, 0.05
"""The probabilities at which a target is called reachable, and out of reach."""
_FEWEST_TO_TELL = 5


def check_target(target: float | None, n_classes: int) -> None:
    if target is not None and not (isinstance(target, Real) and 1 / n_classes < target < 1):
        raise InputError(
            f"The target is a balanced accuracy between chance, {1 / n_classes:.3g}, and 1, such "
            f"as 0.85; got {target!r}."
        )


def curve_points(band: ForecastBand, per_class: int, target: Target | None) -> list[ForecastPoint]:
    """From the pilot's smallest subsets to 16 times its size, or past the size for the target."""
    needed = (target and target.per_class) or 0
    doublings = max(4, ceil(np.log2(max(needed, 1) / per_class) + 0.5))
    multiples = 2.0 ** np.arange(-3, doublings + 0.1, 0.25)
    sizes = np.unique(np.clip((per_class * multiples).round(), 2, max(HORIZON, per_class)))
    return [
        ForecastPoint(int(size), Estimate(middle, low, high))
        for size, (low, middle, high) in zip(sizes, band.accuracies(sizes).T.tolist(), strict=True)
    ]


def forecast_gains(
    band: ForecastBand, margins: Floats, per_class: int, promised: bool
) -> list[Gain]:
    """Unless a gain can be `promised`, each one's interval includes 0."""
    now, gains = band.at(per_class), []
    credited = band.credited
    credited_now = credited.at(per_class).value
    for times, (below, above) in zip(MULTIPLES, margins.T.tolist(), strict=True):
        then = band.at(times * per_class)
        gain = then.value - now.value
        possible = credited.at(times * per_class).value - credited_now
        low = gain - below if promised else min(possible - below, 0.0)
        high = max(min(possible + above, then.high - now.low), gain)
        gains.append(Gain(times, times * per_class, then, Estimate(gain, low, high)))
    return gains


def advise(largest: Gain, per_class: int, signal: bool) -> Advice:
    if largest.gain.high < WORTHWHILE:
        return "little-gain"
    if not signal or per_class < _FEWEST_TO_TELL:
        return "cannot-tell"
    return "collect" if largest.gain.value >= WORTHWHILE else "little-gain"


def reach(band: ForecastBand, target: float, per_class: int, total: int, signal: bool) -> Target:
    sizes = range(2, max(HORIZON, per_class) + 1)
    probability = band.probability(target, sizes[-1])
    answer: Answer = "out-of-reach" if probability <= UNLIKELY else "cannot-tell"
    if not signal:
        return Target(float(target), answer, probability, None, None, None, None)
    high, middle, low = (_first_size(band, row, target, sizes) for row in range(3))
    if high is not None and high <= per_class:
        answer = "reached"
    elif probability >= LIKELY and per_class >= _FEWEST_TO_TELL:
        answer = "reachable"
    in_all = None if middle is None else ceil(middle * total / per_class)
    return Target(float(target), answer, probability, middle, low, high, in_all)


def _first_size(band: ForecastBand, row: int, target: float, sizes: Sequence[int]) -> int | None:
    place = bisect_left(sizes, target, key=lambda size: band.accuracies(size)[row, 0])
    return sizes[place] if place < len(sizes) else None
