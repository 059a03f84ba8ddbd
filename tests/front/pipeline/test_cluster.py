"""A real Dask scheduler, worker processes and an S3-compatible server, all on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import groundspan
from groundspan.pipeline import BatchError
from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.jsontext import json_line
from groundspan_core.store import Store
from support.batches import CONTRACT, command, mixed_dump

distributed = pytest.importorskip("distributed")
fsspec = pytest.importorskip("fsspec")
moto_server = pytest.importorskip("moto.server")


@pytest.fixture(scope="module")
def s3():
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("NO_PROXY", "127.0.0.1")
        system = fsspec.filesystem("s3")
        system.mkdir("bucket")
        yield system
        system.clear_instance_cache()
    server.stop()


@pytest.fixture(scope="module")
def dump(tmp_path_factory, s3):
    folder = mixed_dump(tmp_path_factory.mktemp("dump"), runs=150)
    s3.put(f"{folder}/", "bucket/dump", recursive=True)
    return folder


@pytest.fixture(scope="module")
def expected(dump):
    return scored(dump)[0]


@pytest.fixture(scope="module")
def cluster(s3, tmp_path_factory):
    """The scheduler's address, and two worker processes that nothing restarts."""
    folder = tmp_path_factory.mktemp("workers")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, protocol="tcp://", **options) as local, ExitStack() as stack:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        start += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        start += ["--no-nanny", "--nthreads", "1", "--local-directory", folder]
        workers = {}
        for name in "ab":
            process = subprocess.Popen([*start, "--name", name], cwd=folder, stderr=subprocess.DEVNULL)
            workers[name] = stack.enter_context(process)
            stack.callback(process.kill)
        deadline = time.monotonic() + 120
        while len(local.scheduler.workers) < len(workers):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield local, workers


@pytest.fixture(autouse=True)
def many_small_tasks(monkeypatch):
    """So that a small dump takes a shuffle of several levels."""
    monkeypatch.setattr("groundspan.pipeline.parallel.cluster._MOST_TASK_BYTES", 0)
    monkeypatch.setattr("groundspan.pipeline.parallel.cluster._LEAST_TASK_BYTES", 25_000)
    monkeypatch.setattr("groundspan.pipeline.parallel.cluster._FAN_OUT", 3)


def scored(paths, **options):
    errors = []
    lines = list(
        map(json_line, groundspan.score(paths, contract=CONTRACT, on_error=errors.append, **options))
    )
    return lines, list(map(str, errors))


def stored(store):
    return sorted(json_line(result) for result, _ in Store(store).results())


def test_a_url_is_an_input_and_a_store_without_a_cluster(expected, s3):
    lines, [error] = scored("s3://bucket/dump/", store="s3://bucket/plain")
    assert (lines, stored("s3://bucket/plain")) == (expected, sorted(expected))
    assert error.startswith("s3://bucket/dump/large.jsonl:362: ")
    assert scored("s3://bucket/plain") == (expected, [])


def test_mistaken_urls_are_named(dump):
    with pytest.raises(BatchError, match=r"s3://bucket/typo\.json: No such file"):
        list(groundspan.score("s3://bucket/typo.json"))
    with pytest.raises(BatchError, match="s4://bucket: Protocol not known"):
        list(groundspan.score("s4://bucket"))
    with pytest.raises(StoreError, match="holds other things"):
        groundspan.score(dump, store="s3://bucket/dump")
    with pytest.raises(StoreError, match="can't create the store s3://no-such-bucket"):
        groundspan.score(dump, store="s3://no-such-bucket/store")


def test_a_cluster_gives_and_stores_the_local_results(cluster, expected, s3):
    options = {"store": "s3://bucket/store", "scheduler": cluster[0].scheduler_address}
    lines, [error] = scored("s3://bucket/dump", **options)
    assert (lines, stored("s3://bucket/store")) == (expected, sorted(expected))
    assert error.startswith("s3://bucket/dump/large.jsonl:362: ")
    s3.invalidate_cache()
    files = s3.find("bucket/store")
    assert scored("s3://bucket/store", **options) == (expected, [])
    s3.invalidate_cache()
    assert s3.find("bucket/store") == files


def test_the_command_takes_standard_input_and_a_relative_store(cluster, dump, tmp_path):
    arguments = ["score", "-", "--format", "jsonl"]
    options = {"input": (dump / "large.jsonl").read_bytes(), "cwd": tmp_path}
    shared = command(*arguments, "--scheduler", cluster[0].scheduler_address, "--store", "kept", **options)
    assert shared == command(*arguments, **options)
    assert len(stored(tmp_path / "kept")) == 150


def test_a_worker_killed_midway_changes_no_result(cluster, expected):
    local, workers = cluster
    options = {"store": "s3://bucket/killed", "scheduler": local.scheduler_address, "on_error": print}
    results = groundspan.score("s3://bucket/dump", contract=CONTRACT, **options)
    first = next(results)
    fullest = max(local.scheduler.workers.values(), key=lambda worker: worker.nbytes)
    assert fullest.nbytes
    workers[fullest.name].kill()
    assert list(map(json_line, [first, *results])) == expected
    assert stored("s3://bucket/killed") == sorted(expected)


def test_a_worker_of_another_release_is_refused(cluster, dump, monkeypatch):
    monkeypatch.setattr("groundspan.pipeline.parallel.cluster.release", lambda: "99")
    with pytest.raises(GroundspanError, match="Install 99 on every worker"):
        scored(dump, scheduler=cluster[0].scheduler_address)


def test_a_scheduler_that_does_not_answer_is_named(dump, monkeypatch):
    monkeypatch.setattr("groundspan.pipeline.parallel.cluster._PATIENCE_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(GroundspanError, match=f"can't reach a Dask scheduler at {address}"):
            scored(dump, scheduler=address)
