"""A chat log: `{"id", "messages", "tools"}`, and the other ways in which a conversation is saved."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.content.messages import is_message
from groundspan_normalizers.formats.fields import as_list, as_object, structure
from groundspan_normalizers.formats.flat_spans import TRACE
from groundspan_normalizers.formats.format import Reject, Shape, plain_run

_USUAL_ROLES = frozenset({"system", "user", "assistant", "tool"})
_SPEAKERS = {"human": "user", "gpt": "assistant", "observation": "tool", "function_response": "tool"}
_REQUESTS = ("request", "body", "inputs", "input", "kwargs")
_REPLIES = ("response", "outputs", "output", "completion")
_NO_CONVERSATION = frozenset({*_REPLIES, "content", "parts", "choices"})


def is_turn(value: Any) -> bool:
    return is_message(_message(value))


def read_conversation(record: dict[str, Any], reject: Reject) -> Iterator[Record]:
    given, tools = structure(record["messages"]), structure(record.get("tools")) or None
    if not isinstance(given, list):
        reject('"messages" must be a list of messages')
        return
    messages = list(map(_message, given))
    if not messages or as_object(messages[-1]).get("role") != "assistant":
        messages += _reply(record)
    if bad := next((number for number, each in enumerate(messages, 1) if not _is_item(each)), None):
        reject(f'message {bad} is not an object with a "role"')
    elif not isinstance(tools, list | None):
        reject('"tools" must be a list of tool definitions')
    else:
        yield plain_run({**record, "messages": messages, **({"tools": tools} if tools else {})})


def _is_item(value: Any) -> bool:
    """The Responses API keeps adding kinds of item, such as `web_search_call`."""
    if is_message(value):
        return True
    return isinstance(value, dict) and ("_" in str(value.get("type", "")) or "tool_call_id" in value)


def _message(value: Any) -> Any:
    """A message out of the forms that only logs use."""
    if not isinstance(value, dict):
        return value
    if "role" in value:
        role = value["role"]
        if not isinstance(role, str) or role in _USUAL_ROLES:
            return value
        # As typed by hand, `Assistant.` would pass for an unknown speaker, and so for the user.
        return value | {"role": unicodedata.normalize("NFKC", role).strip(" \t.:").lower()}
    if isinstance(speaker := value.get("from"), str) and "value" in value:  # ShareGPT
        if speaker == "function_call":
            return {"role": "assistant", "function_call": as_object(value["value"])}
        return {"role": _SPEAKERS.get(speaker, speaker), "content": value["value"]}
    return value["message"] if is_message(value.get("message")) else value


def _reply(record: dict[str, Any]) -> list[Any]:
    """The messages of a response that was logged beside its request."""
    for given in (record, *map(record.get, _REPLIES)):
        if isinstance(given, dict):
            reply = as_object(given.get("body")) or given  # The Batch API wraps it.
            if choices := as_list(reply.get("choices")):
                return [message for message in [_message(choices[0])] if is_message(message)]
            if _are_turns(reply.get("output")):
                return list(reply["output"])
            if given is not record and is_message(reply):
                return [reply]
    return []


def _are_turns(value: Any) -> bool:
    return isinstance(value, list) and any(map(is_turn, value[:3])) and isinstance(value[0], dict)


def _under_messages(record: dict[str, Any]) -> dict[str, Any] | None:
    """The record with its conversation under "messages", if it has one."""
    if reply := _reply(record):
        rest = {key: value for key, value in record.items() if key not in _REQUESTS}
        for request in map(record.get, _REQUESTS):
            if isinstance(request, dict) and (found := _under_messages(request | {"output": reply})):
                return rest | found
        if isinstance(asked := record.get("input"), str):
            return rest | {"messages": [{"role": "user", "content": asked}]}
    candidates = {key: structure(value) for key, value in record.items() if key not in _NO_CONVERSATION}
    lists = {key: turns for key, turns in candidates.items() if _are_turns(turns)}
    if not lists:
        return None
    longest = max(lists, key=lambda key: len(lists[key]))
    return {key: value for key, value in record.items() if key != longest} | {"messages": lists[longest]}


SHAPE = Shape(claims=lambda record: "messages" in record and not TRACE.claims(record), read=read_conversation)
UNDER_OTHER_KEYS = Shape(
    claims=lambda record: not is_turn(record) and _under_messages(record),
    read=lambda record, reject: read_conversation(_under_messages(record) or {}, reject),
)
