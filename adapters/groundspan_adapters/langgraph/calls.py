"""Tool calls and retrievals. They are wrapped, not heard through callbacks, so that the gate can step in."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from langchain_core.documents import Document
from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.runnables.config import ensure_config

from groundspan_adapters.langgraph.messages import inputs_in, messages_in, result_of
from groundspan_adapters.langgraph.replays import Output, history_of
from groundspan_adapters.langgraph.steps import end_if_signal, is_command, is_handoff, parent_for
from groundspan_adapters.recorder import (
    OpenSpan,
    RetrievalSpan,
    ToolSpan,
    current_span,
    document,
    safely,
    spanning,
)
from groundspan_adapters.recorder.content import as_text
from groundspan_core.gate import Block, Exchanged, Replace

_OUTPUT = "langgraph.output"

_CallOpener = Callable[[OpenSpan, Any, tuple[Any, ...], dict[str, Any]], OpenSpan | Replace | None]


def record_tool(method: Any, tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _recorded(_open_tool, method, tool, args, kwargs)


def record_retrieval(method: Any, retriever: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _recorded(_open_retrieval, method, retriever, args, kwargs)


def _recorded(
    open_span: _CallOpener, method: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if (current := current_span()) is None:
        return method(*args, **kwargs)
    return spanning(method, lambda args, kwargs: open_span(current, instance, args, kwargs))(*args, **kwargs)


def _open_tool(
    current: OpenSpan, tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> OpenSpan | Replace:
    given = args[0] if args else kwargs.get("tool_input")
    # Whatever goes wrong in reading the arguments, the call must still reach the gate.
    arguments = _model_arguments(tool, given) or {}
    call_id = kwargs.get("tool_call_id")
    span = _ToolRun(parent_for(current, kwargs.get("callbacks")), tool.name, arguments, call_id=call_id)
    if span.gate:
        span.history = history_of(given, kwargs.get("config"))
        if not (span.recording.has_model_calls or span.call.nested) and span.history:
            _tell_history(span, span.history)
    if (decision := span.before()) is None:
        return span
    return Replace(span.answered(decision))


@safely
def _tell_history(span: OpenSpan, history: list[Any]) -> None:
    """A graph that resumes, perhaps in another process, calls its tool before any model shows the past."""
    span.tell_gate(Exchanged("run_input", span.agent, inputs_in({"messages": history})))


@safely
def _model_arguments(tool: Any, given: Any) -> dict[str, Any]:
    """Without the state, store and runtime that LangGraph injects."""
    if not isinstance(given, dict):
        return {next(iter(tool.args), "input"): given}
    if hasattr(tool, "_filter_injected_args"):
        return dict(tool._filter_injected_args(given))
    injected = tool.args.keys() - getattr(tool.tool_call_schema, "model_fields", tool.args).keys()
    return {name: value for name, value in given.items() if name not in injected}


class _ToolRun(ToolSpan):
    """A tool gives a plain value, a message, a `Command` that holds the message, or a list of those two."""

    history: list[Any] | None = None
    """The graph's messages when the call began."""

    def answered(self, decision: Block | Replace) -> Any:
        """The gate's answer as the tool would have given it."""
        if isinstance(decision, Block):
            return self._reply(decision.reason, "error")
        reply = self._reply(decision.result, "success")
        earlier: Output | None = decision.like.notes.get(_OUTPUT) if decision.like else None
        output = earlier.repeated(reply, self.history or []) if earlier else reply
        for command in filter(is_command, output if isinstance(output, list) else [output]):
            self._note_handoff(command)
        return output

    def _reply(self, result: Any, status: str) -> Any:
        if self.call.id is None:
            return result
        return ToolMessage(as_text(result), tool_call_id=self.call.id, name=self.call.name, status=status)

    def returned(self, value: Any) -> Any:
        outputs = value if isinstance(value, list) else [value]
        commands = [output for output in outputs if is_command(output)]
        for command in commands:
            self._note_handoff(command)
        # A handoff's update often carries the whole history, with its own reply last.
        updates = [item for command in commands for item in reversed(messages_in(command.update))]
        written = next(filter(self._is_reply, [*outputs, *updates]), None)
        if commands or written is not None:
            self.call.notes[_OUTPUT] = Output(value, self.call.id, self.history or [])
        if written is None:
            replacement = self.after("" if commands else value)
            return replacement.result if replacement and not commands else value
        reply = cast(ToolMessage, convert_to_messages([written])[0])
        if reply.status == "error":
            self.fail(as_text(result_of(reply)))
        elif replacement := self.after(result_of(reply)):
            return _swapped(value, written, reply.model_copy(update={"content": as_text(replacement.result)}))
        return value

    def fail(self, error: BaseException | str, *, at: int | None = None) -> None:
        if isinstance(error, BaseException) and is_handoff(error):
            self._note_handoff(error.args[0])
            self.call.notes[_OUTPUT] = Output(error.args[0], self.call.id, self.history or [])
            self.after("")
        elif not end_if_signal(self, error):
            super().fail(error, at=at)

    def _is_reply(self, item: object) -> bool:
        if isinstance(item, ToolMessage):
            return self.call.id in (None, item.tool_call_id)
        return isinstance(item, dict) and bool(self.call.id) and item.get("tool_call_id") == self.call.id

    def _note_handoff(self, command: Any) -> None:
        places = command.goto if isinstance(command.goto, list | tuple) else [command.goto]
        names = (getattr(place, "node", place) for place in places)
        if target := next((name for name in names if name and name != "__end__"), None):
            self.hands_off_to(as_text(target))


def _swapped(value: Any, old: object, new: ToolMessage) -> Any:
    """A tool's output with one message exchanged. The tool's own objects are left as they are."""
    if value is old:
        return new
    if isinstance(value, list):
        return [_swapped(item, old, new) for item in value]
    if isinstance(value, dict) and "messages" in value:
        return {**value, "messages": _swapped(value["messages"], old, new)}
    return replace(value, update=_swapped(value.update, old, new)) if is_command(value) else value


def _open_retrieval(
    current: OpenSpan, retriever: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> OpenSpan | Replace | None:
    if isinstance(current, RetrievalSpan):
        return None  # One retriever filters another's documents, and the agent sees only what is left.
    config = ensure_config(args[1] if len(args) > 1 else kwargs.get("config"))
    source = config.get("run_name") or retriever.get_name()
    query = as_text(args[0] if args else kwargs.get("input"))
    span = _Retrieval(parent_for(current, config.get("callbacks")), source, query)
    if (decision := span.before()) is None:
        return span
    return Replace(_documents(decision.reason if isinstance(decision, Block) else decision.result))


class _Retrieval(RetrievalSpan):
    def returned(self, value: Any) -> Any:
        replacement = self.after([_recorded_document(found) for found in value])
        return _documents(replacement.result) if replacement else value


def _recorded_document(found: Any) -> dict[str, Any]:
    if not isinstance(found, Document):
        return document(as_text(found))
    return document(found.page_content, id=found.id, metadata=found.metadata)


def _documents(result: Any) -> list[Document]:
    """The gate's answer as a retriever would give it."""
    return [
        Document(as_text(item.get("content", "")), id=item.get("id"), metadata=item.get("metadata") or {})
        if isinstance(item, Mapping)
        else Document(as_text(item))
        for item in (result if isinstance(result, list) else [result])
    ]
