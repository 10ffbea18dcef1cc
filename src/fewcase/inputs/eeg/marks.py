"""What is marked on a recording's time line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_BAD = re.compile(r"(comment/)?bad", re.IGNORECASE)
_BREAK = re.compile(r"(comment/)?(edge\b|boundary|new segment|dc correction)", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    name: str
    onset: float
    """Seconds from the first sample."""
    duration: float


def unusable(marks: Sequence[Mark]) -> list[tuple[float, float]]:
    """Spans marked bad, in order. A break in the recording is one of no length."""
    bad = [(m.onset, m.onset + m.duration) for m in marks if _BAD.match(m.name)]
    return sorted(bad + [(m.onset, m.onset) for m in marks if _BREAK.match(m.name)])
