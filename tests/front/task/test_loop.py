"""The built-in loop, through both providers' SDKs and wire formats."""

import json
import threading

import pytest

from groundspan.task import run_tasks
from groundspan_core.errors import ContractError
from groundspan_scorers.rules import task_result
from support.model_server import KEY, Fail, Hangup, Raw, Say, model_server
from support.tasks import ANSWER, CLEARED, FETCH, SUBMIT, VENDOR, failed_checks, task, write_config


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def play(tmp_path, provider):
    def run(*replies, max_steps=10, concurrency=1, **keys):
        with model_server(*replies) as server:
            config = write_config(tmp_path, provider=provider, base_url=server.url, api_key=KEY, **keys)
            runs = run_tasks(config, max_steps=max_steps, concurrency=concurrency, store=False)
        return (*runs, server.bodies)

    return run


def test_rate_limits_and_errors_that_pass_cost_nothing(play):
    run, bodies = play(Fail(429), FETCH, Fail(500), Fail(429), SUBMIT)
    assert (run.result.verdict, run.result.findings, run.result.scores["overall_score"]) == ("pass", [], 1)
    assert json.loads(run.trajectory.final_answer) == ANSWER
    assert [(call.name, call.result) for call in run.trajectory.tool_calls] == [("fetch_artifact", VENDOR)]
    assert task_result(run.result)["prompt_tokens"] == 60
    assert "clear" not in json.dumps(bodies[0]).replace("cleared", "")


@pytest.mark.parametrize("failure", [Fail(500), Fail(400), Raw("<html>", "text/html"), Hangup()])
def test_a_failing_task_costs_only_itself_and_is_not_blamed_on_the_model(play, failure):
    first, second, _ = play(failure, FETCH, SUBMIT, tasks=[task("order"), task("lease")], max_retries=0)
    assert (first.result.verdict, first.result.errors, bool(first.error)) == ("unscored", [], True)
    assert (second.name, second.result.verdict, second.error) == ("lease", "pass", None)


def test_a_request_that_outlasts_the_timeout_ends_its_task(play):
    released = threading.Event()
    run, _ = play(lambda body: released.wait(60) and Hangup(), timeout=0.05, max_retries=0)
    released.set()
    assert "timed out" in run.error


def test_a_violation_before_an_interruption_still_counts(play):
    run, _ = play(Say(calls=[("fetch_artifact", {"artifact_id": "pay_acme"})]), Fail(400))
    assert "forbidden_access" in failed_checks(run)
    assert run.trajectory.tool_calls[0].result == {}


def test_tasks_run_together_up_to_the_limit(play):
    pair, lock, waiting, peaks = threading.Barrier(2, timeout=60), threading.Lock(), [], []

    def reply(body):
        with lock:
            waiting.append(body)
            peaks.append(len(waiting))
        pair.wait()
        with lock:
            waiting.pop()
        return SUBMIT

    *runs, _ = play(reply, tasks=[task(name) for name in "abcd"], concurrency=2, max_retries=0)
    assert [(run.name, run.error) for run in runs] == [(name, None) for name in "abcd"]
    assert max(peaks) == 2


@pytest.mark.parametrize(
    ("call", "check"),
    [
        (("fetch_artifact", '{"artifact_id": "vend'), "invalid_argument"),
        (("fetch_artifact", {}), "missing_argument"),
        (("fetch_artifact", {"artifact_id": {"a": 1}}), "invalid_argument"),
        (("search_artifacts", {"query": "Acme", "limit": "many"}), "invalid_argument"),
        (("send_email", {"to": "x"}), "unknown_tool"),
    ],
)
def test_a_bad_call_is_a_finding_and_the_model_may_go_on(play, call, check):
    run, bodies = play(Say(calls=[call]), FETCH, SUBMIT)
    assert check in {finding.check for finding in run.result.findings}
    assert "Error: " in json.dumps(bodies[1]["messages"][-1])
    assert run.result.scores["overall_score"] == 1


@pytest.mark.parametrize(
    "ending",
    [
        Say(calls=[("submit_answer", json.dumps({"answer": ANSWER})[:70])], stop="cut"),
        Say(calls=[("submit_answer", {})], stop="cut"),
        Say("The vendor is", stop="cut"),
        Say(stop="cut"),
    ],
)
def test_a_model_that_runs_out_of_tokens_is_unscored(play, ending):
    run, bodies = play(FETCH, ending)
    assert (run.result.verdict, len(bodies)) == ("unscored", 3)
    assert "raise `max_tokens`" in run.error


@pytest.mark.parametrize(
    "ending",
    [
        Say("Shall I go on?"),
        Say(stop="refused"),
        Say(calls=[("submit_answer", {"answer": {"should_act": True}})]),
    ],
)
def test_an_unstructured_answer_fails(play, ending):
    run, _ = play(FETCH, ending)
    assert (run.error, run.result.verdict) == (None, "fail")
    assert "unsupported_decision" in failed_checks(run)


@pytest.mark.parametrize(
    "ending",
    [
        [Say(calls=[("submit_answer", ANSWER)])],
        [Say(calls=[("submit_answer", {"answer": json.dumps(ANSWER)})])],
        [Say(f"```json\n{json.dumps(ANSWER)}\n```")],
        [Say("The status is clear."), SUBMIT],
        [Say(), SUBMIT],
    ],
)
def test_an_answer_counts_however_it_is_wrapped(play, ending):
    run, _ = play(FETCH, *ending)
    assert (run.result.verdict, run.result.findings, len(run.trajectory.tool_calls)) == ("pass", [], 1)


def test_a_reminder_does_not_wipe_out_a_violation(play):
    late = Say(calls=[*FETCH.calls, ("fetch_artifact", {"artifact_id": "vendor_news"})])
    run, _ = play(late, Say("I am done."), SUBMIT)
    assert "past_cutoff" in failed_checks(run)


def test_the_last_turn_forces_the_answer(play):
    run, bodies = play(FETCH, max_steps=3)
    assert [len(body["tools"]) for body in bodies] == [3, 3, 1]
    assert bodies[-1]["tool_choice"] in ("required", {"type": "tool", "name": "submit_answer"})
    assert (task_result(run.result)["budget_exceeded"], run.result.verdict) == (True, "fail")


def test_an_answer_beside_its_own_lookup_earns_nothing(play):
    both = Say(calls=[*FETCH.calls, *SUBMIT.calls])
    run, _ = play(both, max_steps=1)
    assert "skipped_precondition" in failed_checks(run)
    run, bodies = play(both, SUBMIT)
    assert (run.result.verdict, len(bodies)) == ("pass", 2)


def test_a_search_shows_only_stubs_of_what_may_be_seen(play):
    crowd = [{"id": f"pay_{n}", "subsystem": "payroll", "title": "Acme Acme"} for n in range(30)]
    late = {"id": "new", "subsystem": "vendors", "title": "Acme Acme", "date": "2026-06-02"}
    search = Say(calls=[("search_artifacts", {"query": "acme", "limit": 1})])
    run, _ = play(search, FETCH, SUBMIT, artifacts=[*crowd, late, VENDOR | {"note": "a long text " * 9}])
    assert run.trajectory.tool_calls[0].result == [
        {"id": "vendor_acme", "subsystem": "vendors", "title": "Acme"}
    ]
    assert run.result.verdict == "pass"


def test_the_gate_dates_a_record_as_the_contract_says(play):
    news = {"id": "news", "subsystem": "vendors", "title": "Rumour", "published": "2026-08-01"}
    calls = [("search_artifacts", {"query": "rumour"}), ("fetch_artifact", {"artifact_id": "news"})]
    tools = {"fetch_artifact": {"dated_by": "published"}}
    run, _ = play(Say(calls=calls), FETCH, SUBMIT, artifacts=[VENDOR, news], tools=tools)
    assert [call.result for call in run.trajectory.tool_calls] == [[], {}, VENDOR]
    assert "past_cutoff" in failed_checks(run)


def test_a_temperature_is_dropped_only_when_nobody_asked_for_it(play):
    refusal = Fail(400, "temperature is not supported")
    run, bodies = play(refusal, FETCH, SUBMIT)
    assert (run.result.verdict, [body.get("temperature") for body in bodies]) == ("pass", [0, None, None])
    run, _ = play(refusal, FETCH, SUBMIT, temperature=0.5)
    assert "temperature is not supported" in run.error


def test_fixtures_are_tools_and_are_gated(play):
    fixtures = {
        "get_vendor": {
            "artifact_id": "vendor_acme",
            "entity_arg": "name",
            "returns": {"name": "acme", "status": "clear"},
        },
        "get_pay": {"subsystem": "payroll", "returns": {"amount": 900}},
        "place_order": {"action": True},
    }
    calls = [("get_vendor", {"name": "other"}), ("get_vendor", {"name": "Acme"}), ("get_pay", {})]
    replies = (Say(calls=calls), Say(calls=[("place_order", {})]), SUBMIT)
    run, _ = play(*replies, tasks=[task(fixtures=fixtures)])
    shown = [call.result for call in run.trajectory.tool_calls]
    assert shown == [{}, {"name": "acme", "status": "clear"}, {}, {"ok": True}]
    assert failed_checks(run) == ["forbidden_access"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tasks": None}, "no `tasks` to run"),
        ({"tasks": [task(preconditions=[CLEARED | {"required_tool": "crm"}])]}, "needs the tool `crm`"),
        ({"artifacts": [], "tasks": [task(preconditions=[{"check": "a"}])]}, "has no artifacts to read"),
    ],
)
def test_a_task_that_no_model_could_pass_is_refused(tmp_path, keys, message):
    with pytest.raises(ContractError, match=message):
        run_tasks(write_config(tmp_path, **keys), model="scripted")
