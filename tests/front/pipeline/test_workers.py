"""Several processes give what one does."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import groundspan
from groundspan.pipeline import Batch, batch, machine
from groundspan.pipeline.inputs import Inputs
from groundspan_core.errors import GroundspanError, MissingExtraError
from groundspan_core.jsontext import json_line
from groundspan_core.store import Store
from support.batches import COMMAND, CONTRACT, command, mixed_dump, traces
from support.dumps import chat_log, write_lines


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return mixed_dump(tmp_path_factory.mktemp("dump"))


def scored(paths, **options):
    errors = []
    lines = list(map(json_line, groundspan.score(paths, on_error=errors.append, **options)))
    return lines, list(map(str, errors))


def test_every_report_and_message_is_the_same(dump, tmp_path):
    (contract := tmp_path / "contract.json").write_text(
        json.dumps({"contract": 1, "tools": {"get_ordr": {}}})
    )

    def outputs(workers):
        files = [tmp_path / f"{workers}.{suffix}" for suffix in ("jsonl", "json", "csv", "md", "xml")]
        options = [word for file in files for word in ("-o", file)]
        ending = command("score", dump, "--contract", contract, "--workers", workers, *options)
        return *ending, *(file.read_bytes() for file in files)

    alone = outputs(1)
    assert outputs(3) == alone
    assert alone[3].count(b"\n") == 402
    assert all(words in alone[2] for words in ("large.jsonl:1112: ", "README.md", "get_ordr"))


def test_standard_input_is_shared_too(dump):
    piped = (dump / "large.jsonl").read_bytes()
    alone, shared = (command("normalize", "-", "--workers", workers, input=piped) for workers in (1, 2))
    assert shared == alone
    assert alone[1].count(b"\n") == 400


def test_the_workers_fill_a_store_that_scores_and_resumes_the_same(dump, tmp_path):
    expected, errors = scored(dump, contract=CONTRACT)
    store = tmp_path / "store"
    assert scored(dump, contract=CONTRACT, store=store, workers=2) == (expected, errors)
    files = set(store.glob("*/*"))
    assert sorted(json_line(result) for result, _ in Store(store).results()) == sorted(expected)
    assert scored(store, contract=CONTRACT, store=store, workers=2) == (expected, [])
    assert set(store.glob("*/*")) == files


def test_lone_messages_far_apart_in_a_file_are_still_one_conversation(tmp_path):
    messages = chat_log("a")["messages"]
    path = write_lines(
        tmp_path / "mixed.jsonl", [*traces([1]), *messages[:2], *traces(range(2, 200)), *messages[2:]]
    )
    lines, errors = scored(path, workers=2)
    assert (lines, errors) == scored(path)
    assert len(lines) == 200


def test_a_store_that_fails_is_reported_once(dump, tmp_path):
    (Store(tmp_path / "store", create=True).path / "spans").touch()
    lines, errors = scored(dump, store=tmp_path / "store", workers=2)
    assert (len(lines), sum("can't write to the store" in error for error in errors)) == (402, 1)


@pytest.mark.parametrize(("bytes_for_a_worker", "processes"), [(10**9, 0), (1000, 2)])
def test_only_a_large_input_gets_workers_by_default(dump, monkeypatch, bytes_for_a_worker, processes):
    monkeypatch.setattr(batch, "_BYTES_FOR_A_WORKER", bytes_for_a_worker)
    monkeypatch.setattr(batch, "usable_cores", lambda: 2)
    others = set(multiprocessing.active_children())
    runs = Batch(Inputs([dump], print), print, workers=None)
    results = runs.score(None)
    next(results)
    assert len(set(multiprocessing.active_children()) - others) == processes
    assert 0 < runs.share_done < 1
    results.close()
    assert set(multiprocessing.active_children()) <= others


def test_a_worker_that_dies_is_an_error_and_no_hang(dump):
    others = set(multiprocessing.active_children())
    results = groundspan.score(dump, workers=2, on_error=print)
    next(results)
    for worker in set(multiprocessing.active_children()) - others:
        worker.kill()
    with pytest.raises(GroundspanError, match="a worker process died"):
        list(results)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_command_leaves_no_worker_and_no_file(dump, tmp_path, ending):
    arguments = [*COMMAND, "score", dump / "large.jsonl", "--format", "jsonl", "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        arguments, env={**os.environ, "TMPDIR": str(scratch)}, start_new_session=True, **pipes
    ) as process:
        process.stdout.readline()  # The rest is more than a pipe holds, so it is still at work.
        assert list(scratch.iterdir())
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        _, messages = process.communicate(timeout=60)  # The workers hold the pipes too.
    assert b"Traceback" not in messages
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("150000 100000", 2), ("900000 10000", 8)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(machine, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("module", "paths", "options"),
    [("distributed", [], {"scheduler": "unused"}), ("fsspec.core", ["memory://dump"], {})],
)
def test_a_missing_extra_gives_the_install_line(monkeypatch, module, paths, options):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "groundspan.pipeline.parallel.cluster", raising=False)
    with pytest.raises(MissingExtraError, match=r"groundspan\[dask\]"):
        scored(paths, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_worker_that_dies_with_its_outcome_unread_is_no_hang(tmp_path):
    """A stopped parent reads nothing, so a worker with much to send is killed half way through it."""
    answer = " ".join(f"Parcel {n} is on its way." for n in range(40))
    messages = [{"role": "user", "content": "Where are they?"}, {"role": "assistant", "content": answer}]
    (logs := tmp_path / "logs.jsonl").write_text(
        "".join(json.dumps({"id": str(n), "messages": messages}) + "\n" for n in range(1500))
    )
    arguments = [*COMMAND, "score", logs, "--format", "jsonl", "--workers", "2"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            parent.send_signal(signal.SIGSTOP)
            workers = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
            while any(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "S" for pid in workers):
                time.sleep(0.05)
            for pid in workers:
                os.kill(int(pid), signal.SIGKILL)
            parent.send_signal(signal.SIGCONT)
            _, said = parent.communicate(timeout=60)
        finally:
            parent.kill()
    assert (parent.returncode, b"a worker process died" in said) == (2, True)
