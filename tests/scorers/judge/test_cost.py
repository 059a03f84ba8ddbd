"""Which runs are reviewed, in how many requests, and how often each is paid for."""

import re
import threading

import pytest

import groundspan
from groundspan_core.contract import Contract
from groundspan_core.result import Place, Result
from support.judging import finding, judged, log_of, says
from support.model_server import Fail, Say, model_server
from support.runs import Run


def scored(count, **fields):
    runs = [Run(f"Question {n}", run_id=f"run-{n}").say("Yes.").build() for n in range(count)]
    return [(run, Result(run_id=run.run_id, verdict="pass", **fields)) for run in runs]


def revise(pairs, *replies, **options):
    with model_server(*replies) as server:
        judge = groundspan.judge_tier(server.client(retries=0), **{"cache": False, **options})
        return judge.revise(pairs, Contract()), server.bodies


@pytest.mark.parametrize(("calls", "words"), [(30, 40), (1, 3000), (600, 1)])
def test_a_long_run_is_split_with_nothing_left_out(calls, words):
    run = Run("Read the whole archive.")
    for call in range(calls):
        run.call("read", {"page": call}, " ".join(f"wörd{call}x{n}." for n in range(words)))
    result, bodies = judged(run.say("That is all of it.").build(), says(), max_bytes=6000)
    logs = list(map(log_of, bodies))
    assert len(set(re.findall(r"wörd\d+x\d+\.", "".join(logs)))) == calls * words
    assert all("Read the whole archive." in log and "That is all of it." in log for log in logs)
    assert max(len(log.encode()) for log in logs) < 7000
    assert result.review.requests == len(bodies) > 1


def test_an_absence_is_looked_for_in_every_part_and_each_part_must_be_heard():
    run = (
        Run().call("read", {}, "filler " * 2000 + "TCK-4471 " + "filler " * 2000).say("See TCK-4471.").build()
    )
    lie = finding(3, "TCK-4471", "invented_value", unseen=["TCK-4471"])
    assert judged(run, says(lie), by_rules={}, max_bytes=6000)[0].verdict == "pass"
    assert judged(run, says(), Fail(500), says(), by_rules={}, max_bytes=6000)[0].verdict == "unscored"


def test_a_text_that_recurs_is_sent_once():
    page = "The same long page. " * 20
    _, (body,) = judged(Run().call("read", {}, page).call("read", {}, page).say("Yes.").build(), says())
    assert log_of(body).count(page.strip()) == 1
    assert "the same text as step 2" in log_of(body)


def test_when_unverified_passes_over_what_the_rules_settled():
    pairs = [scored(2)[0], scored(2, unverified=[Place(1, quote="Yes.")])[1]]
    results, (body,) = revise(pairs, says(), when="unverified")
    assert [result.review is not None for result in results] == [False, True]
    assert 'unverified statements\nstep 1: "Yes."' in log_of(body)


def test_a_sample_is_the_same_each_time_and_part_of_a_larger_one():
    small, again, large = (
        {result.run_id for result in revise(scored(100), says(), sample=share)[0] if result.review}
        for share in ("10%", 0.1, "30%")
    )
    assert small == again < large
    assert 4 <= len(small) <= 16


def test_requests_are_under_way_side_by_side():
    together = threading.Barrier(4, timeout=60)

    def reply(body):
        together.wait()
        return says()

    results, _ = revise(scored(4), reply)
    assert [(result.run_id, result.verdict) for result in results] == [(f"run-{n}", "pass") for n in range(4)]


def test_the_cache_gives_the_same_result_for_nothing(tmp_path):
    (pair,) = scored(1)
    with model_server(Say("Hm."), says(finding(1, "Yes.", evidence={0: "Question 0"}))) as server:
        judges = [groundspan.judge_tier(server.client(), cache=tmp_path) for _ in range(2)]
        first, second = (judge.revise([pair, pair], Contract()) for judge in judges)
    assert first == second
    assert (first[1].verdict, len(server.bodies)) == ("fail", 2)
    assert [(j.usage.requests, j.usage.cached, j.usage.input_tokens) for j in judges] == [
        (2, 0, 60),
        (0, 2, 0),
    ]


def test_a_failure_is_not_cached(tmp_path):
    with model_server(Say("Hm."), Say("Hm."), says()) as server:
        judge = groundspan.judge_tier(server.client(), cache=tmp_path)
        assert [judge.revise(scored(1), Contract())[0].verdict for _ in range(2)] == ["unscored", "pass"]


def test_runs_past_the_cap_are_unscored():
    results, bodies = revise(scored(5), says(), max_calls=2)
    assert (sorted(result.verdict for result in results), len(bodies)) == (["pass"] * 2 + ["unscored"] * 3, 2)


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (500, 5)])
def test_a_judge_that_keeps_failing_is_left_alone(status, calls):
    results, bodies = revise(scored(8), Fail(status), concurrency=1)
    assert ({result.verdict for result in results}, len(bodies)) == ({"unscored"}, calls)


def test_the_teams_notes_go_with_the_request():
    with model_server(says()) as server:
        judge = groundspan.judge_tier(server.client(), cache=False)
        judge.with_notes(lambda run, result: ["Our help site is known."]).revise(scored(1), Contract())
    assert '"Our help site is known."' in log_of(server.bodies[0])
