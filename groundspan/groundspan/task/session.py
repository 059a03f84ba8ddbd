"""One task as a runner sees it. Whatever is done through it is gated and recorded."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from groundspan.task.gate import FETCH, GatedCorpus
from groundspan.task.prompts import instructions_for, prompt_for, submit_tool
from groundspan.task.tools import SEARCH, USUAL_HITS, BadCallError, Tools
from groundspan_adapters import recorder
from groundspan_core.contract import Contract, Task
from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import (
    CallResult,
    Message,
    ModelClient,
    ModelError,
    ModelReply,
    ModelRequest,
    OfferedTool,
    RequestedCall,
    UserTurn,
)

_FINISH_REASONS = {"cut": "length", "refused": "content_filter"}


class TaskSession:
    """What a runner is given. It holds none of the task's ground truth in its public attributes."""

    def __init__(
        self, contract: Contract, task: Task, model: Callable[[], ModelClient], max_steps: int
    ) -> None:
        corpus = GatedCorpus(contract, task)
        self._contract, self._model = contract, model
        self._tools = Tools(corpus, task)
        self._temperature: float | None = contract.temperature
        self.name = task.name
        self.actor = corpus.agent
        self.max_steps = max_steps
        self.instructions = instructions_for(contract, task, max_steps)
        self.prompt = prompt_for(contract, task)
        self.tools = self._tools.offered
        self.submit_tool = submit_tool(task)
        self.budget_exceeded = False
        """Set it when the turns ran out before there was an answer."""
        self.was_cut = False
        """Whether a reply ran into `max_tokens`."""

    def fetch(self, artifact_id: str) -> dict[str, Any]:
        """The artifact, or `{}` when it is missing or withheld."""
        return dict(self._run(FETCH, {"artifact_id": artifact_id}))

    def search(
        self, query: str, artifact_type: str | None = None, limit: int = USUAL_HITS
    ) -> list[dict[str, Any]]:
        """Stubs of the best hits that the actor may see."""
        narrowing = {"artifact_type": artifact_type} if artifact_type else {}
        return list(self._run(SEARCH, {"query": query, **narrowing, "limit": limit}))

    def call(self, call: RequestedCall, *, refusal: str | None = None) -> CallResult:
        """Run a call that a model asked for. A bad one, or one with a `refusal`, gives a failed result."""
        try:
            if call.arguments is None:
                raise BadCallError("The arguments are not a JSON object.")
            result = self._run(call.name, call.arguments, call.id, refusal)
        except BadCallError as error:
            return CallResult(call.id, f"Error: {error}", failed=True)
        return CallResult(call.id, json.dumps(result, ensure_ascii=False))

    def ask(
        self,
        messages: Sequence[Message],
        tools: Sequence[OfferedTool] | None = None,
        *,
        forced_tool: str | None = None,
        reading: Callable[[ModelReply], ModelReply] | None = None,
    ) -> ModelReply:
        """Ask the configured model, under `instructions`. Raises ModelError.

        Args:
            messages: The conversation so far.
            tools: Unset, `self.tools`.
            forced_tool: The tool that it must call.
            reading: Rewrites the reply before it is recorded and returned.
        """
        model = self._model()
        request = ModelRequest(
            messages=tuple(messages),
            instructions=self.instructions,
            tools=self.tools if tools is None else tools,
            forced_tool=forced_tool,
            max_tokens=self._contract.max_tokens,
        )
        inputs = [
            recorder.message("system", recorder.text_part(self.instructions)),
            *map(_recorded, messages),
        ]
        offered = [recorder.tool_definition(t.name, t.description, t.parameters) for t in request.tools]
        span = recorder.ModelSpan(_parent(), model.model, inputs, offered, provider=model.provider)
        try:
            reply = self._complete(model, request)
        except Exception as error:
            span.fail(error)
            raise
        reply = reading(reply) if reading else reply
        self.was_cut |= reply.stop == "cut"
        span.finish(
            [_recorded(reply)],
            finish_reason=_FINISH_REASONS.get(reply.stop),
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
        )
        return reply

    def _complete(self, model: ModelClient, request: ModelRequest) -> ModelReply:
        """Some models refuse any temperature. One that the user never asked for is then left out."""
        try:
            return model.complete(replace(request, temperature=self._temperature))
        except ModelError as error:
            is_ours = self._temperature is not None and "temperature" not in self._contract.model_fields_set
            if not (is_ours and "temperature" in str(error)):
                raise
        self._temperature = None
        return model.complete(request)

    def _run(
        self, name: str, arguments: dict[str, Any], call_id: str | None = None, refusal: str | None = None
    ) -> Any:
        parent = _parent()
        if isinstance(parent, recorder.ToolSpan) and parent.call.name == name:
            return self._tools.run(name, arguments)  # A framework's tool wraps this, and records the call.
        span = recorder.ToolSpan(parent, name, arguments, call_id=call_id)
        try:
            if refusal:
                raise BadCallError(refusal)
            result = self._tools.run(name, arguments)
        except Exception as error:
            span.fail(error)
            raise
        span.finish(result)
        return result


def _parent() -> recorder.OpenSpan:
    if span := recorder.current_span():
        return span
    raise GroundspanError("A task's session was used outside its run")


def _recorded(message: Message) -> recorder.Message:
    if isinstance(message, UserTurn):
        return recorder.message("user", recorder.text_part(message.text))
    if isinstance(message, CallResult):
        part = recorder.tool_result_part(message.call_id, message.text, is_error=message.failed)
        return recorder.message("tool", part)
    said = [recorder.text_part(message.text)] if message.text else []
    calls = [
        recorder.tool_call_part(c.id, c.name, c.malformed_arguments if c.arguments is None else c.arguments)
        for c in message.calls
    ]
    return recorder.message("assistant", *said, *calls)
