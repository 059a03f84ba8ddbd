"""The built-in loop with an Anthropic model that thinks."""

from dataclasses import replace

import pytest

from groundspan.task import run_tasks
from support.model_server import KEY, Fail, Say, model_server
from support.tasks import FETCH, SUBMIT, write_config

THOUGHTS = (
    {"type": "thinking", "thinking": "Perhaps it owes $71.", "signature": "c2ln"},
    {"type": "redacted_thinking", "data": "c2VhbGVk"},
)


@pytest.fixture
def play(tmp_path):
    """Gives the kinds of block in the assistant's turns, for each request of a run that passed."""

    def run(*replies, max_steps=10):
        with model_server(*replies) as server:
            config = write_config(tmp_path, provider="anthropic", base_url=server.url, api_key=KEY)
            (task,) = run_tasks(config, max_steps=max_steps, store=False)
        assert (task.error, task.result.verdict) == (None, "pass")
        assert "$71" not in repr(task.trajectory)
        turns = ([t for t in body["messages"] if t["role"] == "assistant"] for body in server.bodies)
        return [[block["type"] for turn in each for block in turn["content"]] for each in turns]

    return run


@pytest.mark.parametrize("calls", [FETCH.calls, [*SUBMIT.calls, *FETCH.calls]])
def test_thinking_goes_back_with_the_results(play, calls):
    requests = play(Say(calls=calls, thinking=THOUGHTS), SUBMIT)
    assert requests[1] == [
        "thinking",
        "redacted_thinking",
        "tool_use",
    ]


def test_a_reply_cut_off_while_thinking_is_not_sent_back(play):
    assert play(FETCH, Say(thinking=THOUGHTS, stop="cut"), SUBMIT)[2] == ["tool_use"]


def test_thinking_that_the_last_turns_tools_invalidate_is_left_out(play):
    refusal = Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
    requests = play(replace(FETCH, thinking=THOUGHTS), refusal, SUBMIT, max_steps=2)
    assert requests[1:] == [["thinking", "redacted_thinking", "tool_use"], ["tool_use"]]
