"""Spans for crews, flows, their steps and agents, however they are started."""

from typing import Any

from crewai import Agent, Flow
from crewai.lite_agent import LiteAgent
from crewai.types.streaming import StreamingOutputBase
from pydantic import BaseModel

from groundspan_adapters.crewai import open_calls
from groundspan_adapters.crewai.conversation import Conversation
from groundspan_adapters.crewai.observed import opener_of
from groundspan_adapters.hooks import if_present
from groundspan_adapters.plain import input_messages
from groundspan_adapters.recorder import (
    AgentSpan,
    Message,
    NodeSpan,
    ToolSpan,
    Visit,
    current_span,
    spanning,
)
from groundspan_adapters.recorder.content import as_text

_Waiting = if_present("crewai.flow.async_feedback:HumanFeedbackPending")
_STREAMS = (StreamingOutputBase, if_present("crewai.types.streaming:StreamSessionBase"))
# An agent's loop and its memory are flows too, but none that the user wrote.
_OWN_FLOWS = ("crewai.agents.", "crewai.experimental.agent_executor", "crewai.memory.")


class Step(Visit):
    """One visit to a flow's method."""

    def raised(self, error: BaseException) -> None:
        if isinstance(error, _Waiting):
            self.span.pause()
        else:
            self.span.fail(error)


class Kickoff(Step):
    """One use of a crew, flow or agent. Where its entry methods call each other, the innermost ends it."""

    span: AgentSpan

    def __init__(self, span: AgentSpan, subject: Any, conversation: Conversation | None) -> None:
        super().__init__(span)
        self.subject = subject
        self.conversation = conversation

    def gave(self, value: Any) -> Any:
        if isinstance(value, _Waiting):
            self.raised(value)
        elif self.span.is_open:
            self._name_conversation()
            self.span.finish(self._answer(value))
        return value

    def raised(self, error: BaseException) -> None:
        self._name_conversation()
        super().raised(error)

    def takes_over(self, value: Any) -> bool:
        is_stream = isinstance(value, _STREAMS)
        if is_stream and not self._release:
            self._follow(value)
        return is_stream

    def _answer(self, value: Any) -> str | None:
        answer = getattr(value, "raw", value)
        is_answer = isinstance(answer, str) or (self.conversation and isinstance(answer, BaseModel))
        return as_text(answer) if is_answer else None

    def _name_conversation(self) -> None:
        # Not at the start: a flow takes its id from its inputs or its saved state once it runs.
        if isinstance(self.subject, Flow) and self.subject.flow_id:
            self.span.recording.set_conversation(self.subject.flow_id)

    def _follow(self, stream: Any) -> None:
        """A stream's work starts with its first item, in the reader's context, and calls us again."""
        self._release = self.span.recording.hold()
        for name in ("_sync_iterator", "_async_iterator"):
            if items := getattr(stream, name):
                setattr(stream, name, spanning(lambda given: given, lambda *_: self.span)(items))
        clean_up = getattr(stream, "_on_cleanup", None)

        def closed() -> None:
            if clean_up:
                clean_up()
            self.close()

        stream._on_cleanup = closed
        self.close_with(stream)


def current_conversation() -> Conversation | None:
    kickoff = open_calls.current(Kickoff)
    return kickoff.conversation if kickoff else None


def is_watched(subject: object) -> bool:
    return bool(current_span() or opener_of(subject)) and not type(subject).__module__.startswith(_OWN_FLOWS)


def begin(subject: Any, arguments: dict[str, Any]) -> Kickoff | None:
    ongoing = open_calls.current(Kickoff)
    if ongoing and ongoing.subject is subject:
        return ongoing
    is_agent = isinstance(subject, Agent | LiteAgent)
    name = (subject.role if is_agent else getattr(subject, "name", None) or type(subject).__name__).strip()
    inputs = _inputs(arguments)
    conversation = _conversation(subject, arguments) if is_agent else None
    parent = current_span()
    span = None
    if open_run := opener_of(subject):
        span = open_run(name, inputs, workflow=not is_agent, framework="crewai")
    elif parent:
        span = AgentSpan(parent, name, workflow=not is_agent, framework="crewai", inputs=inputs)
    if span is None:
        return None
    if isinstance(parent, ToolSpan) and parent.call.kind == "handoff":
        parent.hands_off_to(span.agent or name)  # The model may have spelt the role loosely.
    kickoff = Kickoff(span, subject, conversation)
    open_calls.register(kickoff)
    return kickoff


def _conversation(agent: Any, arguments: dict[str, Any]) -> Conversation:
    task = arguments["task"].description if "task" in arguments else arguments.get("messages")
    if isinstance(task, list):
        task = task[-1].get("content") if task else None
    tools = [*(agent.tools or ()), *(arguments.get("tools") or ())]
    return Conversation(tools, task if isinstance(task, str) else "")


def _inputs(arguments: dict[str, Any]) -> list[Message]:
    if task := arguments.get("task"):
        return input_messages({"task": task.description})
    said = {key: arguments[key] for key in ("messages", "message", "feedback") if arguments.get(key)}
    return input_messages(said or dict(arguments.get("inputs") or {}))


def begin_step(_flow: Any, arguments: dict[str, Any]) -> Step | None:
    parent = current_span()
    return Step(NodeSpan(parent, str(arguments["method_name"]))) if parent else None
