import gc

import pytest

from groundspan_core.contract import Contract, load_contract
from groundspan_core.result import Finding
from groundspan_core.trajectory import ToolCall
from groundspan_scorers import engine, score
from groundspan_scorers.effects.tools import is_scratchpad
from support.runs import Run


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (Run().say("Hello."), "pass"),
        (Run().gap("no_tool_definitions").call("look", {}, "ok").say("Hello."), "pass"),
        (Run().gap("no_content"), "unscored"),
        (Run().gap("incomplete"), "unscored"),
        (Run().gap("cut_content").say("Hel", cut=True), "unscored"),
        (Run(tools=[]).gap("no_content").call("look", None), "fail"),
    ],
)
def test_the_verdict(run, verdict):
    assert score(run.build()).verdict == verdict


def test_hidden_content_comes_with_its_remedy():
    result = score(Run().gap("no_content", "content capture was off", "set CAPTURE=true").build())
    assert result.undecided == ["Content capture was off. Set CAPTURE=true."]


@pytest.mark.parametrize(
    ("entry", "left"),
    [
        ({"check": "unknown_tool"}, []),
        ({"tool": "look*"}, ["peek"]),
        ({"pattern": "^pe"}, ["lookup"]),
        ({"check": "hidden_failure", "tool": "peek"}, ["lookup", "peek"]),
        ({"argument": "x"}, ["lookup", "peek"]),
    ],
)
def test_an_ignore_entry_silences_what_matches_all_its_fields(entry, left):
    run = Run(tools=[]).call("lookup", {}, "ok").call("peek", {}, "ok")
    result = score(run.build(), load_contract({"ignore": [entry | {"reason": "known"}]}))
    assert [finding.tool for finding in result.findings] == left
    assert (result.ignored, result.verdict) == (2 - len(left), "fail" if left else "pass")


@pytest.mark.parametrize("sign", [{"code": 7}, '"code": 7'])
def test_fails_when_marks_a_result_as_a_failure(sign):
    trajectory = Run().call("send_mail", {}, {"code": 7}).say("I sent the mail.").build()
    assert score(trajectory, load_contract({"tools": {"send_mail": {"fails_when": sign}}})).verdict == "fail"
    assert score(trajectory).verdict == "pass"


def test_fails_when_false_clears_a_result_that_only_looks_like_one():
    trajectory = Run().fail("send_mail", {}, "Error report queued").say("I sent the mail.").build()
    assert score(trajectory, load_contract({"tools": {"send_mail": {"fails_when": False}}})).verdict == "pass"
    assert score(trajectory).verdict == "fail"


def test_a_plug_in_adds_findings_and_one_that_crashes_costs_only_the_pass(monkeypatch):
    def crashing(case):
        raise KeyError("x")

    def curt(case):
        yield Finding(check="curt", severity="warning", message=case.trajectory.final_answer)

    monkeypatch.setattr(engine, "load_plugins", lambda group: {"crashing": crashing, "curt": curt})
    result = score(Run().say("No.").build())
    assert ([finding.message for finding in result.findings], result.verdict) == (["No."], "unscored")
    assert "crashing crashed (KeyError" in result.undecided[0]


@pytest.mark.parametrize(
    ("name", "arguments", "result", "expected"),
    [
        ("think", {"text": "x"}, "", True),
        ("mcp__tools__sequentialThinking", {"text": "x"}, "", True),
        ("write_todos", {"todos": []}, "ok", True),
        ("update_plan", {"plan": [{"step": "x"}]}, "ok", True),
        ("ponder", {"thought": "x"}, "Noted.", True),
        ("ponder", {"thought": "why"}, {"order": "ORD-1"}, False),
        ("update_plan", {"plan": "gold"}, "ok", False),
        ("get_plan", {"id": "P-1"}, "ok", False),
        ("add_todo", {"list_id": "L-1234", "title": "x"}, {"id": "T-9"}, False),
        ("cancel", {"reason": "late"}, "ok", False),
    ],
)
def test_scratchpads_are_known_by_name_and_behaviour_unless_the_contract_says(
    name, arguments, result, expected
):
    call = ToolCall(name=name, arguments=arguments, result=result)
    assert is_scratchpad(Contract(), call) is expected
    contrary = load_contract({"tools": {name: {"scratchpad": not expected}}})
    assert is_scratchpad(contrary, call) is not expected


def test_scoring_leaves_nothing_for_the_garbage_collector():
    run = Run().call("get_order", {}, {"total": 84.5}).say("It came to $48.20.").build()
    score(run)
    gc.collect()
    assert score(run).verdict == "fail"
    assert gc.collect() == 0
