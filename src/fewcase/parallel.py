"""Running independent tasks so that the result is the same for any number of jobs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


@cache
def _controller() -> Any:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Threads inside BLAS change its rounding, and only slow small matrices down."""
    limit: AbstractContextManager[Any] = _controller().limit(limits=1)
    return limit


def in_parallel(
    function: Callable[[T], R], tasks: Iterable[T], jobs: int | None, *, threads: bool
) -> Iterator[R]:
    """Yield `function(task)` in order. `threads` is a hint that `parallel_config` overrides."""
    run = Parallel(jobs, prefer="threads" if threads else "processes", return_as="generator")
    with one_thread():
        yield from run(delayed(_on_one_thread)(function, task) for task in tasks)


def _on_one_thread(function: Callable[[T], R], task: T) -> R:
    with one_thread():
        return function(task)
