"""A Dask cluster gives the local result, even if it loses a worker."""

import json
import os
import signal

import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from inputs.scans.scan_files import study, volumes, write
from joblib import parallel_config

from fewcase.cli import cluster as cluster_option
from fewcase.cli.main import app
from fewcase.core.errors import InputError
from fewcase.core.progress import tracked_by

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        Client(local) as found,
    ):
        yield found


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("scans"), *volumes(effect=0.05))


@pytest.fixture(scope="module")
def expected(table):
    return study(table, atlas="atlas.nii.gz").to_dict()


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_scheduler_option(client, table, expected):
    options = (
        "--label label --images file --atlas atlas.nii.gz --permutations 99 --json --scheduler"
    )
    before = tasks_run(client)
    done = CliRunner().invoke(
        app, ["study", str(table), *options.split(), client.scheduler.address]
    )
    assert json.loads(done.stdout) == expected
    assert tasks_run(client) > before


def test_a_worker_may_die_among_the_regions(client, table, expected):
    workers = list(client.run(os.getpid).values())

    def kill_one_midway(steps, activity, total):
        for number, step in enumerate(steps):
            if (activity, number) == ("Testing regions", 0):
                os.kill(workers.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
            yield step

    with parallel_config(backend="dask", client=client), tracked_by(kill_one_midway):
        assert study(table, atlas="atlas.nii.gz").to_dict() == expected
    assert len(workers) == 1


def test_a_scheduler_without_workers_or_a_bad_address_says_so(monkeypatch):
    monkeypatch.setattr(cluster_option, "_PATIENCE_SECONDS", 1)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="no workers"),
    ):
        cluster_option.on_cluster(empty.scheduler_address).__enter__()
    with pytest.raises(InputError, match="Cannot reach"):
        cluster_option.on_cluster("tcp://127.0.0.1:port").__enter__()
