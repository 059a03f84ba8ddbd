"""LangChain's messages, tool definitions and states, in the recorder's shapes."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages

from groundspan_adapters.recorder import (
    Message,
    message,
    text_part,
    tool_call_part,
    tool_definition,
    tool_result_part,
)
from groundspan_adapters.recorder.content import Part, as_text

_ROLES = {"system": "system", "SystemMessageChunk": "system", "function": "tool"}
_TEXT_BLOCKS = frozenset({"text", "input_text", "output_text", "text-plain"})
_CALL_BLOCKS = frozenset({"tool_use", "tool_call", "tool_call_chunk", "function_call", "invalid_tool_call"})
_REASONING_BLOCKS = frozenset({"reasoning", "thinking", "redacted_thinking", "reasoning_content"})
_MEDIA_BLOCKS = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "file", "input_file", "media"}
)


def to_message(item: BaseMessage) -> Message:
    if isinstance(item, ToolMessage):
        result = tool_result_part(item.tool_call_id, result_of(item), is_error=item.status == "error")
        return message("tool", result)
    if isinstance(item, AIMessage):
        asked: list[Any] = [*item.tool_calls, *item.invalid_tool_calls]
        calls = [tool_call_part(call.get("id"), call.get("name") or "", call.get("args")) for call in asked]
        return message("assistant", *_parts(item.content), *calls, name=item.name)
    role = getattr(item, "role", None) or _ROLES.get(item.type, "user")
    return message(role, *_parts(item.content))


def to_reply(generation: Any) -> Message:
    reply = getattr(generation, "message", None)
    return to_message(reply) if reply else message("assistant", text_part(generation.text))


def as_spoken(reply: Message, real_tools: Container[str]) -> Message:
    """A reply in which each call that only fills in an output schema stands as the text that it is."""
    parts = [
        text_part(as_text(part["arguments"]))
        if part["type"] == "tool_call" and part["name"] not in real_tools
        else part
        for part in reply["parts"]
    ]
    return {**reply, "parts": parts}


def result_of(item: ToolMessage) -> Any:
    """A tool message's content: text where it is all text, and never the bytes of a picture."""
    if isinstance(item.content, str):
        return item.content
    parts = list(_parts(item.content))
    is_text = parts and all(part.get("type") == "text" for part in parts)
    return "\n".join(part["content"] for part in parts) if is_text else parts


def _parts(content: str | list[Any]) -> Iterator[Part]:
    for block in [content] if isinstance(content, str) else content:
        if not isinstance(block, dict):
            if block:
                yield text_part(as_text(block))
        elif (kind := block.get("type")) in _TEXT_BLOCKS:
            yield text_part(block.get("text") or "")
        elif kind in _REASONING_BLOCKS:
            yield {"type": "reasoning", "content": block.get(kind) or ""}
        elif kind in _MEDIA_BLOCKS or _is_encoded(block.get("source")):
            yield {"type": "blob", "modality": kind}
        elif kind not in _CALL_BLOCKS:
            yield block if kind else text_part(as_text(block))


def _is_encoded(source: object) -> bool:
    return isinstance(source, dict) and source.get("type") == "base64"


def tool_definitions(request: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """The tools in a request, in whichever provider's form. None when any of them can't be read."""
    offered = request.get("tools") or request.get("functions")
    if not isinstance(offered, list | tuple) or not all(isinstance(tool, dict) for tool in offered):
        return None
    definitions = []
    for tool in offered:
        for spec in tool.get("function_declarations") or [tool.get("function") or tool]:
            # A tool that the provider hosts has only a type.
            if not (name := spec.get("name") or spec.get("type")):
                return None
            schema = spec.get("parameters") or spec.get("input_schema")
            definitions.append(tool_definition(name, spec.get("description"), schema))
    return definitions


def messages_in(state: Any) -> list[Any]:
    """The messages of a state, an update or an input, which may be a mapping, an object or a bare list."""
    if isinstance(state, BaseMessage):
        return [state]
    if isinstance(state, list):
        return state if state and isinstance(state[-1], BaseMessage) else []
    held = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    return held if isinstance(held, list) else [held] if held else []


def inputs_in(given: Any) -> list[Message]:
    """What the user gave a graph, as messages."""
    try:
        if turns := convert_to_messages(messages_in(given)):
            fields = given if isinstance(given, Mapping) else {}
            others = {name: value for name, value in fields.items() if name != "messages"}
            context = [message("system", text_part(as_text(others)))] if others else []
            return [*context, *map(to_message, turns)]
    except (ValueError, TypeError, NotImplementedError):
        pass  # The field is called "messages", and holds something else.
    only_field = isinstance(given, Mapping) and len(given) == 1
    return [message("user", text_part(as_text(next(iter(given.values())) if only_field else given)))]


def structured_response(state: Any) -> Any:
    return state.get("structured_response") if isinstance(state, Mapping) else None


def answer_in(state: Any) -> str | None:
    """A finished graph's answer: its text, its structured response, or the reply that its messages end in."""
    if isinstance(state, str):
        return state
    if (response := structured_response(state)) is not None:
        return as_text(response)
    last = next(reversed(messages_in(state)), None)
    if not isinstance(last, AIMessage) or last.tool_calls:
        return None
    text: Any = last.text
    return str(text if isinstance(text, str) else text())  # A method before LangChain 1.
