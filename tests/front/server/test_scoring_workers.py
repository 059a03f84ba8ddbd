"""`serve --workers`: the results of one process, and its promises when any process is killed."""

import os
import random
import signal
import sys
import threading
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path

import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import groundspan
from groundspan_core.store import Store
from support.dumps import INVENTED, QUESTION, SEEN, agent_spans, otlp_trace
from support.otlp_backend import http_backend
from support.outputs import cli
from support.serving import eventually, serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")

TWO = ("--workers", "2")
NOTING = """
import os, pathlib, time

def check_place(case):
    folder = pathlib.Path(__file__).parent
    with open(folder / "scored", "a") as file:
        print(os.getpid(), case.trajectory.run_id, file=file)
    while (folder / "hold").exists():
        time.sleep(0.05)
    return []
"""


def children(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    with suppress(OSError):
        return [int(id_) for path in lists for id_ in path.read_text().split()]
    return []


def scoring(server):
    """The scoring process, and then its two workers."""

    def started():
        found = [each for scorer in children(server.process.pid) for each in (scorer, *children(scorer))]
        return len(found) == 3 and all(map(is_alive, found)) and found

    return eventually(started)


def is_alive(process):
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def noting(folder):
    """The options for a check that notes who scores which run, and waits while there is a file `hold`."""
    (folder / "scored").touch()
    (folder / "place.py").write_text(NOTING)
    return "--check", folder / "place.py"


def noted(folder):
    return [line.split() for line in (folder / "scored").read_text().splitlines()]


def traces(numbers):
    return [each for n in numbers for each in otlp_trace(n, agent_spans(INVENTED if n % 3 == 0 else SEEN))]


def spans_of(requests):
    return [request["resourceSpans"][0]["scopeSpans"][0]["spans"][0] for request in requests]


def turn(talk, number):
    """Only a conversation's first turn names the order, so a later one fails unless it is joined."""
    question = "And where is it now?" if number else QUESTION
    spans = [
        (
            name,
            {k: v.replace(QUESTION, question) for k, v in own.items()}
            | {"gen_ai.conversation.id": f"{talk}"},
        )
        for name, own in agent_spans()
    ]
    requests = otlp_trace(100 * talk + number, spans)
    for span in spans_of(requests):
        for key in ("startTimeUnixNano", "endTimeUnixNano"):
            span[key] = str(int(span[key]) + number * 10_000)
    return requests


def settled(server, runs):
    metrics = server.metrics()
    return server.get("/api/counts")["runs"] == runs and not metrics["groundspan_pending_traces"]


def agrees_with_a_batch(store, **options):
    stored = {result.run_id: result for result, _ in Store(store).results()}
    assert stored == {result.run_id: result for result in groundspan.score(store, **options)}
    return True


def forwarded(backend):
    verdicts = (log for log in backend.logs if log.attributes[0].value.string_value == "verdict")
    return sorted(int(log.trace_id.hex(), 16) for log in verdicts)


@pytest.mark.parametrize("value", ["0", "-1", "65", "two", "1.5"])
def test_a_bad_number_is_refused_before_a_store_is_made(tmp_path, value):
    outcome = cli("serve", "--store", tmp_path / "store", "--workers", value)
    assert (outcome.exit_code, "--workers" in outcome.output) == (2, True)
    assert not (tmp_path / "store").exists()


def test_runs_from_real_exporters_are_shared_out_and_sigterm_to_all_drains(tmp_path):
    (tmp_path / "hold").touch()
    contract = tmp_path / "contract.yaml"
    contract.write_text("rules: [{name: who asks, before: get_order, require: verify_user}]")
    options = [*TWO, *noting(tmp_path), "--contract", contract, "--quiet-period", "600"]
    with (
        http_backend() as backend,
        serving(tmp_path / "store", *options, "--forward", backend.endpoint) as server,
    ):
        processes = scoring(server)
        for exporter in (
            HttpExporter(f"{server.url}/v1/traces", timeout=60),
            GrpcExporter(server.grpc, insecure=True, timeout=60),
        ):
            provider = TracerProvider()
            provider.add_span_processor(BatchSpanProcessor(exporter))
            tracer = provider.get_tracer("test")
            for _ in range(6):
                (name, attributes), *calls = agent_spans()
                with tracer.start_as_current_span(name, attributes=attributes):
                    for name, attributes in calls:
                        tracer.start_span(name, attributes=attributes).end()
            provider.shutdown()
        for process in (server.process.pid, *processes):  # as a service manager does
            os.kill(process, signal.SIGTERM)
        eventually(lambda: {int(process) for process, _ in noted(tmp_path)} == set(processes[1:]))
        (tmp_path / "hold").unlink()
        assert server.process.wait(120) == 0
        assert len(server.log.read_text().splitlines()) == 2
    assert not any(map(is_alive, processes))
    assert len(noted(tmp_path)) == len(set(forwarded(backend))) == len(forwarded(backend)) == 12
    assert [result.verdict for result, _ in Store(tmp_path / "store").results()] == ["fail"] * 12
    assert agrees_with_a_batch(tmp_path / "store", contract=contract)


def test_turns_are_joined_whoever_reads_them_and_however_late(tmp_path):
    with serving(tmp_path / "store", *TWO) as server:
        assert server.send([each for talk in (1, 2, 3) for n in range(5) for each in turn(talk, n)]) == 200
        eventually(lambda: settled(server, 15))
        assert server.metrics()['groundspan_runs_total{agent="clerk",verdict="fail"}'] == 0

        assert server.send([*turn(4, 1), *turn(4, 2), *turn(5, 1), *turn(1, 5)]) == 200
        eventually(lambda: settled(server, 19))
        assert [server.result(number)["verdict"] for number in (401, 501, 105)] == ["fail", "fail", "pass"]
        assert server.send([*turn(4, 0), *turn(5, 0)]) == 200
        eventually(lambda: settled(server, 21) and server.get("/api/counts")["fail"] == 0)
    assert agrees_with_a_batch(tmp_path / "store")


def test_runs_that_share_a_trace_are_each_scored_once(tmp_path):
    def run(number):
        (name, attributes), *calls = agent_spans()
        requests = otlp_trace(1, [(name, attributes | {"groundspan.run.id": f"run-{number}"}), *calls])
        for span in spans_of(requests):
            parent = span["parentSpanId"]
            span["spanId"] = f"{number:x}{span['spanId'][1:]}"
            span["parentSpanId"] = f"{number:x}{parent[1:]}" if parent else "f" * 16
        return requests

    with serving(tmp_path / "store", *TWO, *noting(tmp_path)) as server:
        for number in range(2, 6):
            assert server.send([*run(number - 1), *run(number)]) == 200
            eventually(lambda number=number: settled(server, number))
    assert sorted(run_id for _, run_id in noted(tmp_path)) == [f"run-{n}" for n in range(1, 6)]
    assert agrees_with_a_batch(tmp_path / "store")


def test_a_worker_that_is_killed_at_its_work_costs_no_result_and_repeats_none(tmp_path):
    (tmp_path / "hold").touch()
    options = [*TWO, *noting(tmp_path)]
    with (
        http_backend() as backend,
        serving(tmp_path / "store", *options, "--forward", backend.endpoint) as server,
    ):
        first = scoring(server)
        assert server.send(traces(range(1, 10))) == 200
        os.kill(int(eventually(lambda: noted(tmp_path))[0][0]), signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, first)))
        (tmp_path / "hold").unlink()
        eventually(lambda: settled(server, 9) and len(forwarded(backend)) >= 9)
        assert server.metrics()["groundspan_scorer_restarts_total"] == 1
        assert "a worker process died" in server.log.read_text()
        second = scoring(server)
    eventually(lambda: not any(map(is_alive, second)))
    assert forwarded(backend) == list(range(1, 10))
    assert agrees_with_a_batch(tmp_path / "store")


@pytest.mark.soak
def test_a_model_stays_in_the_scoring_process(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("""
import groundspan_scorers.local_model.entailment as entailment

class Model:
    name = digest = "scripted"

entailment.load_model = lambda name: Model()
""")
    options = [*TWO, "--support", "model", "--no-cache"]
    with serving(tmp_path / "store", *options, env={"PYTHONPATH": str(tmp_path)}) as server:
        assert server.send(traces([1])) == 200
        eventually(lambda: server.result(1))
        [scorer] = children(server.process.pid)
        assert children(scorer) == []
        assert "--support model scores in one process" in server.log.read_text()
    [(_, origin)] = Store(tmp_path / "store").results()
    assert "scripted" in origin.scorer_version


@pytest.mark.soak
def test_no_worker_outlives_the_server_and_the_scoring_process_killed_together(tmp_path):
    (tmp_path / "hold").touch()
    with serving(tmp_path / "store", *TWO, *noting(tmp_path)) as server:
        processes = scoring(server)
        assert server.send(traces([1])) == 200
        eventually(lambda: noted(tmp_path))
        server.process.send_signal(signal.SIGSTOP)
        os.kill(processes[0], signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.soak
def test_kills_of_any_process_under_load_lose_nothing(tmp_path):
    store, chance, numbers, acknowledged, seen = tmp_path / "store", random.Random(0), count(1), [], set()

    def load(server):
        with suppress(OSError, HTTPException):
            while True:
                talk = next(numbers)
                for number in random.Random(talk).sample(range(3), 3):
                    if server.send([*turn(talk, number), *traces([100 * talk + 50 + number])]) == 200:
                        acknowledged.extend([100 * talk + number, 100 * talk + 50 + number])
                    threading.Event().wait(0.05)

    for _ in range(8):
        with serving(store, *TWO) as server:
            sender = threading.Thread(target=load, args=[server])
            sender.start()
            seen.update(processes := scoring(server))
            threading.Event().wait(chance.uniform(0.5, 4))
            os.kill(chance.choice(processes), signal.SIGKILL)
            eventually(lambda processes=processes: not any(map(is_alive, processes)))
            seen.update(scoring(server))
            threading.Event().wait(chance.uniform(0, 3))
        sender.join()

    eventually(lambda: not any(map(is_alive, seen)))
    stored = {int(span.trace_id, 16) for span in Store(store).records()}
    assert len(acknowledged) > 100
    assert stored >= set(acknowledged)
    with serving(store, *TWO) as server:
        eventually(lambda: settled(server, len(stored)), 600)
    assert agrees_with_a_batch(store)
