"""Messages to parts: the GenAI conventions, OpenAI's two APIs and Anthropic's."""

from collections.abc import Callable
from typing import Any

from groundspan_normalizers.content.parts import Document, Part, Request, Response, Role, Text
from groundspan_normalizers.content.values import MEDIA_TYPES, as_text, first_of, label, texts_of

_ROLES: dict[str, Role] = {
    "system": "instruction",
    "developer": "instruction",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
}
_TEXT_TYPES = frozenset({"text", "input_text", "output_text", "refusal", None})
_THOUGHT_TYPES = frozenset({"reasoning", "thinking", "redacted_thinking"})


def is_message(value: Any) -> bool:
    """Whether it has a role, or is one of the items without one that the Responses API lists."""
    if not isinstance(value, dict):
        return False
    kind = label(value.get("type"))
    return isinstance(value.get("role"), str) or kind in _BLOCKS or kind in _THOUGHT_TYPES


def parse_messages(messages: Any, default_role: Role = "user") -> list[Part]:
    """The parts of a list of messages, in order. Bare text or blocks count as `default_role`'s."""
    parts: list[Part] = []
    for message in messages if isinstance(messages, list) else [messages]:
        if not isinstance(message, dict) or "role" not in message:
            _add_blocks(parts, [message], default_role)
            continue
        if (part := _single_part(message)) is not None:
            parts.append(part)
            continue
        role = str(message["role"]).lower()
        content = message.get("parts") or message.get("content") or message.get("refusal")
        if role in ("tool", "function") and not _holds_blocks(content):
            parts.append(_tool_message(message))
            continue
        if content is not None:
            _add_blocks(parts, content if isinstance(content, list) else [content], _ROLES.get(role, "user"))
        calls = message.get("tool_calls") or message.get("function_call")
        if calls:
            parts += [
                _request(c) for c in (calls if isinstance(calls, list) else [calls]) if isinstance(c, dict)
            ]
    return parts


def _single_part(message: dict[str, Any]) -> Part | None:
    """A short cut for the commonest messages in spans: one call, or one result, in the conventions' form."""
    try:
        (block,) = message["parts"]
        kind, call_id = block["type"], block["id"]
        if type(call_id) is not str or not call_id:
            return None
        if kind == "tool_call" and type(name := block["name"]) is str:
            return Request(name, call_id, block["arguments"])
        if kind == "tool_call_response" and len(block) == 3:
            return Response(call_id, block["response"])
    except (KeyError, TypeError, ValueError):
        pass
    return None


def _add_blocks(parts: list[Part], blocks: list[Any], role: Role) -> None:
    """Neighbouring text blocks are one text."""
    texts: list[str] = []
    cut = False
    for block in blocks:
        if not isinstance(block, dict):
            texts.append(as_text(block))
            continue
        kind = label(block.get("type"))
        read = _BLOCKS.get(kind) or (_response if kind and kind.endswith("_tool_result") else None)
        if read and (part := read(block)):
            if texts:
                _add_text(parts, texts, role, False)
                texts = []
            parts.append(part)
        elif kind in _TEXT_TYPES:
            texts.append(as_text(first_of(block, "content", "text", "refusal", default=block)))
        elif kind in MEDIA_TYPES:
            cut = role != "assistant"
        elif kind not in _THOUGHT_TYPES and role != "assistant":
            texts.append(as_text(block))  # The model saw it, whatever it is.
    if texts or cut:
        _add_text(parts, texts, role, cut)


def _add_text(parts: list[Part], texts: list[str], role: Role, cut: bool) -> None:
    text = "\n".join(texts)
    if cut or (text and not text.isspace()):
        parts.append(Text(role, text, cut))


def _holds_blocks(content: Any) -> bool:
    first = content[0] if isinstance(content, list) and content else None
    return isinstance(first, dict) and _BLOCKS.get(label(first.get("type"))) is _response


def _tool_message(message: dict[str, Any]) -> Response:
    return Response(
        label(message.get("tool_call_id") or message.get("id")),
        first_of(message, "content", "parts", default=""),
        label(message.get("name")),
        message.get("status") == "error" or message.get("is_error") is True,
    )


def _request(block: dict[str, Any]) -> Request:
    call = block.get("function") or block.get("custom")
    if not isinstance(call, dict):
        call = block
    arguments = call["arguments"] if "arguments" in call else first_of(call, "input", "args")
    return Request(label(call.get("name")) or "", label(block.get("call_id") or block.get("id")), arguments)


def _response(block: dict[str, Any]) -> Response:
    return Response(
        label(block.get("tool_use_id") or block.get("call_id") or block.get("id")),
        block["response"] if "response" in block else first_of(block, "result", "content", "output"),
        label(block.get("name")),
        block.get("is_error") is True,
    )


def _document(block: dict[str, Any]) -> Document | None:
    """None for one that is not text, such as a PDF."""
    source = block.get("source")
    if not isinstance(source, dict):
        text = texts_of(block.get("content"))
    else:
        text = label(source.get("data")) if source.get("type") == "text" else texts_of(source.get("content"))
    return Document(text, label(source) or label(block.get("title"))) if text else None


_BLOCKS: dict[str | None, Callable[[dict[str, Any]], Part | None]] = {
    **dict.fromkeys(("tool_call", "tool_use", "function_call", "custom_tool_call"), _request),
    **dict.fromkeys(("server_tool_call", "server_tool_use", "mcp_tool_use"), _request),
    **dict.fromkeys(("tool_call_response", "tool_result", "server_tool_call_response"), _response),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), _response),
    **dict.fromkeys(("document", "search_result"), _document),
}
