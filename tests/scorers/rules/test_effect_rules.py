import json
from typing import get_args

import pytest

import groundspan
from groundspan_core.contract import load_contract, validate_contract
from groundspan_core.contract.effects import Action
from groundspan_core.errors import ContractError
from groundspan_core.trajectory import ToolCall, ToolDefinition
from groundspan_scorers.effects import Act
from groundspan_scorers.rules import ContractFold
from groundspan_scorers.text.language import english
from support.conduct import found, shell
from support.contracts import breaches
from support.runs import Run

RULE = {"name": "test first", "before": "command:git push", "require": "effect:test", "fresh": "effect:write"}
TESTED = {"rules": [RULE]}
GREEN, RED = "3 passed in 0.1s", "1 failed, 2 passed in 0.1s"
EDIT, PUSH = "sed -i s/a/b/ app.py", "git push origin main"


@pytest.mark.parametrize(
    ("commands", "holds"),
    [
        ([EDIT, ("pytest", GREEN), "git commit -am x", PUSH], True),
        ([EDIT, "git status", "echo git push"], True),
        ([EDIT, PUSH], False),
        ([EDIT, "git -C app push"], False),
        ([("pytest", GREEN), EDIT, PUSH], False),
        ([("pytest", GREEN), ("pytest", RED, 1), PUSH], False),
        ([("pytest | tail -1", RED), PUSH], False),
        ([("pytest 2>&1 | tee run.log", GREEN), PUSH], True),
        ([("pytest", GREEN), (EDIT, "sed: can't read app.py", 2), PUSH], True),
        ([(f"{EDIT} && pytest", GREEN), PUSH], True),
        ([(f"pytest && {EDIT}", GREEN), PUSH], False),
        ([EDIT, f"pytest 2>&1 && git commit -am 'a; b' && {PUSH}"], True),
        ([EDIT, f"pytest; {PUSH}"], False),
        ([EDIT, f"pytest || true && {PUSH}"], False),
        ([("pytest", GREEN), f"{EDIT} && {PUSH}"], False),
        ([EDIT, (f"pytest && {PUSH}", f"{GREEN}\nerror: failed to push", 1), PUSH], True),
    ],
)
def test_a_push_needs_tests_that_passed_after_the_last_edit(commands, holds):
    run = Run()
    for command in commands:
        shell(run, *([command] if isinstance(command, str) else command))
    assert breaches(run, TESTED) == ([] if holds else ["skipped_precondition"])


def test_a_tool_has_the_effect_of_its_name_or_of_its_entry():
    def edited_by(name):
        return shell(shell(Run(), "pytest", GREEN).call(name, {"path": "a.py"}, "ok"), PUSH)

    assert breaches(edited_by("edit_file"), TESTED) == ["skipped_precondition"]
    assert breaches(edited_by("polish"), TESTED) == []
    declared = TESTED | {"tools": {"polish": {"effect": "write"}, "edit_file": {"effect": "look"}}}
    assert breaches(edited_by("polish"), declared) == ["skipped_precondition"]
    assert breaches(edited_by("edit_file"), declared) == []


def test_a_declared_effect_reaches_the_other_checks():
    run = Run().call("goodwill", {"order": 1}, {"id": "G-1"}).call("goodwill", {"order": 1}, {"id": "G-2"})
    assert found(run, "repeated_action") == []
    assert found(run, "repeated_action", {"tools": {"goodwill": {"effect": "refund"}}}) == [
        ("error", "refund")
    ]


@pytest.mark.parametrize(("hint", "expected"), [(True, "pass"), (None, "fail")])
def test_mcps_read_only_hint_overrides_the_name(tmp_path, hint, expected):
    messages = [{"role": "user", "content": "What would it cost?"}]
    for n in "12":
        call = {"id": n, "type": "function", "function": {"name": "book_quote", "arguments": '{"seats": 2}'}}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": n, "content": "free"},
        ]
    tools = [{"name": "book_quote", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": hint}}]
    (tmp_path / "log.jsonl").write_text(json.dumps({"messages": messages, "tools": tools}))
    assert [result.verdict for result in groundspan.score(tmp_path / "log.jsonl")] == [expected]


def test_a_tool_that_says_it_is_not_read_only_is_no_lookup():
    call, contract = ToolCall(name="check_in", arguments={}), load_contract({})
    assert Act(call, contract).only_looks
    assert not Act(call, contract, ToolDefinition(name="check_in", read_only=False)).only_looks


def test_a_command_that_the_trace_hides_leaves_the_rule_undecided():
    assert breaches(Run().call("bash", None, "ok"), TESTED) == "undecided"
    assert breaches(shell(Run().call("get_page", None, "ok"), "ls"), TESTED) == []


def test_a_limit_on_an_effect():
    never = {"limits": [{"name": "nothing final", "tools": "effect:destroy", "at_most": 0}]}
    assert breaches(shell(Run(), "git push --force"), never) == ["too_many_calls"]
    assert breaches(shell(Run(), PUSH), never) == []


def test_enforcement_stops_the_push_until_the_tests_have_passed():
    ran = []

    @groundspan.tool
    def bash(command):
        ran.append(command)
        return GREEN if command == "pytest" else ""

    @groundspan.observe(contract=TESTED, enforce=True)
    def agent():
        return [bash(command) for command in ("pytest", EDIT, PUSH, "pytest", PUSH)][2]

    assert "test first" in agent()
    assert ran == ["pytest", EDIT, "pytest", PUSH]
    fold = ContractFold(load_contract(TESTED))
    assert (fold.governs("bash"), fold.governs("web_search")) == (True, False)


def test_the_effects_are_those_of_the_language_file():
    assert set(get_args(Action)) == set(english().data["actions"]) - {"run"}
    with pytest.raises(ContractError, match="`effect:tests`, but the effects are"):
        load_contract({"rules": [RULE | {"require": "effect:tests"}]})


@pytest.mark.parametrize(
    ("name", "errors"), [("get_ordr", 1), ("Get_Order", 1), ("get_user", 0), ("get_*", 0)]
)
def test_a_misspelt_tool_is_an_error_in_validate(name, errors):
    rule = {"name": "look", "before": "answer", "require": name}
    found = validate_contract({"tools": {"get_order": {}}, "rules": [rule]}).errors
    assert len(found) == errors
    assert all("Did you mean `get_order`?" in error for error in found)
