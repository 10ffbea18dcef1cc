"""What `rng=` takes."""

from numbers import Integral

import numpy as np

from fewcase.core.errors import InputError

Seed = int | np.random.Generator | np.random.RandomState | None


def generator(rng: Seed) -> np.random.Generator:
    if isinstance(rng, np.random.RandomState):  # scikit-learn's kind cannot spawn streams
        rng = rng.randint(2**31)
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The seed must be a whole number, 0 or more, or a NumPy Generator; not {rng!r}."
        ) from error


def seed_of(rng: Seed) -> int:
    """A number that a report can state."""
    stream = generator(rng)
    return int(rng) if isinstance(rng, Integral) else int(stream.integers(2**31))


def stream_of(seed: int, part: str) -> np.random.Generator:
    """Each part of a study has its own stream, so that adding one changes no other."""
    return np.random.default_rng([seed, *part.encode()])
