"""Spans for what an agent calls: models, tools and retrievers."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from groundspan_adapters.recorder import stored
from groundspan_adapters.recorder.content import Message, as_text, describe_error, message, text_part
from groundspan_adapters.recorder.safety import report_once, safely
from groundspan_adapters.recorder.spans import KIND_CLIENT, OpenSpan
from groundspan_core import attributes as ours
from groundspan_core.gate import REFUSAL, Block, Exchanged, Failed, GatedCall, Paused, Replace


class ModelSpan(OpenSpan):
    """One request to a model. `inputs` is all that it was sent, system messages included.

    Where the service stores the conversation, `continues` is the id of the response or conversation that
    the request builds on, and what was `stored_as` that id goes before `inputs`. `instructions` go first,
    and hold for this request alone.
    """

    def __init__(
        self,
        parent: OpenSpan,
        model: str | None,
        inputs: Sequence[Message],
        tools: Sequence[dict[str, Any]] | None,
        *,
        provider: str | None = None,
        instructions: str | None = None,
        continues: str | None = None,
        at: int | None = None,
    ) -> None:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": model,
            "gen_ai.agent.name": parent.agent,
        }
        super().__init__(parent, f"chat {model}" if model else "chat", attributes, kind=KIND_CLIENT, at=at)
        self.recording.has_model_calls = True
        self._conversation = [*self._recalled(continues), *inputs] if continues else inputs
        opening = [message("system", text_part(instructions))] if instructions else []
        self.set_content("gen_ai.input.messages", [*opening, *self._conversation])
        if tools is not None:
            self.set_content("gen_ai.tool.definitions", tools)
        self.tell_gate(Exchanged("model_input", self.agent, [*opening, *self._conversation], self.in_call))

    def finish(
        self,
        outputs: Sequence[Message],
        *,
        finish_reason: str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        response_id: str | None = None,
        stored_as: str | None = None,
        at: int | None = None,
    ) -> None:
        if self.is_open:
            self.set_outputs(outputs, finish_reason)
            self.set("gen_ai.usage.input_tokens", input_tokens)
            self.set("gen_ai.usage.output_tokens", output_tokens)
            self.set("gen_ai.response.id", response_id)
            if stored_as and self.recording.captures_content:
                stored.remember(stored_as, [*self._conversation, *outputs])
            self.end(at=at)
            self.tell_gate(Exchanged("model_output", self.agent, outputs, self.in_call))

    def set_outputs(self, outputs: Sequence[Message], finish_reason: str | None = None) -> None:
        """Older conventions want the reason in each message, and newer ones on the span."""
        replies = [{**reply, "finish_reason": as_text(finish_reason or _reason(reply))} for reply in outputs]
        self.set_content("gen_ai.output.messages", replies)
        if replies:
            self.span.attributes["gen_ai.response.finish_reasons"] = [r["finish_reason"] for r in replies]

    def _recalled(self, stored_id: str) -> list[Message]:
        earlier = stored.recall(stored_id)
        if earlier is None:
            unseen = "the model's service holds earlier turns that this process didn't record"
            self.gap("missing_spans", unseen, "keep the history in the client and send it with each request")
        return earlier or []


def _reason(reply: Message) -> str:
    return "tool_call" if any(part["type"] == "tool_call" for part in reply["parts"]) else "stop"


class _GatedSpan(OpenSpan):
    """A call that passes the gate: `before()`, then the call itself, then `after()` or `fail()`."""

    call: GatedCall
    _awaits_result = False

    def before(self) -> Block | Replace | None:
        """Ask the gate. With any answer but None the span has ended and the call must not run."""
        try:
            decision = self.gate.before(self.call) if self.gate else None
        except Exception as error:
            report_once("the tool gate", error)
            decision = Block(f"{REFUSAL} this call, because it could not be checked.")
        if decision is None:
            self._awaits_result = True
        else:
            self.note_decision(decision)
            self.finish(decision.reason if isinstance(decision, Block) else decision.result)
        return decision

    def after(self, result: Any) -> Replace | None:
        """Show the gate the result, and end the span with what the agent gets."""
        decision = self._show_gate(result)
        if decision:
            self.note_decision(decision)
        replacement = Replace(decision.reason) if isinstance(decision, Block) else decision
        self.finish(replacement.result if replacement else result)
        return replacement

    def note_decision(self, decision: Block | Replace) -> None:
        """Record what the gate said. `before` and `after` do so themselves."""
        self.set(ours.GATE_ACTION, "block" if isinstance(decision, Block) else "replace")
        if isinstance(decision, Block):
            self.set_content(ours.GATE_REASON, decision.reason)

    def finish(self, result: Any, *, at: int | None = None) -> None:
        """End the span with a result, without asking the gate."""
        raise NotImplementedError

    def returned(self, value: Any) -> Any:
        replacement = self.after(value)
        return replacement.result if replacement else value

    def fail(self, error: BaseException | str, *, at: int | None = None) -> None:
        self._show_gate(Failed(error if isinstance(error, str) else describe_error(error)))
        super().fail(error, at=at)

    def pause(self, *, at: int | None = None) -> None:
        if self.is_open:
            self._awaits_result = False
            self.tell_gate(Paused(self.call))
        super().pause(at=at)

    def _show_gate(self, result: object) -> Block | Replace | None:
        awaited, self._awaits_result = self._awaits_result, False
        return safely(self.gate.after)(self.call, result) if awaited and self.gate else None


class ToolSpan(_GatedSpan):
    """One tool call. `target` makes it a handoff to that agent."""

    def __init__(
        self,
        parent: OpenSpan,
        name: str,
        arguments: Mapping[str, Any],
        *,
        call_id: str | None = None,
        target: str | None = None,
        at: int | None = None,
    ) -> None:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": call_id,
            "gen_ai.agent.name": parent.agent,
            "gen_ai.transfer.target.name": target,
        }
        super().__init__(parent, f"execute_tool {name}", attributes, at=at)
        kind: Literal["tool", "handoff"] = "handoff" if target else "tool"
        self.call = GatedCall(name, arguments, parent.agent, call_id, kind, parent.in_call)
        self.in_call = True
        self.set_content("gen_ai.tool.call.arguments", arguments)

    def hands_off_to(self, target: str) -> None:
        """For a handoff that shows only in the tool's result."""
        self.set("gen_ai.transfer.target.name", target)

    def finish(self, result: Any, *, at: int | None = None) -> None:
        if self.is_open:
            self.set_content("gen_ai.tool.call.result", result)
            self.end(at=at)


class RetrievalSpan(_GatedSpan):
    """One query to a retriever. Its result is a list made with `document()`."""

    def __init__(self, parent: OpenSpan, source: str, query: str, *, at: int | None = None) -> None:
        attributes = {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.data_source.id": source,
            "gen_ai.agent.name": parent.agent,
        }
        super().__init__(parent, f"retrieval {source}", attributes, kind=KIND_CLIENT, at=at)
        self.call = GatedCall(source, {"query": query}, parent.agent, kind="retrieval", nested=parent.in_call)
        self.in_call = True
        self.set_content("gen_ai.retrieval.query.text", query)

    def finish(self, result: Any, *, at: int | None = None) -> None:
        if self.is_open:
            self.set_content("gen_ai.retrieval.documents", result if isinstance(result, list) else [])
            self.end(at=at)
