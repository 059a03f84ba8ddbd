"""Tool calls in a model's text: JSON, a Python repr, JSON between tags, or a step of ReAct."""

import re
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_normalizers.content.parts import Part, Request, Text
from groundspan_normalizers.content.values import label, parse_objects, parse_structure

_CALL_TYPES = frozenset({"tool_call", "tool_use", "function_call", "tool-call"})
_BARE_CALL_KEYS = frozenset({"name", "arguments", "args", "id", "call_id", "type"})
_CALL_CLASS = lazy_pattern(r"\[?\w{0,60}(?:ToolCall|ToolUseBlock|FunctionCall)\(")
_OPEN, _CLOSE = "<tool_call>", "</tool_call>"
_REACT_ACTION = lazy_pattern(r"^Action: *([\w. -]{1,100})\n+Action Input:", re.MULTILINE)
_REACT_OBSERVATION = lazy_pattern(r"^Observation:", re.MULTILINE)
_REACT_ANSWER = lazy_pattern(r"^(?:Final )?Answer:", re.MULTILINE)


def written_message(text: str) -> dict[str, Any] | None:
    """The assistant message that a text spells out, if it holds nothing else than one or its calls."""
    text = text.strip()
    if text.startswith(_OPEN) and text.endswith(_CLOSE):
        value = [parse_structure(each.rpartition(_CLOSE)[0]) for each in text.split(_OPEN)[1:]]
    else:
        value = _call_objects(text) if _CALL_CLASS.match(text) else parse_structure(text)
    if isinstance(value, dict) and value.get("role", "assistant") == "assistant":
        calls = value.get("tool_calls")
        if isinstance(calls, list) and calls and all(map(_is_call, calls)):
            return {**value, "role": "assistant"}
    calls = value if isinstance(value, list) else [value]
    if calls and all(map(_is_call, calls)):
        return {"role": "assistant", "tool_calls": calls}
    return None


def _call_objects(text: str) -> Any:
    """Parallel calls come as a list, or each on a line."""
    listed = text if text.startswith("[") else "[" + text.replace(")\n", "),\n") + "]"
    return parse_objects(listed)


def react_step(text: str) -> list[Part] | None:
    """A thought and then an action, as words and a call. A thought and then an answer, as that answer."""
    if action := _REACT_ACTION.search(text):
        arguments = parse_structure(text[action.end() :])
        if not isinstance(arguments, dict):
            return None
        return [
            Text("assistant", text[: action.start()].strip()),
            Request(action[1].strip(), None, arguments),
        ]
    if _REACT_OBSERVATION.search(text):  # The model wrote a result itself, which is to be judged.
        return None
    answer = text[found.end() :].strip() if (found := _REACT_ANSWER.search(text)) else None
    return [Text("assistant", answer)] if answer else None


def _is_call(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if isinstance(function := value.get("function"), dict):
        return "name" in function and "arguments" in function
    if label(value.get("type")) in _CALL_TYPES:
        return "name" in value or "toolName" in value
    return "name" in value and ("arguments" in value or "args" in value) and value.keys() <= _BARE_CALL_KEYS
