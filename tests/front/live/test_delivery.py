import os
import pty
import subprocess
import sys
import threading

import pytest
from filelock import FileLock

import groundspan
from groundspan.live import worker
from groundspan_core.store import Store
from support.otlp_backend import grpc_backend, http_backend

PROGRAM = """
import groundspan

@groundspan.observe
def agent(question):
    return "Hello."

@groundspan.observe
def stream(question):
    yield "Hello"
    yield " again."
"""


def agent(question):
    groundspan.tool(lambda: "sunny", name="weather")()
    return "It is sunny."


@pytest.mark.parametrize(("protocol", "serve"), [("http/protobuf", http_backend), ("grpc", grpc_backend)])
def test_spans_go_on_with_the_standard_settings(protocol, serve, monkeypatch, observed_store):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=billing")
    monkeypatch.setenv("GROUNDSPAN_MODE", "export")
    with serve() as backend, groundspan.capture() as runs:
        monkeypatch.setenv("GROUNDSPAN_ENDPOINT", backend.endpoint)
        groundspan.observe(agent)("Weather?")
    root, call = backend.spans
    assert (root.name, call.name, call.parent_span_id) == (
        "invoke_agent agent",
        "execute_tool weather",
        root.span_id,
    )
    assert backend.headers["x-team"] == "billing"
    assert (runs.results, observed_store.exists()) == ([], False)


def test_the_usual_endpoint_variable_alone_gets_no_content(monkeypatch):
    with http_backend() as backend, groundspan.capture() as runs:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", backend.endpoint)
        groundspan.observe(agent)("Weather?")
    assert (len(runs.results), backend.spans) == (1, [])


@pytest.mark.parametrize(
    ("ending", "count"),
    [
        ("for _ in range(20): agent('Hi')", 20),
        ("agent('Hi'); raise RuntimeError", 1),
        ("open_stream = stream('Hi'); next(open_stream)", 1),
        ("import threading; threading.Timer(0.2, agent, ['Hi']).start()", 1),
        ("import multiprocessing as m; m.get_context('fork').Process(target=agent, args=['Hi']).start()", 1),
    ],
    ids=["normal", "uncaught exception", "mid-run", "after the main thread", "forked child"],
)
def test_nothing_is_lost_at_exit(ending, count, observed_store):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM + ending], capture_output=True, text=True, timeout=120
    )
    assert "groundspan:" not in done.stderr
    assert len(list(groundspan.score(observed_store))) == count


def test_a_terminal_gets_one_line_and_the_default_store_is_here(tmp_path, monkeypatch):
    monkeypatch.delenv("GROUNDSPAN_STORE")
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-c", PROGRAM + "agent('Hi')"], stderr=theirs, cwd=tmp_path, check=True)
    os.close(theirs)
    [line] = os.read(ours, 4096).decode().splitlines()
    os.close(ours)
    assert "pass" in line.lower()
    assert len(list(groundspan.score(tmp_path / ".groundspan"))) == 1


def test_a_full_queue_drops_and_counts_rather_than_blocks(monkeypatch):
    monkeypatch.setattr(worker, "_worker", small := worker.Worker(capacity=2))
    busy, go_on = threading.Event(), threading.Event()
    slow = groundspan.observe(agent, store=False, on_result=lambda _: (busy.set(), go_on.wait(60)))
    with groundspan.capture() as runs:
        slow("first")
        assert busy.wait(60)
        for _ in range(5):
            slow("more")
        go_on.set()
    assert (len(runs.results), small.scoring.lost) == (3, 3)


def test_importing_and_decorating_load_nothing_heavy():
    heavy = "{'pyarrow', 'grpc', 'crewai', 'langgraph', 'agent_framework', 'pydantic'}"
    program = PROGRAM + f"import sys; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def held_worker(monkeypatch):
    """A worker of its own, kept busy until the event is set."""
    monkeypatch.setattr(worker, "_worker", worker.Worker())
    busy, go_on = threading.Event(), threading.Event()
    groundspan.observe(agent, store=False, on_result=lambda _: (busy.set(), go_on.wait(60)))("first")
    assert busy.wait(60)
    return go_on


def test_the_queue_is_bounded_in_bytes_and_a_backlog_is_stored_unscored(monkeypatch, observed_store):
    monkeypatch.setattr(worker, "MAX_WAITING_BYTES", 10 << 20)
    go_on = held_worker(monkeypatch)
    for _ in range(12):
        groundspan.observe(agent)("x" * (1 << 20))
    go_on.set()
    assert [groundspan.flush(), groundspan.flush()] == [False, True]
    assert 0 < len(Store(observed_store).results()) < len(list(groundspan.score(observed_store))) == 9


def test_flush_says_when_the_store_could_not_be_written(monkeypatch, tmp_path):
    monkeypatch.setattr(worker, "_worker", worker.Worker())
    (tmp_path / "file").touch()
    groundspan.observe(agent, store=tmp_path / "file")("Weather?")
    assert groundspan.flush() is False


def test_an_endpoint_that_hangs_holds_up_no_scoring(monkeypatch):
    monkeypatch.setattr(worker, "_worker", worker.Worker())
    answers, scored = threading.Event(), threading.Semaphore(0)
    monkeypatch.setattr("groundspan_exporters.otlp.send_spans", lambda _, spans: spans and answers.wait(120))
    for _ in range(3):
        groundspan.observe(agent, endpoint="http://127.0.0.1:1", on_result=lambda _: scored.release())(
            "Weather?"
        )
        assert scored.acquire(timeout=60)
    assert groundspan.flush(0) is False
    answers.set()
    assert groundspan.flush()


def test_runs_that_come_one_at_a_time_are_merged_into_few_files(observed_store):
    for _ in range(40):
        groundspan.observe(agent)("Weather?")
        groundspan.flush()
    assert len(list(observed_store.rglob("*.parquet"))) <= 3 * 16
    assert len(Store(observed_store).results()) == len(list(groundspan.score(observed_store))) == 40


def test_nothing_is_merged_while_a_server_looks_after_the_store(observed_store):
    Store(observed_store, create=True)
    with FileLock(observed_store / ".index" / "scorer.lock"):
        for _ in range(17):
            groundspan.observe(agent)("Weather?")
            groundspan.flush()
    assert len(list(observed_store.glob("spans/*.parquet"))) == 17
