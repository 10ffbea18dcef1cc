"""Progress of long work. The library prints nothing: whoever wants a bar installs a tracker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


@contextmanager
def tracked_by(tracker: Tracker | None) -> Iterator[None]:
    """Pass the loops inside this block through `tracker(steps, description, total)`."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)


def track(steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Mark a loop that may take long."""
    tracker = _tracker.get()
    return steps if tracker is None else tracker(steps, description, total)
