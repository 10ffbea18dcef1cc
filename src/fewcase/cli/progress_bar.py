"""Showing long work on stderr."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

from fewcase.core.progress import tracked_by

_PATIENCE = 1.0  # seconds before a bar appears


def progress_bars() -> AbstractContextManager[None]:
    return tracked_by(_track)


def _track(steps: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    remaining, start, done = iter(steps), monotonic(), 0
    for step in remaining:
        yield step
        done += 1
        if monotonic() - start > _PATIENCE and done < total:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    # A loop inside this one gets no bar of its own.
    bar = Progress(console=Console(stderr=True), transient=sys.stderr.isatty())
    with bar, tracked_by(None):
        task = bar.add_task(description, total=total, completed=done)
        for step in remaining:
            yield step
            bar.advance(task)
