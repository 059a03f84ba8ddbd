"""Spans that hold other spans: agents, workflows and their nodes."""

from collections.abc import Sequence
from typing import Any

from groundspan_adapters.recorder.content import Message, as_text, is_opaque, message, text_part
from groundspan_adapters.recorder.recording import Recording
from groundspan_adapters.recorder.spans import OpenSpan
from groundspan_core import attributes as ours
from groundspan_core.gate import Exchanged


class AgentSpan(OpenSpan):
    """One invocation of an agent or, with `workflow`, of a crew, graph or flow."""

    def __init__(
        self,
        parent: OpenSpan | Recording,
        name: str,
        *,
        workflow: bool = False,
        framework: str | None = None,
        inputs: Sequence[Message] = (),
        at: int | None = None,
    ) -> None:
        operation, subject = ("invoke_workflow", "workflow") if workflow else ("invoke_agent", "agent")
        attributes = {"gen_ai.operation.name": operation, f"gen_ai.{subject}.name": name}
        super().__init__(parent, f"{operation} {name}", attributes, at=at)
        if not workflow:
            self.agent = name
        if framework:
            self.set(ours.FRAMEWORK, framework)
            self.recording.spans[0].attributes.setdefault(ours.FRAMEWORK, framework)
        if inputs:
            self.set_content("gen_ai.input.messages", inputs)

    def finish(self, answer: str | None, *, at: int | None = None) -> None:
        if self.is_open and answer:
            said = [message("assistant", text_part(answer))]
            self.set_content("gen_ai.output.messages", said)
            self.tell_gate(Exchanged("answer", self.agent, said, self.in_call))
        self.end(at=at)

    def returned(self, value: Any) -> Any:
        # Around model calls, a returned structure is the framework's state rather than an answer.
        is_state = self.recording.has_model_calls or self.recording.is_streaming
        is_answer = isinstance(value, str) or not (value is None or is_state or is_opaque(value))
        self.finish(as_text(value) if is_answer else None)
        return value


class NodeSpan(OpenSpan):
    """One visit to a node of a graph or flow."""

    def __init__(self, parent: OpenSpan, name: str, *, at: int | None = None) -> None:
        super().__init__(parent, f"node {name}", {ours.NODE: name}, at=at)
