"""Under `observe` and `serve`, the rules' verdict comes at once and the judge's follows."""

import subprocess
import sys
import threading
from queue import SimpleQueue

import pytest

import groundspan
from groundspan.pipeline.review_queue import DueReview, ReviewQueue
from groundspan_core.result import Result
from groundspan_core.store import Store
from support.dumps import SEEN, agent_spans, otlp_trace
from support.judging import finding, log_of, says
from support.model_server import model_server
from support.runs import Run
from support.serving import eventually, serving

CLOSED = says(finding(3, "We are open", evidence={2: "closed"}))
AGENT = """
import groundspan

@groundspan.tool
def door():
    return "Gates closed."

def answer(question):
    door()
    return "We are open."
"""


def held(reply):
    """A reply that is given once the event is set."""
    release = threading.Event()
    return release, lambda body: release.wait(120) and (reply(body) if callable(reply) else reply)


def agent(**options):
    namespace = {}
    exec(AGENT, namespace)
    return groundspan.observe(namespace["answer"], **options)


def verdicts(store):
    return [result.verdict for result, _ in Store(store).results()]


def test_observed_runs_get_the_rules_verdict_while_the_judge_is_busy(tmp_path):
    (release, reply), told = held(CLOSED), SimpleQueue()
    with model_server(reply) as server:
        judge = groundspan.judge_tier(server.client(), cache=False)
        observed = agent(support=judge, store=tmp_path, on_result=told.put)
        with groundspan.capture() as captured:
            for _ in range(2):
                observed("Are you open?")
                assert told.get(timeout=120).verdict == "pass"
            assert not groundspan.flush(timeout=0.01)
            release.set()
        assert [result.verdict for result in captured.results] == verdicts(tmp_path) == ["fail", "fail"]
        assert [told.get_nowait().errors[0].tier for _ in range(2)] == ["judge", "judge"]
        asked = len(server.bodies)
        assert len(list(groundspan.score(tmp_path, support=judge, store=tmp_path))) == 2
        assert len(server.bodies) == asked


def test_a_run_outside_the_sample_is_announced_once():
    told = []
    with model_server(CLOSED) as server, groundspan.capture() as captured:
        judge = groundspan.judge_tier(server.client(), cache=False, sample=0)
        agent(support=judge, store=False, on_result=told.append)("Are you open?")
    assert (len(told), told) == (1, captured.results)


def test_a_script_that_ends_waits_for_its_review(tmp_path):
    with model_server(CLOSED) as server:
        tier = f"groundspan.judge_tier('scripted', base_url={server.url!r}, cache=False)"
        script = f"{AGENT}\ngroundspan.observe(answer, support={tier}, store={str(tmp_path)!r})('Open?')"
        subprocess.run([sys.executable, "-c", script], check=True)
    assert verdicts(tmp_path) == ["fail"]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_server_shows_the_rules_verdict_and_then_the_judges(tmp_path, workers):
    def last_answer_is_a_breach(body):
        heading, words = log_of(body).rpartition(": agent says\n")[::2]
        return says(finding(int(heading.split()[-1]), words.splitlines()[0], "broken_rule", rule="silence"))

    (tmp_path / "contract.yaml").write_text("rules: [{name: silence, says: Say nothing.}]")
    release, reply = held(last_answer_is_a_breach)
    with model_server(reply) as model:
        flags = ["--support", "judge", "--support-model", "scripted", "--judge-url", model.url, "--no-cache"]
        flags += ["--workers", workers]
        with serving(tmp_path / "store", "--contract", tmp_path / "contract.yaml", *flags) as server:
            for number in (1, 2):
                assert server.send(otlp_trace(number, agent_spans(SEEN))) == 200
                assert eventually(lambda number=number: server.result(number))["verdict"] == "unscored"
            release.set()
            eventually(lambda: [server.result(number)["verdict"] for number in (1, 2)] == ["fail", "fail"])
            assert server.get("/api/counts")["runs"] == 2


class Crashing:
    key = "crashing"

    def revise(self, scored, contract):
        raise ValueError("a bug")


def test_a_run_that_finds_no_room_or_crashes_the_judge_does_not_pass():
    done, run = [], Run().say("Yes.").build()
    for capacity in (0, 1):
        queue = ReviewQueue(capacity)
        queue.submit(DueReview(Crashing(), None, run, Result(run_id="r", verdict="pass"), done.append))
        assert queue.wait(120)
    assert [result.verdict for result in done] == ["unscored", "unscored"]
    assert ["sample" in done[0].undecided[0], "ValueError" in done[1].undecided[0]] == [True, True]
