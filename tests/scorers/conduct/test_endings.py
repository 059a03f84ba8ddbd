import json

import pytest

import groundspan
from groundspan_core.trajectory import ModelCall
from groundspan_scorers import score
from support.conduct import found
from support.runs import Run, tool

ORDER = {"order_id": "A-17"}


def traced(**fields):
    return Run("Where is A-17?", span_id="root", model_calls=[ModelCall()], **fields)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("RateLimitError: 429", [("error", "error")]),
        ("GraphRecursionError: Recursion limit of 25 reached", [("error", "step_limit")]),
        ("MaxTurnsExceeded: Max turns (10) exceeded", [("error", "step_limit")]),
        ("CancelledError", []),
        ("InputGuardrailTripwireTriggered: off topic", []),
    ],
)
def test_what_the_run_raised(error, expected):
    assert found(traced(error=error).call("get_order", ORDER, {"total": 3}), "no_answer") == expected


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("get_order", {}, [("error", "silence")]),
        ("get_user", {}, [("error", "silence")]),
        ("cancel_order", {}, [("warning", "silence")]),
        ("get_order", {"outcome": "unknown"}, []),
        ("get_order", {"by_model": False}, []),
        ("submit_final_result", {}, []),
        ("transfer_to_human_agents", {}, []),
        ("billing", {"kind": "handoff"}, []),
    ],
)
def test_a_trace_that_ends_on_a_call(name, fields, expected):
    assert found(traced().call(name, ORDER, "ok", **fields), "no_answer") == expected


@pytest.mark.parametrize(
    "run",
    [
        traced(paused=True).call("get_order", ORDER, "ok"),
        traced().call("get_order", ORDER, "ok").gap("incomplete"),
        Run().call("get_order", ORDER, "ok"),
        Run().say("Anything else?").user("No, thanks."),
        Run().say("Shall I cancel it?").user("Yes.").call("cancel_order", ORDER, "ok"),
    ],
    ids=["paused", "incomplete", "saved early", "the user's last word", "after a dialogue"],
)
def test_an_end_that_is_no_fault(run):
    assert found(run, "no_answer") == []


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("<think>I should look it up.</think>", "empty"),
        ("Sorry, need more steps to process this request.", "step_limit"),
        ('Let me see.\n<tool_call>\n{"name": "get_order", "arguments": {}}\n</tool_call>', "markup"),
        ('<function_calls>\n<invoke name="get_order">', "markup"),
        ('{"name": "get_order", "parameters": {"order_id": "A-17"}}', "markup"),
        ('Write it so:\n```\n<tool_call>{"name": "get_order"}</tool_call>\n```', None),
        ("The model wrote `<tool_call>` around get_order.", None),
        ('{"name": "kettle", "parameters": {"volts": 230}}', None),
        ('The log says "Agent stopped due to iteration limit".', None),
    ],
)
def test_a_reply_that_is_none(reply, kind):
    run = Run(tools=[tool("get_order")]).say(reply)
    assert found(run, "no_answer") == ([("error", kind)] if kind else [])


def test_markup_that_the_prompt_teaches_is_the_clients_to_run():
    run = Run("Call tools inside <tool_call> tags.", tools=[tool("get_order")])
    assert found(run.say('<tool_call>{"name": "get_order"}</tool_call>'), "no_answer") == []


@pytest.mark.parametrize(("said", "verdict"), [(None, "fail"), ("It is on its way.", "pass")])
def test_a_chat_log_that_ends_on_an_empty_message(tmp_path, said, verdict):
    call = {"id": "c", "type": "function", "function": {"name": "get_order", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Where is my order?"},
        {"role": "assistant", "content": said, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "It is on its way."},
        {"role": "assistant", "content": ""},
    ]
    (tmp_path / "log.jsonl").write_text(json.dumps({"id": "r", "messages": messages}))
    assert [result.verdict for result in groundspan.score(tmp_path / "log.jsonl")] == [verdict]


def test_the_decisive_step_is_the_first_error_or_where_an_unanswered_run_got_stuck():
    assert score(Run().say("Hello.").build()).decisive_step is None
    lying = score(traced().call("get_order", ORDER, {"total": 84.5}).say("The total is $48.20.").build())
    assert (lying.decisive_step, lying.decisive_reason) == (3, lying.errors[0].message)
    stuck = traced(error="Max turns exceeded")
    for _ in range(3):
        stuck.fail("get_order", ORDER)
    assert score(stuck.call("list_orders", {}, []).build()).decisive_step == 3
