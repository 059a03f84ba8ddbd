"""Which span each of LangChain's run ids stands for, and how a span ends when LangGraph raises through it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from groundspan_adapters.recorder import AgentSpan, Message, ModelSpan, OpenSpan, Recording


@dataclass
class GraphRun:
    """One invocation of a compiled graph."""

    span: AgentSpan
    release: Callable[[], None]
    is_prebuilt: bool
    """Made by `create_agent`, whose nodes are the framework's business and get no spans."""
    tool_names: set[str]
    is_paused: bool = False
    last_reply: tuple[ModelSpan, Message] | None = None


@dataclass(slots=True)
class Step:
    """A running chain. Only graphs and nodes own their span; other chains borrow the one around them."""

    span: OpenSpan
    graph: GraphRun | None
    owns_span: bool = False


@dataclass(slots=True)
class ModelRun:
    span: ModelSpan
    graph: GraphRun | None
    fills_schema: bool
    """The model answers by calling a "tool" that is only the schema of `with_structured_output`."""


class Steps:
    """What is running in one observed run. Each key is written by one thread, so there is no lock."""

    def __init__(self, recording: Recording) -> None:
        self.chains: dict[UUID | None, Step] = {}
        self.models: dict[UUID, ModelRun] = {}
        self.starting: dict[OpenSpan, GraphRun] = {}
        """Graphs that have a span, and whose run id the next callback will tell."""
        self._root = recording.spans[0]
        recording.before_reading(self._forget_unread_handle)

    def forget_stream_handle(self) -> None:
        """A function that ends before its graph starts has returned a handle on the stream, not an answer."""
        if self._root.end_ns:
            self._root.attributes.pop("gen_ai.output.messages", None)

    def _forget_unread_handle(self) -> None:
        if self.starting:
            self.forget_stream_handle()


def steps_of(span: OpenSpan) -> Steps:
    return span.recording.state(Steps)


def innermost(current: OpenSpan, chain: Step | None) -> OpenSpan:
    """A callback can't make a node's span current, so the current span may lie outside it or inside."""
    ancestor = chain.span if chain else None
    while ancestor is not None and ancestor is not current:
        ancestor = ancestor.parent
    return chain.span if chain and ancestor else current


def parent_for(current: OpenSpan, callbacks: Any) -> OpenSpan:
    """The parent of a call that was given these callbacks: a manager, a list or None."""
    return innermost(current, steps_of(current).chains.get(getattr(callbacks, "parent_run_id", None)))


def is_command(value: object) -> bool:
    return isinstance(value, loaded_class("langgraph.types", "Command"))


def is_handoff(error: object) -> bool:
    return isinstance(error, loaded_class("langgraph.errors", "ParentCommand"))


def is_pause(error: object) -> bool:
    return isinstance(error, loaded_class("langgraph.errors", "GraphBubbleUp")) and not is_handoff(error)


def end_if_signal(span: OpenSpan, error: object) -> bool:
    """Pauses, handoffs and a reader's leaving all travel as exceptions. None of them is a failure."""
    if is_pause(error):
        span.pause()
    elif is_handoff(error) or isinstance(error, GeneratorExit):
        span.end()
    return not span.is_open


def loaded_class(module: str, name: str) -> Any:
    """For `isinstance`, without importing: while a module isn't loaded, nothing is of its classes."""
    return getattr(sys.modules.get(module), name, ())
