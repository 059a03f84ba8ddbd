"""Messages to parts: the GenAI conventions, and the APIs of OpenAI and Anthropic."""

from collections.abc import Callable
from typing import Any

from groundspan_normalizers.content import framework_messages, hosted
from groundspan_normalizers.content.parts import Document, Part, Request, Response, Role, Text, Unread
from groundspan_normalizers.content.roles import RESULTS, SILENT, SPEAKERS, role_of
from groundspan_normalizers.content.text_messages import account_of_step
from groundspan_normalizers.content.values import MEDIA_TYPES, as_text, decoded, first_of, label, texts_of
from groundspan_normalizers.content.written_calls import react_step, written_message

_PAIR_ROLES = tuple(SPEAKERS)
_USUAL_SPEAKERS = ("assistant", "user", "system")
_TEXT_TYPES = frozenset({"text", "input_text", "output_text", "refusal", None})
_ARGUMENT_KEYS = ("input", "args", "server_tool_call")
_RESULT_KEYS = ("result", "content", "output", "server_tool_call_response")
_THOUGHT_TYPES = frozenset({"reasoning", "thinking", "redacted_thinking"})
# The Vercel AI SDK and the Responses API ask a person's leave in these. The call's result tells the outcome.
_APPROVAL_TYPES = frozenset(
    f"{kind}_approval_{side}".replace("_", joint)
    for kind, joint in (("tool", "_"), ("tool", "-"), ("mcp", "_"))
    for side in ("request", "response")
)
_ROLELESS_KEYS = frozenset({"content", "additional_kwargs", "name", "tool_call_id", "id", "status"})
_STEP_OUTPUTS = ("tool-response", "tool_response")  # smolagents shows all of a step's output as one text.
_OTHER_CONTENT = ("text", "message", "value")
_OTHER_CALLS = (
    "toolInvocations",
    "function_calls",
    "functionCalls",
    "tool_uses",
    "tool_results",
    "toolResults",
)
_OTHER_KEYS = frozenset((*_OTHER_CONTENT, *_OTHER_CALLS))
_MOST_IN_A_BATCH = 256


def is_message(value: Any) -> bool:
    """Whether it has a role, or is one of the items without one that the Responses API lists."""
    if not isinstance(value, dict):
        return _is_pair(value)
    kind = label(value.get("type"))
    if isinstance(value.get("role"), str) or kind in _BLOCKS or kind in _THOUGHT_TYPES:
        return True
    return hosted.is_item(kind) or _is_pydantic_ai(value) or framework_messages.with_role(value) is not None


def _is_pair(value: Any) -> bool:
    """LangChain takes a role and a text for a message."""
    return isinstance(value, list) and len(value) == 2 and value[0] in _PAIR_ROLES


def _is_pydantic_ai(value: dict[str, Any]) -> bool:
    return value.get("kind") in ("request", "response") and isinstance(value.get("parts"), list)


def parse_messages(messages: Any, default_role: Role = "user") -> list[Part]:
    """The parts of a list of messages, in order. Bare text counts as `default_role`."""
    parts: list[Part] = []
    for message in messages if isinstance(messages, list) else [messages]:
        if not isinstance(message, dict) or message.get("role") is None:
            _add_without_role(parts, message, default_role)
        elif (text := _only_text(message)) is not None:
            _add_text(parts, [text], SPEAKERS[message["role"]], False)
        elif (part := _single_part(message)) is not None:
            parts.append(part)
        else:
            whole = framework_messages.with_extras(message) if "additional_kwargs" in message else message
            _add_message(parts, whole, default_role)
    return parts


def _add_without_role(parts: list[Part], value: Any, default_role: Role) -> None:
    if _is_pair(value):
        _add_message(parts, {"role": value[0], "content": value[1]})
    elif isinstance(value, dict) and _is_pydantic_ai(value):
        parts += parse_messages(framework_messages.from_pydantic_ai(value["parts"]))
    elif isinstance(value, dict) and (message := framework_messages.with_role(value)):
        parts += parse_messages(message)
    elif isinstance(value, dict) and isinstance(value.get("parts"), list):
        _add_blocks(parts, value["parts"], default_role)
    elif isinstance(value, dict) and "type" not in value and _lost_its_role(value, parts):
        _add_message(parts, {**value, "role": ""}, default_role)
    else:
        _add_blocks(parts, [value], default_role)


def _lost_its_role(value: dict[str, Any], parts: list[Part]) -> bool:
    if "tool_call_id" in value or value.get("tool_calls"):
        return True
    return bool(parts) and "content" in value and value.keys() - {"role"} <= _ROLELESS_KEYS


def _told_role(role: str, message: dict[str, Any], parts: list[Part]) -> str | None:
    """What its place and its fields tell of a message whose role is missing, or a name."""
    if message.get("tool_calls") or message.get("function_call"):
        return "assistant"
    if message.get("tool_call_id"):
        return "tool"
    asked, answered = [], 0
    for part in reversed(parts[-_MOST_IN_A_BATCH:]):
        if isinstance(part, Request):
            asked.append(part.name.lower())
        elif isinstance(part, Response) and not asked:
            answered += 1
        else:
            break
    return "tool" if len(asked) > answered and (not role or role in asked) else None


def _add_message(parts: list[Part], message: dict[str, Any], default_role: Role = "user") -> None:
    role = role_of(message)
    if not (role in SPEAKERS or role in RESULTS or role in SILENT or role in _STEP_OUTPUTS):
        if told := _told_role(role, message, parts):
            role, message = told, {**message, "name": message.get("name") or message["role"]}
        elif default_role == "user":  # In an output or in instructions, the place tells who speaks.
            parts.append(
                Unread(f"a message with the role {role!r:.40}" if role else "a message with no role")
            )
    content = message.get("parts") or message.get("content") or message.get("refusal")
    if not _OTHER_KEYS.isdisjoint(message):
        content = content or first_of(message, *_OTHER_CONTENT)
        parts += [Unread(f"calls under the key {key!r}") for key in _OTHER_CALLS if message.get(key)]
    blocks = content if isinstance(content, list) else [] if content is None else [content]
    if role == "tool" and (asked := _calls_under_tool_role(message)):
        _add_message(parts, asked)
    elif role in RESULTS or (role in _STEP_OUTPUTS and message.get("tool_call_id")):
        if not (blocks and all(map(_is_approval, blocks))):
            parts += _responses(blocks) or [_tool_message(message)]
    elif role in _STEP_OUTPUTS:
        parts.append(Document(texts_of(blocks) or as_text(content)))
    elif role not in SILENT:
        start = len(parts)
        _add_blocks(parts, blocks, SPEAKERS.get(role, default_role))
        if calls := message.get("tool_calls") or message.get("function_call") or message.get("toolCalls"):
            calls = decoded(calls)
            # LangChain lists a provider's call blocks again, and some instrumentors write them as text too.
            parts[start:] = [part for part in parts[start:] if _stands_beside_calls(part)]
            parts += [
                _request(c) for c in (calls if isinstance(calls, list) else [calls]) if isinstance(c, dict)
            ]


def _is_approval(block: Any) -> bool:
    return isinstance(block, dict) and label(block.get("type")) in _APPROVAL_TYPES


def _calls_under_tool_role(message: dict[str, Any]) -> dict[str, Any] | None:
    """Koog gives the model's calls the role of their results, and writes them as text."""
    content = message.get("content")
    is_calls = isinstance(content, str) and content.startswith('[{"function"') and len(message) == 2
    return written_message(message["content"]) if is_calls else None


def _only_text(message: dict[str, Any]) -> str | None:
    """A short cut for a speaker's message that holds one text and nothing else."""
    if message["role"] not in _USUAL_SPEAKERS or len(message) - ("finish_reason" in message) != 2:
        return None
    text, blocks = message.get("content"), message.get("parts")
    if type(blocks) is list and len(blocks) == 1 and type(block := blocks[0]) is dict:
        text = block.get("content") if len(block) == 2 and block.get("type") == "text" else None
    return text if type(text) is str and text else None


def _single_part(message: dict[str, Any]) -> Part | None:
    """A short cut for the commonest messages in spans: one call, or one result, in the conventions' form."""
    if "parts" not in message:
        return None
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


def _stands_beside_calls(part: Part) -> bool:
    return part.text not in ("null", "None") if isinstance(part, Text) else not isinstance(part, Request)


def _add_blocks(parts: list[Part], blocks: list[Any], role: Role) -> None:
    """Neighbouring text blocks are one text."""
    texts: list[str] = []
    native: set[str | None] = set()  # A provider's own calls, which an instrumentor may list again.
    cut = False
    for block in blocks:
        if not isinstance(block, dict):
            texts.append(as_text(block))
            continue
        block, kind = _typed(block)
        if kind in _APPROVAL_TYPES:
            continue
        read = _BLOCKS.get(kind) or (_response if kind and kind.endswith("_tool_result") else None)
        if kind == "tool_use":
            native.add(label(block.get("id")))
        elif native and kind == "tool_call" and label(block.get("id")) in native:
            continue
        part = read(block) if read else None
        if part or hosted.is_item(kind):
            if texts:
                _add_text(parts, texts, role, False)
                texts = []
            parts += [part] if part else hosted.parts_of_item(block)
        elif kind in _TEXT_TYPES:
            texts.append(
                as_text(first_of(block, "content", "text", "refusal", default=None if kind else block))
            )
        elif kind in MEDIA_TYPES:
            cut = role != "assistant"
        elif kind and _may_be_a_call(kind, block):
            parts.append(Unread(f"a part of the type {kind!r:.40}"))
        elif kind not in _THOUGHT_TYPES and role != "assistant":
            texts.append(as_text(block))  # The model saw it, whatever it is.
    if texts or cut:
        _add_text(parts, texts, role, cut)


def _may_be_a_call(kind: str, block: dict[str, Any]) -> bool:
    if kind.endswith(("_reference", "_tools", "_delta", "_chunk")):
        return False
    has_arguments = "name" in block and not block.keys().isdisjoint(("arguments", *_ARGUMENT_KEYS))
    return has_arguments or any(word in kind.lower() for word in ("tool", "function", "call"))


def _add_text(parts: list[Part], texts: list[str], role: Role, cut: bool) -> None:
    text = "\n".join(texts)
    if role == "user" and parts and (step := account_of_step(parts[-1], text)):
        parts[-1:] = step
    elif role == "assistant" and text.startswith("Thought:") and (step := react_step(text)):
        parts += step
    elif (
        role == "assistant"
        and text.rstrip()[-1:] in ("}", "]", ")", ">")
        and (spelt := written_message(text))
    ):
        _add_message(parts, spelt)
    elif cut or (text and not text.isspace()):
        parts.append(Text(role, text, cut))


def _typed(block: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
    if "toolCallId" in block and not _is_approval(block):
        block = framework_messages.from_vercel(block)
    elif "type" not in block:
        block = framework_messages.typed_block(block)
    elif (
        block["type"] == "function"
        and isinstance(call := block.get("function"), dict)
        and "arguments" in call
    ):
        return block, "tool_call"
    return block, label(block.get("type"))


def _responses(blocks: list[Any]) -> list[Part]:
    """The results among a tool message's blocks. Any text beside them repeats them."""
    typed = (_typed(block) for block in blocks if isinstance(block, dict))
    return [_response(block) for block, kind in typed if _BLOCKS.get(kind) is _response]


def _tool_message(message: dict[str, Any]) -> Response:
    return Response(
        label(message.get("tool_call_id") or message.get("toolCallId") or message.get("id")),
        first_of(
            message,
            "content",
            "parts",
            "output",
            "result",
            *_OTHER_CONTENT,
            default=message.get("content", ""),
        ),
        label(message.get("name") or message.get("toolName")),
        message.get("status") == "error" or first_of(message, "is_error", "isError") is True,
    )


def _request(block: dict[str, Any]) -> Request:
    if "toolCallId" in block:
        block = framework_messages.from_vercel(block)
    elif isinstance(block.get("tool_call"), dict):  # OpenInference's wrapper.
        block = block["tool_call"]
    call = block.get("function") or block.get("custom")
    if not isinstance(call, dict):
        call = block
    arguments = call["arguments"] if "arguments" in call else first_of(call, *_ARGUMENT_KEYS)
    if isinstance(arguments, str) and ("custom" in block or block.get("type") == "custom_tool_call"):
        arguments = {"input": arguments}  # A custom tool takes free text.
    name = (label(call.get("name") or block.get("function")) or "").strip(
        "'"
    )  # CrewAI's events may hold a name's repr.
    return Request(name, label(block.get("call_id") or block.get("id")), arguments)


def _response(block: dict[str, Any]) -> Response:
    return Response(
        label(block.get("tool_use_id") or block.get("call_id") or block.get("id")),
        block["response"] if "response" in block else first_of(block, *_RESULT_KEYS),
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
    **dict.fromkeys(("tool_call", "toolCall", "tool_use", "function_call", "custom_tool_call"), _request),
    **dict.fromkeys(("server_tool_call", "server_tool_use", "mcp_tool_use"), _request),
    **dict.fromkeys(("tool_call_response", "tool_result", "server_tool_call_response"), _response),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), _response),
    **dict.fromkeys(("document", "search_result"), _document),
}
