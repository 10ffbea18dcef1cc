"""Running independent tasks so that the result is the same for any number of jobs."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


@cache
def _controller(with_scipy: bool) -> Any:
    """It knows the libraries that are loaded when it is made, and SciPy has a BLAS of its own."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Threads inside BLAS change its rounding, and only slow small matrices down."""
    limit: AbstractContextManager[Any] = _controller("scipy.linalg" in sys.modules).limit(limits=1)
    return limit


def workers(jobs: int | None) -> int:
    from joblib import effective_n_jobs  # not at the top, since predicting needs none of joblib

    return int(effective_n_jobs(jobs))


def in_parallel(
    function: Callable[[T], R], tasks: Iterable[T], jobs: int | None, *, threads: bool
) -> Iterator[R]:
    """Yield `function(task)` in order. `threads` is a hint that `parallel_config` overrides."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    prefer = "threads" if threads else "processes"
    streams = get_active_backend(prefer=prefer)[0].supports_return_generator
    run = Parallel(jobs, prefer=prefer, return_as="generator" if streams else "list")
    with one_thread():
        # Dask keeps a large argument on one worker and loses it with that worker. Inside the
        # function it stays with the scheduler, which can then send the task again.
        yield from run(delayed(partial(_on_one_thread, function, task))() for task in tasks)


def _on_one_thread(function: Callable[[T], R], task: T) -> R:
    from joblib import parallel_config

    # On a cluster, joblib would otherwise spread a task's own loops over the workers again.
    with one_thread(), parallel_config(backend="sequential"):
        return function(task)
