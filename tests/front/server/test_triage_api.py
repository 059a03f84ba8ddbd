"""Problems, slices, marks and alerts of a running server."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from groundspan_exporters.webhook import Alert, message_of
from support.dumps import INVENTED, agent_spans, otlp_trace, write_lines
from support.outputs import cli
from support.serving import JSON, eventually, serving
from support.week import lines, logged, stored_week

BEARER = {"Authorization": "Bearer sesame"}


@contextmanager
def serving_week(folder, *options):
    with serving(stored_week(folder), *options) as server:
        eventually(lambda: server.get("/api/runs")["total"] == 120)
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_week(tmp_path_factory.mktemp("week")) as server:
        yield server


def mark(server, run, kind, headers=JSON, **more):
    found = server.request(f"/api/runs/{run}", headers=BEARER)
    finding = json.loads(found.body)["result"]["findings"][-1]["id"]
    return server.request(
        "/api/marks", json.dumps({"run": run, "finding": finding, "kind": kind, **more}), headers
    )


def without_keys(problems):
    return [problem | {"example": problem["example"] | {"run_key": None}} for problem in problems]


@pytest.mark.parametrize(("query", "where"), [("", []), ("&model=small", ["--where", "model=small"])])
def test_the_server_ranks_problems_as_the_command_does(server, query, where):
    ranked = server.get(f"/api/problems?by=version{query}")["problems"]
    assert without_keys(ranked) == lines("problems", server.store, "--all", "--by", "version", *where)


@pytest.mark.parametrize(
    ("query", "runs"),
    [
        ("model=large&version=2", 13),
        ("label.user=user3&label.user=user4", 8),
        ("problem=tone.whatever", 8),
        ("q=user3", 4),
        ("q=pcl-17-x", 1),
        ("q=tone+(sorry)", 12),
        ("q=1*[", 0),
    ],
)
def test_runs_are_sliced_and_searched(server, query, runs):
    assert server.get(f"/api/runs?{query}")["total"] == server.get(f"/api/counts?{query}")["runs"] == runs


def test_counts_and_metrics_carry_tokens_versions_and_models(server):
    counts = server.get("/api/counts?by=model")
    assert (counts["input_tokens"], counts["keys"]) == (12_000, ["model", "user", "version"])
    assert [(row["value"], row["output_tokens"]) for row in counts["by_value"]] == [
        ("small", 800),
        ("large", 400),
    ]
    metrics, source = server.metrics(), 'agent="",version="2",model="large"'
    assert metrics[f'groundspan_runs_total{{{source},verdict="fail"}}'] == 4
    assert metrics[f'groundspan_tokens_total{{{source},direction="input"}}'] == 1_300


def test_marks_change_the_counts_and_outlast_the_server_and_its_index(tmp_path):
    with serving_week(tmp_path) as server:
        assert (
            json.loads(mark(server, "run-10", "false_alarm", why="due").body)["result"]["verdict"] == "pass"
        )
        cli("mark", "run-20", server.store, "--confirmed")
        eventually(lambda: server.get("/api/runs?mark=confirmed")["total"] == 1)
        effect = server.get("/api/problems/tone.sorry/effect?mark=false_alarm")
        assert (effect["runs"], effect["changed"], server.get("/api/counts")["fail"]) == (12, 10, 19)
        mark(server, "run-10", "false_alarm", whole_problem=True)
        assert server.get("/api/counts")["fail"] == 9
    for file in server.store.glob(".index/index.sqlite*"):
        file.unlink()
    with serving(server.store) as server:
        eventually(lambda: server.get("/api/runs")["total"] == 120)
        ranking = server.get("/api/problems")
        assert without_keys(ranking["problems"]) == lines("problems", server.store, "--all")
        assert ranking["precision"] == server.get("/api/marks")["precision"] != []
        assert server.get("/api/counts")["fail"] == 9
        mark(server, "run-10", None, whole_problem=True)
        assert server.get("/api/counts")["fail"] == 19


def test_a_write_needs_the_token_and_the_server_s_own_origin(tmp_path):
    with serving(stored_week(tmp_path), env={"GROUNDSPAN_TOKEN": "sesame"}) as server:
        eventually(lambda: server.request("/api/runs/run-10", headers=BEARER).status == 200)
        cookie = server.request("/?token=sesame").getheader("Set-Cookie").split(";")[0]
        refused = [
            (401, JSON),
            (401, JSON | {"Cookie": cookie, "Origin": server.url}),
            (403, JSON | BEARER | {"Origin": "http://127.0.0.1:1"}),
            (403, JSON | BEARER | {"Sec-Fetch-Site": "same-site"}),
            (415, BEARER | {"Content-Type": "text/plain"}),
        ]
        for status, headers in refused:
            assert mark(server, "run-10", "false_alarm", headers).status == status
        for status, why in ((400, 7), (400, "x" * 3_000), (413, "x" * 40_000)):
            assert mark(server, "run-10", "false_alarm", JSON | BEARER, why=why).status == status
        assert lines("marks", server.store) == []
        assert mark(server, "run-10", "false_alarm", JSON | BEARER | {"Origin": server.url}).status == 200


@contextmanager
def webhook():
    """Refuses its first post."""
    taken, statuses = [], iter([503])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"])), next(statuses, 200)
            taken.extend([json.loads(body)] * (status == 200))
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}/secret", taken
        listener.shutdown()


def test_a_new_problem_and_a_risen_rate_are_each_posted_once(tmp_path):
    def add_failures(numbers):
        logs = [logged(0) | {"id": f"late-{n}", "time": "2026-04-01T00:00:00Z"} for n in numbers]
        late = write_lines(tmp_path / "late.jsonl", logs)
        cli("score", late, "--check", tmp_path / "tone.py", "--store", tmp_path / "store")

    with webhook() as (url, taken):
        options = (
            "--webhook",
            url,
            "--public-url",
            "https://runs.example.com/",
            "--check",
            tmp_path / "tone.py",
        )
        with serving_week(tmp_path, *options) as server:
            server.send(otlp_trace(1, agent_spans(INVENTED)))
            eventually(lambda: taken)
            assert "503" in server.log.read_text() and "/secret" not in server.log.read_text()
            add_failures(range(60))
            eventually(
                lambda: len(taken) == 2 and json.loads((server.store / "alerts.json").read_text())["raised"]
            )
        with serving(server.store, *options) as server:
            add_failures(range(60, 70))
            server.send(otlp_trace(2, agent_spans(INVENTED)))
            (name, attributes), *children = agent_spans()
            rude = [
                (n, {key: text.replace("shipped.", "shipped. Maybe.") for key, text in a.items()})
                for n, a in children
            ]
            server.send(otlp_trace(3, [(name, attributes), *rude]))
            eventually(lambda: server.result(2) and server.result(3))
            mark(server, f"{3:032x}", "confirmed")
            eventually(lambda: len(taken) == 3)
    first, second, third = (message["text"] for message in taken)
    assert "Made-up" in first and "https://runs.example.com/#/?problem=invented_argument" in first
    assert INVENTED in taken[0]["blocks"][0]["text"]["text"]
    assert "The failure rate has risen" in second
    assert ["\n" in text for text in (first, second, third)] == [False] * 3 and "(maybe)" in third


def test_trace_text_can_make_no_mention_or_link():
    hostile = "<!channel> @here <https://evil.example|click> evil.example\x1b"
    message = message_of([Alert(hostile, hostile, "https://runs.example.com/#/?a=1&b=2")] * 12)
    assert not any(sign in message["text"] for sign in ("<", "@here", "evil.example", "\x1b"))
    holders = {block["text"]["type"] for block in message["blocks"] if "channel" in json.dumps(block)}
    assert holders == {"plain_text"} and message["text"].endswith("and 2 more")
