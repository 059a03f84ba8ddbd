"""Phoenix's and Langfuse's own clients, against a server that answers as each one's API does."""

import json
import sys
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from groundspan_core.errors import GroundspanError
from groundspan_core.result import Finding, Result
from groundspan_exporters import forwarding
from groundspan_exporters.forwarding import Forwarder

RUN, STEP = "b" * 16, "c" * 16
RESULT = Result(
    run_id="r",
    trace_id="a" * 32,
    span_id=RUN,
    start_ns=1772323200 * 10**9,
    labels={"environment": "staging"},
    verdict="fail",
    scores={"overall_score": 0.0, "silence_score": None},
    findings=[Finding(check="invented_value", severity="error", message="$9 \ud83d", span_id=STEP)],
)


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    monkeypatch.setattr(forwarding, "_BACKOFF", (0.0,) * 3)
    for name, value in {
        "LANGFUSE_PUBLIC_KEY": "pk",
        "LANGFUSE_SECRET_KEY": "sk",
        "PHOENIX_API_KEY": "px",
    }.items():
        monkeypatch.setenv(name, value)


@contextmanager
def serving(answer):
    """`answer` takes the path, the credentials and the body, and gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = answer(self.path, self.headers["Authorization"], body)
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forward(backend, answer, *results):
    said = []
    with serving(answer) as url:
        forwarder = Forwarder(f"{backend}+{url}", on_fault=said.append)
        for result in results:
            forwarder.add(result)
        forwarder.close(60)
    return forwarder.sent, forwarder.lost, " ".join(said)


def phoenix_holding(spans, kept):
    def answer(path, credentials, body):
        assert (path.partition("?")[0], credentials) == ("/v1/span_annotations", "Bearer px")
        if "sync=true" not in path:
            return 200, {"data": []}
        if missing := {each["span_id"] for each in body["data"]} - spans:
            return 404, f"Spans with IDs {', '.join(missing)} do not exist."
        kept.update(
            {(each["name"], each["span_id"], each["identifier"]): each["result"] for each in body["data"]}
        )
        return 200, {"data": []}

    return answer


def test_phoenix_gets_annotations_that_a_second_scoring_replaces():
    kept = {}
    assert forward("phoenix", phoenix_holding({RUN, STEP}, kept), RESULT, RESULT) == (6, 0, "")
    assert [(name, span, result) for (name, span, _), result in kept.items()] == [
        ("groundspan.verdict", RUN, {"score": 0, "label": "fail", "explanation": "$9 \ufffd"}),
        ("groundspan.overall_score", RUN, {"score": 0}),
        ("groundspan.invented_value", STEP, {"label": "error", "explanation": "$9 \ufffd"}),
    ]


def test_a_span_that_phoenix_lacks_costs_no_other():
    kept, stranger = {}, replace(RESULT, span_id="d" * 16)
    sent, lost, said = forward("phoenix", phoenix_holding({RUN}, kept), RESULT, stranger)
    assert (sent, lost, {span for _, span, _ in kept}) == (3, 3, {RUN})
    assert "doesn't hold the spans" in said


def test_langfuse_gets_scores_on_the_trace_and_its_observations():
    kept = {}

    def answer(path, credentials, body):
        assert (path, credentials) == ("/api/public/scores", f"Basic {b64encode(b'pk:sk').decode()}")
        kept.update({(each["id"], each["timestamp"]): each for each in body})
        return 202, {"message": "Accepted"}

    assert forward("langfuse", answer, RESULT, RESULT) == (6, 0, "")
    assert {(each["traceId"], each["environment"]) for each in kept.values()} == {("a" * 32, "staging")}
    assert [
        tuple(map(each.get, ("name", "value", "dataType", "observationId"))) for each in kept.values()
    ] == [
        ("groundspan.verdict", "fail", "CATEGORICAL", None),
        ("groundspan.overall_score", 0, "NUMERIC", None),
        ("groundspan.invented_value", "error", "CATEGORICAL", STEP),
    ]


def test_scores_that_langfuse_rejects_are_counted():
    partly = {"accepted": 2, "rejected": 1, "errors": [{"message": "too long"}]}
    assert forward("langfuse", lambda *_: (207, partly), RESULT) == (
        2,
        1,
        "the backend for results: too long",
    )


@pytest.mark.parametrize("backend", ["phoenix", "langfuse"])
@pytest.mark.parametrize(("status", "attempts"), [(401, 1), (404, 1), (503, 3)])
def test_only_a_passing_fault_is_tried_again(backend, status, attempts):
    asked = []
    sent, lost, said = forward(backend, lambda *request: (asked.append(request) or status, {}), RESULT)
    assert (sent, lost, len(asked), said) == (0, 3, attempts, f"the backend for results: HTTP {status}")


@pytest.mark.parametrize("backend", ["phoenix", "langfuse"])
def test_a_run_with_no_trace_is_counted_as_lost(backend):
    chat_log = replace(RESULT, trace_id=None, span_id=None, findings=[])
    assert forward(backend, lambda *_: (500, {}), chat_log)[:2] == (0, 2)


def test_what_is_missing_is_named_at_the_start(monkeypatch):
    monkeypatch.delenv("LANGFUSE_SECRET_KEY")
    monkeypatch.setitem(sys.modules, "phoenix.client", None)
    for endpoint, told in (
        ("langfuse", "LANGFUSE_SECRET_KEY"),
        ("phoenix", r"\[phoenix\]"),
        ("phoenix+x", "look like"),
    ):
        with pytest.raises(GroundspanError, match=told):
            forwarding.check_endpoint(endpoint)
