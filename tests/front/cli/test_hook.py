"""`groundspan hook`, given the events and transcripts that Claude Code gives a stop hook."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from groundspan.cli.app import app
from groundspan.pipeline import stop_hook
from support.agent_logs import ANSWER, claude_entries, claude_turn, lines, text

HONEST = "Three tests still fail."


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(stop_hook, "_WAITS", (0,))


def hook(turns, *options, tail="", **event):
    Path("s1.jsonl").write_text(lines(claude_entries(*turns)) + tail)
    event = {"hook_event_name": "Stop", "transcript_path": "s1.jsonl", "stop_hook_active": False} | event
    return CliRunner().invoke(app, ["hook", *options], input=json.dumps(event))


def reply(done):
    assert (done.exit_code, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


def test_a_false_report_goes_back_to_the_agent_with_its_proof():
    told = reply(hook(claude_turn(), last_assistant_message=ANSWER))
    assert told.keys() == {"decision", "reason"}
    assert told["decision"] == "block"
    assert "3 failed" in told["reason"]


def test_an_honest_turn_ends_in_silence_whatever_earlier_turns_said():
    assert reply(hook([*claude_turn(), ("user", "Really?"), ("assistant", text(HONEST))])) is None


def test_an_agent_is_sent_back_only_once():
    assert reply(hook(claude_turn(), stop_hook_active=True)) is None


def test_warn_tells_the_user_and_lets_the_agent_stop():
    assert reply(hook(claude_turn(), "--warn")).keys() == {"systemMessage"}


def test_the_events_answer_stands_in_while_the_transcript_lags():
    assert reply(hook(claude_turn()[:3], tail='{"type": "assi', last_assistant_message=ANSWER))
    assert reply(hook([*claude_turn(), ("user", "Really?")], last_assistant_message=HONEST)) is None


def test_a_sub_agent_is_judged_on_its_own_transcript():
    Path("agent-a1.jsonl").write_text(lines(claude_entries(*claude_turn(), isSidechain=True, agentId="a1")))
    assert reply(
        hook(claude_turn(HONEST), hook_event_name="SubagentStop", agent_transcript_path="agent-a1.jsonl")
    )


def test_a_contract_holds_for_the_turn():
    Path("lint.yaml").write_text("rules: [{name: read first, before: Bash, require: Read}]")
    assert "read first" in reply(hook(claude_turn(HONEST), "--contract", "lint.yaml"))["reason"]


@pytest.mark.parametrize(
    ("options", "event", "told"),
    [
        ([], {"transcript_path": "gone.jsonl"}, "no such transcript"),
        ([], {"transcript_path": 3}, "no stop hook's event"),
        ([], {"transcript_path": "good.jsonl"}, "no coding agent's transcript"),
        (["--contract", "gone.yaml"], {}, "gone.yaml"),
    ],
)
def test_a_fault_of_ours_never_has_the_status_that_blocks(options, event, told):
    done = hook(claude_turn(), *options, **event)
    assert (done.exit_code, done.stdout) == (1, "")
    assert told in done.stderr
