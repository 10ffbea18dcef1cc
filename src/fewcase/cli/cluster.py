"""Running on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from fewcase.core.errors import InputError, require

_PATIENCE_SECONDS = 10


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send the parallel work inside this block to the scheduler at this address, if any."""
    if scheduler is None:
        yield
        return
    require("dask")
    from distributed import Client
    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler!r}. Check that it is running, and give "
            "its address as it prints it: tcp://HOST:PORT."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {scheduler!r} has no workers. Start some with `dask worker`."
            ) from error
        with parallel_config(backend="dask"):
            yield
