"""Model calls, nodes and the ends of graphs, from LangChain's callbacks."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from langchain_core.callbacks.base import BaseCallbackHandler

from groundspan_adapters.hosted import declare_hosted
from groundspan_adapters.langgraph import messages as convert
from groundspan_adapters.langgraph.steps import (
    GraphRun,
    ModelRun,
    Step,
    end_if_signal,
    innermost,
    is_pause,
    steps_of,
)
from groundspan_adapters.recorder import (
    Message,
    ModelSpan,
    NodeSpan,
    current_span,
    message,
    safely,
    text_part,
)


class _Handler(BaseCallbackHandler):
    """It holds nothing itself, so a config that carries it can be copied, kept and used in any run."""

    run_inline = True
    raise_error = True  # Only an EnforcementError gets past `safely`.
    # Tools and retrievers are wrapped instead, since a callback can't block or replace.
    ignore_agent = ignore_retriever = ignore_retry = ignore_custom_event = True

    @safely
    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **event: Any) -> None:
        if (current := current_span()) is None:
            return
        steps = steps_of(current)
        if graph := steps.starting.pop(current, None):
            steps.chains[run_id] = Step(graph.span, graph, owns_span=True)
            steps.forget_stream_handle()
            if (thread_id := (event.get("metadata") or {}).get("thread_id")) is not None:
                current.recording.set_conversation(str(thread_id))
            return
        outer = steps.chains.get(event.get("parent_run_id"))
        parent, graph = innermost(current, outer), outer.graph if outer else None
        if graph and not graph.is_prebuilt and _is_node(event.get("tags") or []):
            steps.chains[run_id] = Step(NodeSpan(parent, event["name"]), graph, owns_span=True)
        else:
            steps.chains[run_id] = Step(parent, graph)

    @safely
    def on_chain_end(self, outputs: Any, *, run_id: UUID, **event: Any) -> None:
        if (step := _ended_chain(run_id)) is None or not step.owns_span:
            return
        if step.graph and step.span is step.graph.span:
            _finish_graph(step.graph, outputs)
        else:
            step.span.end()

    @safely
    def on_chain_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        if (step := _ended_chain(run_id)) is None or step.graph is None:
            return
        # The outermost graph swallows a pause, and then ends as if it had finished.
        step.graph.is_paused |= is_pause(error)
        if step.owns_span and not end_if_signal(step.span, error):
            step.span.fail(error)
        if step.owns_span and step.span is step.graph.span:
            step.graph.release()

    @safely
    def on_chat_model_start(self, serialized: Any, messages: list[list[Any]], **event: Any) -> None:
        _start_model([convert.to_message(item) for item in messages[0]], event)

    @safely
    def on_llm_start(self, serialized: Any, prompts: list[str], **event: Any) -> None:
        _start_model([message("user", text_part(prompts[0]))], event)

    @safely
    def on_llm_end(self, response: Any, *, run_id: UUID, **event: Any) -> None:
        if (model := _ended_model(run_id)) is None:
            return
        choices = response.generations[0]
        replies = [convert.to_reply(choice) for choice in choices]
        if model.fills_schema:
            replies = [convert.as_spoken(reply, real_tools=()) for reply in replies]
        if model.graph and replies:
            model.graph.last_reply = model.span, replies[0]
        reply = getattr(choices[0], "message", None) if choices else None
        usage = getattr(reply, "usage_metadata", None) or {}
        model.span.finish(
            replies,
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            response_id=reply.response_metadata.get("id") if reply else None,
        )

    @safely
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **event: Any) -> None:
        if (model := _ended_model(run_id)) and not end_if_signal(model.span, error):
            model.span.fail(error)


class HandlerInRuns:
    """Stands in for the context variable that LangChain asks for a handler to add to every call."""

    _handler = _Handler()

    def get(self) -> BaseCallbackHandler | None:
        return self._handler if current_span() else None


def _is_node(tags: list[str]) -> bool:
    return any(tag.startswith("graph:step:") for tag in tags) and "langsmith:hidden" not in tags


def _ended_chain(run_id: UUID) -> Step | None:
    current = current_span()
    return steps_of(current).chains.pop(run_id, None) if current else None


def _ended_model(run_id: UUID) -> ModelRun | None:
    current = current_span()
    return steps_of(current).models.pop(run_id, None) if current else None


def _start_model(inputs: list[Message], event: Mapping[str, Any]) -> None:
    if (current := current_span()) is None:
        return
    steps = steps_of(current)
    metadata, request = event.get("metadata") or {}, event.get("invocation_params") or {}
    chain = steps.chains.get(event.get("parent_run_id"))
    span = ModelSpan(
        innermost(current, chain),
        metadata.get("ls_model_name") or request.get("model"),
        inputs,
        convert.tool_definitions(request),
        provider=metadata.get("ls_provider"),
    )
    declare_hosted(span, request.get("tools"))
    # With a provider's own JSON mode, real tools can be offered beside the schema.
    wants_structure = "ls_structured_output_format" in (event.get("options") or {})
    fills_schema = wants_structure and bool(request.get("tool_choice")) and "response_format" not in request
    steps.models[event["run_id"]] = ModelRun(span, chain.graph if chain else None, fills_schema)


def _finish_graph(graph: GraphRun, state: Any) -> None:
    try:
        if graph.is_paused:
            graph.span.pause()
        elif answer := convert.answer_in(state):
            if graph.last_reply and graph.is_prebuilt and convert.structured_response(state) is not None:
                _restate_as_spoken(*graph.last_reply, graph.tool_names)
            graph.span.finish(answer)
        elif graph.span.parent or convert.messages_in(state):
            graph.span.end()  # A subgraph's state is work in progress, not something that it said.
        else:
            graph.release()  # While the run is held, a returned structure is taken for an unread stream.
            graph.span.returned(state)
    finally:
        graph.release()


def _restate_as_spoken(span: ModelSpan, reply: Message, real_tools: set[str]) -> None:
    """Only the agent's final state shows that its model's last "call" was the structured response."""
    span.set_outputs([convert.as_spoken(reply, real_tools)], "stop")
