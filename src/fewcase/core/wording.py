"""Names and counts, as messages and reports write them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message; `repr` keeps control characters harmless."""
    first = [repr(str(name)) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("(s|x|ch|sh)$", noun) else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def quoted(word: str) -> str:
    """As it would be typed after an option."""
    return word if re.fullmatch(r"[\w.,-]+", word) else repr(word)


def as_option(names: Sequence[str], most: int = 8) -> str:
    """The first few, as a list would be typed after an option."""
    return quoted(",".join(f'"{name}"' if "," in name else name for name in names[:most]))
