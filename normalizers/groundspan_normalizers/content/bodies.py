"""Whole requests, replies and states, recorded as a function's input or output."""

from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.history import read_inputs, read_messages
from groundspan_normalizers.content.masks import is_placeholder
from groundspan_normalizers.content.messages import is_message, parse_messages
from groundspan_normalizers.content.parts import Messages, Part, Request, Response, Role, Text
from groundspan_normalizers.content.text_messages import from_body_repr, from_reprs, from_transcript
from groundspan_normalizers.content.tools import Toolset, read_toolset
from groundspan_normalizers.content.values import as_text, blocks_in, decoded, first_of, parse_fragment

OWN_LOOP_KEYS = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
"""Gemini's client runs tools itself, inside one request, and lists those turns in its reply."""

_MAX_WRAPPERS = 6
_HISTORY_KEYS = ("messages", "contents", "input", "prompt", "prompts", "inputs", "chat_history")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction", "system_prompt")
_REPLY_KEYS = ("choices", "generations", "candidates", "message", "output", "outputs", "messages", "response")
_QUESTION_KEYS = (
    *("messages", "input", "inputs", "question", "query", "task", "prompt", "user_prompt", "user_input"),
    *("user_msg", "message", "new_message", "query_str", "request", "kwargs", "args", "input_args"),
)
_ANSWER_KEYS = (
    *("final_answer", "final_output", "answer", "raw", "output", "outputs", "generation", "response"),
    *("result", "messages", "choices", "message", "_value"),
)
_OBJECT_REPR = lazy_pattern(r"\[?(?:<[\w.]+[ (]|[A-Z][\w.]*\((?:\w+=|\)))|\w+=['\"\[]")


def read_request(value: Any) -> tuple[Messages | None, Toolset | None]:
    """What a model was sent, its instructions first, and the tools that it was offered."""
    body = decoded(value)
    system = tools = None
    for _ in range(_MAX_WRAPPERS):
        body = from_body_repr(body)
        if isinstance(body, list) and body and isinstance(body[0], list) and not is_message(body[0]):
            body = body[0]  # LangChain sends a list of conversations.
        elif isinstance(body, dict) and not is_message(body):
            for holder in (body, *(body.get(key) for key in ("config", "kwargs", "toolConfig"))):
                if isinstance(holder, dict):
                    system = system or first_of(holder, *_SYSTEM_KEYS)
                    tools = tools or read_toolset(first_of(holder, "tools", "functions"))
            body = first_of(body, *_HISTORY_KEYS, "kwargs", "args")
        else:
            break
    if isinstance(body, str):
        body = from_transcript(body) or body
    elif isinstance(body, list) and all(isinstance(each, str) and _OBJECT_REPR.match(each) for each in body):
        body = from_reprs(body)
    if isinstance(body, list):
        listed = [each["content"] for each in body if _is_definition(each)]
        if listed:  # Langfuse's LangChain handler lists the tools as messages.
            tools, body = read_toolset(listed), [each for each in body if not _is_definition(each)]
        body = list(map(_with_blocks, body))
    messages = read_inputs(body)
    if messages is not None and system:
        orders = system.get("parts", system) if isinstance(system, dict) else system
        messages.added[:0] = parse_messages(orders, "instruction")
    return messages, tools


def read_reply(value: Any) -> Messages | None:
    """What a model answered. Of several choices, the first."""
    body = whole = from_body_repr(decoded(value))
    if isinstance(body, dict) and (turns := first_of(body, *OWN_LOOP_KEYS)):
        reply = read_reply({"candidates": body.get("candidates")}) if body.get("candidates") else None
        return Messages([*_this_turn(parse_messages(turns)), *(reply.added if reply else ())])
    for _ in range(_MAX_WRAPPERS):
        if isinstance(body, list) and body and isinstance(body[0], list):
            body = body[0]
        if not isinstance(body, dict) or is_message(body):
            break
        key = next((key for key in _REPLY_KEYS if body.get(key)), None)
        if key is None:
            return _reply_without_role(body, whole)
        body = body[key]
        while key in ("choices", "generations", "candidates") and isinstance(body, list) and body:
            body = body[0]
    return read_messages(body, "assistant")


def _reply_without_role(body: dict[str, Any], whole: Any) -> Messages | None:
    content = first_of(body, "content", "parts", "text", "completion", "combined_chunk_content")
    if is_message(content):
        return read_messages(content, "assistant")
    if isinstance(replies := body.get("replies"), list) and replies:  # Haystack's.
        return read_messages(from_reprs([as_text(replies[0])]) or replies[0], "assistant")
    calls = first_of(body, "tool_calls", "toolCalls")
    if content is None and calls is None and whole:  # Structured output, recorded bare.
        content = as_text(whole)
    if content is None and calls is None:
        return None
    return read_messages({"role": "assistant", "content": content, "tool_calls": calls}, "assistant")


def read_question(value: Any) -> Messages | None:
    """What an agent or a chain was asked, if its input shows that plainly."""
    parts = _found(decoded(value), _QUESTION_KEYS, "user")
    return Messages(parts) if parts else None


def read_parameters(value: Any) -> Messages | None:
    """An input of named values as the user's turn, unless an object's repr hides what it was."""
    fields = decoded(value)
    if not isinstance(fields, dict):
        return None
    texts = (each for each in fields.values() if isinstance(each, str))
    if not any(fields.values()) or any(_OBJECT_REPR.match(each) or is_placeholder(each) for each in texts):
        return None
    return Messages([Text("user", as_text(fields))])


def read_answer(value: Any) -> Messages | None:
    """What an agent or a chain answered, if its output shows that plainly. Of a whole state, this turn."""
    parts = _this_turn(_found(decoded(value), _ANSWER_KEYS, "assistant"))
    if not parts or isinstance(parts[-1], Request | Response):
        return None
    return Messages(parts)


def _this_turn(parts: list[Part]) -> list[Part]:
    asked = [at for at, part in enumerate(parts, 1) if isinstance(part, Text) and part.role != "assistant"]
    return parts[asked[-1] if asked else 0 :]


def _found(value: Any, keys: tuple[str, ...], role: Role, depth: int = 0) -> list[Part]:
    if isinstance(value, str):
        unreadable = _OBJECT_REPR.match(value) or is_placeholder(value) or parse_fragment(value) is not None
        return [] if unreadable or value in ("null", "None") else parse_messages(value, role)
    if is_message(value) or (isinstance(value, list) and value and all(map(is_message, value))):
        return parse_messages(value, role)
    if depth < _MAX_WRAPPERS and isinstance(value, list) and len(value) == 1:
        return _found(value[0], keys, role, depth + 1)
    if depth < _MAX_WRAPPERS and isinstance(value, dict):
        for key in keys:
            if value.get(key) and (parts := _found(value[key], keys, role, depth + 1)):
                return parts
    return []


def _with_blocks(message: Any) -> Any:
    """A backend that gathers messages from span events leaves their blocks as JSON text."""
    content = message.get("content") if isinstance(message, dict) else None
    return message if (blocks := blocks_in(content)) is content else {**message, "content": blocks}


def _is_definition(message: Any) -> bool:
    if not (isinstance(message, dict) and message.get("role") == "tool" and len(message) == 2):
        return False
    content = message.get("content")
    return isinstance(content, dict) and ("function" in content or "input_schema" in content)
