"""One agent's exchange with its model, in the shapes of the GenAI conventions.

A model without function calling writes its calls as text (ReAct), and CrewAI appends each result to
that text. Both are recorded as ordinary calls and results, or a result would pass for the agent's words.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from crewai.agents.parser import AgentAction, OutputParserError, parse
from crewai.utilities.i18n import I18N
from pydantic import BaseModel

from groundspan_adapters.hooks import if_present
from groundspan_adapters.recorder import (
    Message,
    message,
    text_part,
    tool_call_part,
    tool_definition,
    tool_result_part,
)
from groundspan_adapters.recorder.content import Part, as_text
from groundspan_adapters.recorder.recording import new_id

_OBSERVATION = "Observation:"
_LISTED_TOOL = re.compile(r"^Tool Name: (.+)\nTool Arguments: ", re.MULTILINE)
# Every third result ends with a reminder of the tools and the format.
_REMINDER = "\n\n" + I18N().slice("tools").partition("{")[0]


def _plain_name(name: str) -> str:
    """As later versions spell a tool's name, so that one contract serves them all."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", words.lower()))


sanitize_tool_name = if_present("crewai.utilities.string_utils:sanitize_tool_name", _plain_name)
extract_tool_call_info = if_present("crewai.utilities.agent_utils:extract_tool_call_info", lambda _call: None)


class Conversation:
    """`tools` are the agent's own tool objects, and `task` is what it was asked to do."""

    def __init__(self, tools: Iterable[Any] = (), task: str = "") -> None:
        self._task = task.strip()
        self._tools = {sanitize_tool_name(tool.name): tool for tool in tools}
        self._opening: int | None = None
        self._text_calls: list[tuple[str, Part]] = []
        self._asked_id: str | None = None

    def inputs(self, sent: Any) -> list[Message]:
        turns = as_turns(sent)
        self._opening = self._opening or len(turns)
        messages: list[Message] = []
        text_calls = iter(self._text_calls)
        unanswered = None
        has_replied = False
        for index, turn in enumerate(turns):
            role, text = turn["role"], _text(turn.get("content"))
            has_replied |= role == "assistant"
            if role == "tool":
                messages.append(message(role, tool_result_part(turn.get("tool_call_id"), text)))
            elif unanswered and text.startswith(_OBSERVATION):
                messages += _observation(unanswered, text)
                unanswered = None
            elif role == "assistant" and (made := self._text_call_in(text, text_calls)):
                call, rest = made
                messages += [message(role, call), *(_observation(call, rest) if rest else ())]
                unanswered = None if rest else call
            elif role == "user" and index == self._opening - 1 and self._task and self._task in text:
                messages += _framed(self._task, text)
            else:
                # CrewAI's own prodding between two steps is no new turn of the user's.
                is_prodding = role == "user" and has_replied and index >= self._opening
                parts = [*([text_part(text)] if text else ()), *_native_calls(turn.get("tool_calls") or ())]
                messages.append(message("system" if is_prodding else role, *parts))
        return messages

    def offered(self, sent: Any, schemas: Any) -> list[dict[str, Any]]:
        """The tools of a request: its function schemas, or else those that its prompt lists."""
        if schemas:
            functions = [schema.get("function", schema) for schema in schemas if isinstance(schema, Mapping)]
        else:
            prompt = "\n".join(_text(turn.get("content")) for turn in as_turns(sent)[: self._opening])
            listed = map(sanitize_tool_name, _LISTED_TOOL.findall(prompt))
            functions = [{"name": name} for name in dict.fromkeys(listed)]
        return [self._definition(function) for function in functions if "name" in function]

    def reply(self, response: Any, *, is_parsed: bool) -> Message:
        """`is_parsed` says that CrewAI will look in the text for an action or a final answer."""
        if isinstance(response, list) and (calls := _native_calls(response)):
            return message("assistant", *calls)
        text = "" if response is None else as_text(response)
        try:
            step = parse(text) if is_parsed and isinstance(response, str) else None
        except OutputParserError:
            step = None
        if isinstance(step, AgentAction):
            self._asked_id = new_id(8)
            return message("assistant", _action_part(self._asked_id, step))
        return message("assistant", text_part(as_text(step.output) if step else text))

    def take_up(self, action: AgentAction) -> Part:
        """Note that a call written as text is about to run, so that its result is known in later inputs."""
        call = _action_part(self._asked_id or new_id(8), action)
        self._asked_id = None
        self._text_calls.append((action.text.strip(), call))
        return call

    def _text_call_in(self, text: str, upcoming: Iterator[tuple[str, Part]]) -> tuple[Part, str] | None:
        text = text.strip()
        if not any(text.startswith(written) for written, _ in self._text_calls):
            return None
        # In order, since the same call may have been written twice.
        found = (
            (call, text[len(written) :].lstrip()) for written, call in upcoming if text.startswith(written)
        )
        return next(found, None)

    def _definition(self, function: Mapping[str, Any]) -> dict[str, Any]:
        # The schema that CrewAI sends marks every argument as required, also those with a default.
        tool = self._tools.get(function["name"])
        own_schema = _schema(tool.args_schema) if tool and tool.args_schema else None
        description = function.get("description") or getattr(tool, "description", None)
        return tool_definition(function["name"], description, own_schema or function.get("parameters"))


def as_turns(sent: Any) -> list[Mapping[str, Any]]:
    return [{"role": "user", "content": sent}] if isinstance(sent, str) else list(sent or ())


def without_reminder(result: str | None) -> str | None:
    return result and result.partition(_REMINDER)[0]


def as_arguments(written: Any) -> Any:
    """The object that a call's arguments spell, else what the model wrote."""
    try:
        parsed = json.loads(written) if isinstance(written, str) else written
    except (ValueError, RecursionError):
        return written
    return parsed if isinstance(parsed, dict) else written


@lru_cache(maxsize=512)
def _schema(model: type[BaseModel]) -> dict[str, Any] | None:
    try:
        return model.model_json_schema()
    except Exception:
        return None


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if isinstance(block, Mapping) and "text" in block)
    return "" if content is None else as_text(content)


def _native_calls(calls: Iterable[Any]) -> list[Part]:
    return [tool_call_part(*found) for found in map(extract_tool_call_info, calls) if found]


def _action_part(call_id: str, action: AgentAction) -> Part:
    return tool_call_part(call_id, sanitize_tool_name(action.tool), as_arguments(action.tool_input))


def _framed(task: str, prompt: str) -> list[Message]:
    """Only the task is the user's. CrewAI wrote what stands around it."""
    pieces = zip(("system", "user", "system"), prompt.partition(task), strict=True)
    return [message(role, text_part(piece)) for role, piece in pieces if piece.strip()]


def _observation(call: Part, text: str) -> list[Message]:
    result, marker, reminder = text.removeprefix(_OBSERVATION).partition(_REMINDER)
    shown = message("tool", tool_result_part(call["id"], result.strip()))
    return [shown, message("system", text_part(marker + reminder))] if marker else [shown]
