"""The one error that users are meant to see."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message; `repr` keeps control characters harmless."""
    first = [repr(str(name)) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")
