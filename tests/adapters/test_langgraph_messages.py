"""Message and tool forms of providers other than the scripted model's."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from groundspan_adapters.langgraph.messages import inputs_in, to_message, tool_definitions
from groundspan_adapters.recorder import message, text_part, tool_call_part, tool_definition

SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}}}
SEARCH = {"name": "search", "description": "Search."}


@pytest.mark.parametrize(
    "offered",
    [
        {"type": "function", "function": {**SEARCH, "parameters": SCHEMA}},
        {"type": "function", **SEARCH, "parameters": SCHEMA},
        {**SEARCH, "input_schema": SCHEMA},
        {"function_declarations": [{**SEARCH, "parameters": SCHEMA}]},
    ],
)
def test_each_providers_tool_form_gives_one_definition(offered):
    assert tool_definitions({"tools": [offered]}) == [tool_definition("search", "Search.", SCHEMA)]


@pytest.mark.parametrize("request_", [{}, {"tools": [object()]}, {"tools": [SEARCH, {"other": {}}]}])
def test_tools_that_cannot_be_read_are_unknown_rather_than_absent(request_):
    assert tool_definitions(request_) is None


def test_a_call_that_is_also_a_content_block_stands_once_and_thinking_is_not_speech():
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "c1", "name": "search", "input": {}},
    ]
    reply = AIMessage(blocks, tool_calls=[{"id": "c1", "name": "search", "args": {}}])
    thought = {"type": "reasoning", "content": "Hm."}
    assert to_message(reply) == message(
        "assistant", thought, text_part("Looking."), tool_call_part("c1", "search", {})
    )


def test_a_picture_is_noted_without_its_bytes():
    picture = HumanMessage([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])
    assert to_message(picture) == message("user", {"type": "blob", "modality": "image_url"})


def test_a_result_in_text_blocks_is_text():
    result = ToolMessage([{"type": "text", "text": "one"}, "two"], tool_call_id="c1")
    assert to_message(result)["parts"][0]["response"] == "one\ntwo"


def test_a_field_called_messages_may_hold_something_else():
    assert inputs_in({"messages": [3, 4]}) == [message("user", text_part("[3,4]"))]


def test_fields_beside_the_messages_are_input_too():
    given = {"messages": ["Where is it?"], "order_id": "ORD-48213"}
    assert inputs_in(given) == [
        message("system", text_part('{"order_id":"ORD-48213"}')),
        message("user", text_part("Where is it?")),
    ]
