"""Finding the least sample size that meets a goal, in few simulations."""

import math
from collections.abc import Callable
from itertools import count


def least_size(
    shortfall: Callable[[int], float],
    allowed: float,
    limits: tuple[int, int],
    start: int,
    tolerance: float,
) -> int | None:
    """The least size within `limits` whose falling `shortfall` is `allowed`; None if none is.

    The search also ends at a size that meets the goal by less than the share `tolerance`.
    """
    fails, meets = limits[0] - 1, limits[1] + 1
    size, slope, last = min(max(start, limits[0]), limits[1]), -1.0, None
    for step in count():
        value = shortfall(size)
        fails, meets = (fails, size) if value <= allowed else (size, meets)
        if allowed * (1 - tolerance) <= value <= allowed:
            return size
        if meets - fails <= 1 or (meets <= limits[1] and meets - fails <= tolerance * fails):
            break
        # Excess error is nearly a power of the size, so step along a line in logarithms.
        here = math.log(size), math.log(max(value, 1e-12))
        if last is not None and abs(here[0] - last[0]) > 4 * tolerance:
            slope = min(max((here[1] - last[1]) / (here[0] - last[0]), -8), -0.2)
        last, jump = here, (math.log(allowed * (1 - tolerance / 2)) - here[1]) / slope
        size = math.ceil(size * math.exp(min(max(jump, -3), 3)))
        bracketed = fails >= limits[0] and meets <= limits[1]
        if bracketed and (not fails < size <= meets or (step > 3 and step % 2)):
            size = round(math.sqrt(fails * meets))
        size = min(max(size, fails + 1), meets - 1)
    return meets if meets <= limits[1] else None
