import pytest

from groundspan_adapters.responses import hides_results, messages_of


def test_one_reply_is_one_message_and_reasoning_is_left_out():
    (reply,) = messages_of(
        [
            {"type": "reasoning", "summary": []},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Wait."}]},
            {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"},
        ]
    )
    assert [part["type"] for part in reply["parts"]] == ["text", "tool_call"]


@pytest.mark.parametrize(
    ("item", "name", "arguments", "hidden"),
    [
        ({"type": "web_search_call", "action": {"query": "q"}}, "web_search", {"query": "q"}, True),
        (
            {"type": "file_search_call", "queries": ["q"], "results": []},
            "file_search",
            {"queries": ["q"]},
            False,
        ),
        ({"type": "mcp_call", "name": "look", "arguments": "{}", "error": "down"}, "look", "{}", False),
    ],
)
def test_a_hosted_call_holds_its_own_result(item, name, arguments, hidden):
    asked, answered = messages = messages_of([{**item, "id": "h1"}])
    assert asked["parts"][0] == {"type": "tool_call", "id": "h1", "name": name, "arguments": arguments}
    assert (answered["parts"][0]["id"], hides_results(messages)) == ("h1", hidden)
