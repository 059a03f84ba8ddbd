"""A server through kills, a full disk, edits to its contract, and crashes of its scorer."""

import random
import resource
import signal
import sys
import threading
from http.client import HTTPException
from itertools import count

import pytest

import groundspan
from groundspan_core.store import Store
from support.dumps import INVENTED, SEEN, agent_spans, otlp_trace, write_lines
from support.otlp_backend import http_backend
from support.serving import JSON, eventually, one_request, serving

ONE_OR_TWO = pytest.mark.parametrize("workers", ["1", pytest.param("2", marks=pytest.mark.soak)])
STRICT = "contract: 1\nrules:\n  - {name: who asks, before: get_order, require: verify_user}\n"


def traces(numbers):
    return [each for n in numbers for each in otlp_trace(n, agent_spans(INVENTED if n % 3 == 0 else SEEN))]


def stored_results(store):
    return [result for result, _ in Store(store).results()]


def test_what_was_acknowledged_survives_a_kill_and_counts_once(tmp_path):
    store, requests = tmp_path / "store", traces(range(1, 10))
    expected = list(groundspan.score(write_lines(tmp_path / "dump.jsonl", requests)))
    random.Random(0).shuffle(requests)
    with serving(store, "--quiet-period", "600") as server:
        assert [server.send(requests[:15]), server.send(requests[15:])] == [200, 200]
    assert list(groundspan.score(store)) == expected

    with http_backend() as backend, serving(store, "--forward", backend.endpoint) as server:
        eventually(lambda: server.get("/api/counts")["runs"] == 9)
        assert [server.send(requests[:15]), server.send(requests[5:20])] == [200, 200]
        metrics = server.metrics()
        assert server.send(traces([10])) == 200
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(120) == 0
    assert stored_results(store)[:9] == expected
    assert len(stored_results(store)) == 10
    assert metrics['groundspan_runs_total{agent="clerk",verdict="fail"}'] == 3
    assert metrics['groundspan_findings_total{agent="clerk",check="invented_argument",severity="error"}'] == 3
    verdicts = [log for log in backend.logs if log.attributes[0].value.string_value == "verdict"]
    assert sorted(int(log.trace_id.hex(), 16) for log in verdicts) == list(range(1, 11))


@ONE_OR_TWO
def test_the_contract_follows_its_file(tmp_path, workers):
    contract = tmp_path / "contract.yaml"
    contract.write_text("contract: 1\n")
    with serving(tmp_path / "store", "--contract", contract, "--workers", workers) as server:

        def verdict(number):
            assert server.send(otlp_trace(number)) == 200
            return eventually(lambda: server.result(number))["verdict"]

        assert verdict(1) == "pass"
        contract.write_text(STRICT)
        assert verdict(2) == "fail"
        contract.write_text("contract: 1\nrulez: []\n")
        assert verdict(3) == "fail"
        assert server.metrics()["groundspan_contract_broken"] == 1
        assert "the last good one stays in force" in server.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="changes another process's limits")
def test_a_full_disk_is_retryable_and_damages_nothing(tmp_path):
    with serving(tmp_path / "store") as server:
        assert server.send(otlp_trace(1)) == 200
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1_000, limits[1]))
        response = server.request("/v1/traces", one_request(otlp_trace(2)), JSON)
        assert (response.status, response.getheader("Retry-After")) == (503, "2")
        assert len(list((server.store / "spans").iterdir())) == 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        assert server.send(otlp_trace(2)) == 200
        eventually(lambda: server.result(1) and server.result(2))


@ONE_OR_TWO
def test_a_run_that_ends_the_scoring_process_costs_only_itself(tmp_path, workers):
    (tmp_path / "sitecustomize.py").write_text(f"""
import os, sys
if "groundspan.server.worker" in sys.orig_argv:
    import groundspan_scorers
    score = groundspan_scorers.score_each
    def deadly(runs, *rest):
        return os._exit(9) if any(run.run_id == "{2:032x}" for run in runs) else score(runs, *rest)
    groundspan_scorers.score_each = deadly
""")
    with serving(tmp_path / "store", "--workers", workers, env={"PYTHONPATH": str(tmp_path)}) as server:
        assert server.send(traces([1, 2, 3])) == 200
        verdicts = [eventually(lambda n=n: server.result(n))["verdict"] for n in (1, 2, 3)]
        assert verdicts == ["pass", "unscored", "fail"]
        assert server.metrics()["groundspan_scorer_restarts_total"] == 2


def test_senders_wait_while_scoring_is_too_far_behind_and_old_traces_expire(tmp_path):
    gate = tmp_path / "gate"
    (tmp_path / "sitecustomize.py").write_text(f"""
import os, sys, time
if "groundspan.server.worker" in sys.orig_argv:
    import groundspan_scorers
    score = groundspan_scorers.score_each
    def held(*arguments):
        while not os.path.exists({str(gate)!r}):
            time.sleep(0.05)
        return score(*arguments)
    groundspan_scorers.score_each = held
""")
    options = ["--max-backlog", "0", "--keep-days", "0.000001"]
    with serving(tmp_path / "store", *options, env={"PYTHONPATH": str(tmp_path)}) as server:
        assert server.send(otlp_trace(1)) == 200
        eventually(lambda: server.send([]) == 503)
        assert server.metrics()["groundspan_scoring_lag_seconds"] > 0
        gate.touch()
        eventually(lambda: server.send([]) == 200)
        eventually(lambda: not list(server.store.glob("*/*.parquet")))
        assert server.metrics()['groundspan_runs_total{agent="clerk",verdict="pass"}'] == 1


@pytest.mark.soak
def test_twenty_kills_under_load_lose_no_acknowledged_span(tmp_path):
    store, chance, numbers, acknowledged = tmp_path / "store", random.Random(0), count(1, 5), []

    def load(server):
        while True:
            batch = range(first := next(numbers), first + 5)
            try:
                if server.send(traces(batch)) == 200:
                    acknowledged.extend(batch)
            except (OSError, HTTPException):
                return

    for _ in range(20):
        with serving(store) as server:
            senders = [threading.Thread(target=load, args=[server]) for _ in range(3)]
            for sender in senders:
                sender.start()
            threading.Event().wait(chance.uniform(0.1, 3))
        for sender in senders:
            sender.join()

    spans = {(int(span.trace_id, 16), int(span.span_id, 16)) for span in Store(store).records()}
    assert len(acknowledged) > 100
    assert spans >= {(number, span) for number in acknowledged for span in (1, 2, 3)}
    with serving(store) as server:
        eventually(lambda: server.get("/api/counts")["runs"] == len(spans) // 3, 600)
        assert sum(n for name, n in server.metrics().items() if "runs_total" in name) == len(spans) // 3
    assert stored_results(store) == list(groundspan.score(store))
