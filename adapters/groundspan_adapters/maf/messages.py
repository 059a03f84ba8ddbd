"""The framework's messages in the recorder's shapes."""

from collections.abc import Iterable, Sequence
from typing import Any

import agent_framework as af

from groundspan_adapters.recorder import Message, message, text_part, tool_call_part, tool_result_part
from groundspan_adapters.recorder.content import as_text

# Tools that the provider runs, with the field that holds each one's arguments or result.
_HOSTED_CALLS = {
    "mcp_server_tool_call": "arguments",
    "search_tool_call": "arguments",
    "code_interpreter_tool_call": "inputs",
}
_HOSTED_RESULTS = {
    "mcp_server_tool_result": "output",
    "search_tool_result": "result",
    "code_interpreter_tool_result": "outputs",
}


def recorded(messages: Iterable[af.Message]) -> list[Message]:
    """Messages that hold nothing a model reads, such as an approval, are left out."""
    converted = (
        message(str(one.role), *filter(None, map(_part, one.contents)), name=one.author_name)
        for one in messages
    )
    return [one for one in converted if one["parts"]]


def given(value: object) -> list[Message]:
    """What an agent or workflow was started with. A workflow takes any object."""
    items: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if all(isinstance(item, str | af.Content | af.Message) for item in items):
        return recorded(af.normalize_messages(items))
    if isinstance(value, af.AgentExecutorRequest):
        return recorded(value.messages)
    return [] if value is None else [message("user", text_part(as_text(value)))]


def hosted_tool_names(messages: Iterable[af.Message]) -> set[str]:
    return {_hosted_name(item) for one in messages for item in one.contents if item.type in _HOSTED_CALLS}


def _part(content: af.Content) -> dict[str, Any] | None:
    if content.type == "text":
        return text_part(content.text) if content.text else None
    if content.type == "function_call":
        return tool_call_part(content.call_id, content.name or "", content.arguments or {})
    if content.type == "function_result":
        return tool_result_part(content.call_id, content.result, is_error=content.exception is not None)
    if field := _HOSTED_CALLS.get(content.type):
        arguments = _readable(getattr(content, field)) or {}
        named = {field: arguments} if field == "inputs" else arguments
        return tool_call_part(content.call_id, _hosted_name(content), named)
    if field := _HOSTED_RESULTS.get(content.type):
        return tool_result_part(content.call_id, _readable(getattr(content, field)))
    if content.type in ("data", "uri", "hosted_file"):
        return {"type": "blob", "mime_type": content.media_type}
    return None


def _hosted_name(call: af.Content) -> str:
    return call.tool_name or call.type.removesuffix("_tool_call")


def _readable(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, af.Content) for item in value):
        return "\n".join(item.text for item in value if item.text)
    return value
