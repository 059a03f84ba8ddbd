"""Plain functions as agents and tools, for code that uses no framework."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from groundspan_adapters import threads
from groundspan_adapters.recorder import (
    Message,
    OpenSpan,
    Recording,
    ToolSpan,
    current_span,
    message,
    spanning,
    text_part,
    tool_definition,
)
from groundspan_adapters.recorder.content import as_json, as_text
from groundspan_core.gate import Block, Replace

F = TypeVar("F", bound=Callable[..., Any])

_RECEIVERS = ("self", "cls")
_ROLES = ("system", "developer", "user", "assistant")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Parameters:
    """Names the arguments of a function's calls, also of calls that don't fit its signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self._all = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            self._all = []
        self._receiver = self._all[0].name if self._all and self._all[0].name in _RECEIVERS else None
        self._positional = [p.name for p in self._all if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self._rest = next((p.name for p in self._all if p.kind is p.VAR_POSITIONAL), "args")

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._positional, args, strict=False))
        if len(args) > len(self._positional):
            named[self._rest] = args[len(self._positional) :]
        return {name: value for name, value in {**named, **kwargs}.items() if name != self._receiver}

    def schema(self) -> dict[str, Any]:
        """Names only: Python doesn't hold a caller to the annotations."""
        own = [p for p in self._all if p.name != self._receiver and p.kind not in _VARIADIC]
        required = [p.name for p in own if p.default is p.empty]
        return {"type": "object", "properties": {p.name: {} for p in own}, "required": required}


def input_messages(arguments: dict[str, Any]) -> list[Message]:
    """What a plain agent was given, as messages. A list of chat messages keeps its roles."""
    turns = [turn for value in arguments.values() if _is_chat(value) for turn in value]
    others = {name: value for name, value in arguments.items() if not _is_chat(value)}
    messages = [message(turn["role"], text_part(as_text(turn["content"]))) for turn in turns]
    if others:
        given = text_part(as_text(next(iter(others.values())) if len(others) == 1 else others))
        ends_with_question = bool(turns) and turns[-1]["role"] == "user"
        return (
            [message("system", given), *messages]
            if ends_with_question
            else [*messages, message("user", given)]
        )
    return messages


def _is_chat(value: object) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(turn, dict) and turn.get("role") in _ROLES and "content" in turn for turn in value)
    )


class _ToolsUsed:
    """With no model span to carry the tools' definitions, the run's span does."""

    def __init__(self, recording: Recording) -> None:
        self.definitions: dict[str, dict[str, Any]] = {}
        self._recording = recording
        recording.before_reading(self._record)

    def _record(self) -> None:
        if self._recording.captures_content and not self._recording.has_model_calls:
            definitions = [self.definitions[name] for name in sorted(self.definitions)]
            self._recording.spans[0].attributes["gen_ai.tool.definitions"] = as_json(definitions)


def record_tool(function: F, name: str | None = None) -> F:
    """Record a function's calls as tool calls, and pass them through the gate."""
    threads.note_tool()
    tool_name = name or getattr(function, "__name__", None) or type(function).__name__
    parameters = Parameters(function)
    definition = tool_definition(tool_name, inspect.getdoc(function), parameters.schema())

    def open_span(args: tuple[Any, ...], kwargs: dict[str, Any]) -> OpenSpan | Replace | None:
        parent = current_span()
        if parent is None:
            threads.note_unfollowed_call(tool_name)
            return None
        if isinstance(parent, ToolSpan) and parent.call.name == tool_name:
            return None  # A framework's tool wraps this function and has recorded the call.
        parent.recording.state(_ToolsUsed).definitions[tool_name] = definition
        span = ToolSpan(parent, tool_name, parameters.named(args, kwargs))
        decision = span.before()
        return Replace(decision.reason) if isinstance(decision, Block) else decision or span

    return spanning(function, open_span)
