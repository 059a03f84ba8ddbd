"""The Responses API's built-in tools, whose items have no role."""

import pytest

from groundspan_core.span import PlainRun
from groundspan_normalizers import normalize_plain
from groundspan_scorers import score

QUESTION = {"role": "user", "content": "What is the fee?"}
CODE = {"type": "code_interpreter_call", "id": "ci_1", "code": "print(fee())", "status": "completed"}
SEARCH = {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": "fee"}}
SHELL = {"type": "shell_call", "call_id": "call_1", "action": {"commands": ["cat fee"]}}


def run_of(*items, answer="The fee is $48.20."):
    messages = [QUESTION, *items, {"role": "assistant", "content": answer}]
    return normalize_plain(PlainRun("a", {"messages": messages}))


@pytest.mark.parametrize(
    ("items", "name"),
    [
        ([CODE | {"outputs": [{"type": "logs", "logs": "48.20"}]}], "code_interpreter"),
        ([{"type": "file_search_call", "queries": ["fee"], "results": [{"text": "$48.20"}]}], "file_search"),
        (
            [{"type": "mcp_call", "id": "m", "name": "get_fee", "arguments": "{}", "output": "48.2"}],
            "get_fee",
        ),
        ([SHELL, {"type": "shell_call_output", "call_id": "call_1", "output": "48.20"}], "shell"),
    ],
)
def test_a_recorded_result_is_evidence(items, name):
    run = run_of(*items)
    assert [call.name for call in run.tool_calls] == [name]
    assert [step.kind for step in run.steps] == ["user", "call", "result", "said"]
    assert score(run).verdict == "pass"
    assert score(run_of(*items, answer="The fee is $84.70.")).verdict == "fail"


@pytest.mark.parametrize("item", [CODE, SEARCH, {"type": "compaction", "encrypted_content": "gAAA"}])
def test_what_only_the_provider_read_leaves_a_value_undecided(item):
    run = run_of(item, answer="Your fee is $48.20.")
    assert run.prompt == QUESTION["content"]
    assert score(run).verdict == "unscored"


def test_a_failed_call_is_an_error():
    [call] = run_of({"type": "mcp_call", "id": "m", "name": "get_fee", "error": "no access"}).tool_calls
    assert call.error == "no access"
