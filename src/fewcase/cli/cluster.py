"""Running on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send the parallel work inside this block to the scheduler at this address, if any."""
    yield
