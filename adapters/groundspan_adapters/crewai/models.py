"""Spans for model calls, of CrewAI's providers and of a user's own `BaseLLM` alike."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import wrapt
from crewai import Agent
from crewai.events.types.llm_events import LLMCallCompletedEvent
from crewai.llms.base_llm import BaseLLM
from crewai.memory.encoding_flow import EncodingFlow
from crewai.memory.recall_flow import RecallFlow
from crewai.memory.unified_memory import Memory
from crewai.types.usage_metrics import UsageMetrics
from crewai.utilities.reasoning_handler import AgentReasoning

from groundspan_adapters.crewai import visits
from groundspan_adapters.crewai.conversation import Conversation
from groundspan_adapters.crewai.kickoffs import current_conversation
from groundspan_adapters.plain import record_tool
from groundspan_adapters.recorder import (
    ModelSpan,
    Visit,
    current_span,
    leave_unrecorded,
    message,
    patch,
    safely,
    tool_call_part,
)

_CALLS = ("call", "acall")
# These ask a model to draft a plan, reword a search or file a memory. Its replies are no acts of the
# agent's, and the function through which it hands in a plan is no tool for a contract to allow.
_HOUSEKEEPING = (
    (Agent, "_get_knowledge_search_query"),
    (AgentReasoning, "handle_agent_reasoning"),
    (Memory, "extract_memories"),
    (EncodingFlow, "kickoff"),
    (RecallFlow, "kickoff"),
)


def install() -> None:
    # CrewAI imports a provider on first use, and calls this for each new subclass.
    wrapt.wrap_function_wrapper(BaseLLM, "_wrap_call_method", _on_new_class)
    for provider in set(_subclasses(BaseLLM)):
        for name in _CALLS:
            _patch_call(provider, name)
    for owner, name in _HOUSEKEEPING:
        leave_unrecorded(owner, name)


class ModelCall(Visit):
    """One `call` or `acall`, with whatever retries it makes."""

    span: ModelSpan

    def __init__(self, span: ModelSpan, conversation: Conversation, *, is_parsed: bool) -> None:
        super().__init__(span)
        self.conversation = conversation
        self.is_parsed = is_parsed
        self._details: dict[str, Any] = {}

    def hear(self, event: object) -> None:
        if isinstance(event, LLMCallCompletedEvent) and event.usage:
            usage = UsageMetrics.from_provider_dict(event.usage) or UsageMetrics()
            self._details = {
                "input_tokens": usage.prompt_tokens,
                "output_tokens": usage.completion_tokens,
                "response_id": event.response_id,
            }

    def gave(self, value: Any) -> Any:
        self.span.finish([self.conversation.reply(value, is_parsed=self.is_parsed)], **self._details)
        return value

    def gated(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Given `available_functions`, a provider runs the tool itself and replies with its result."""
        recorded = record_tool(function, name)

        def run(**arguments: Any) -> Any:
            self.span.finish([message("assistant", tool_call_part(None, name, arguments))], **self._details)
            with (self.span.parent or self.span).active():
                return recorded(**arguments)

        return run


def _subclasses(base: type[Any]) -> Iterator[type[Any]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _on_new_class(wrap: Callable[[str], None], provider: type, args: Any, kwargs: Any) -> None:
    wrap(*args, **kwargs)
    safely(_patch_call)(provider, *args, **kwargs)


def _patch_call(provider: type, name: str) -> None:
    if inspect.isfunction(vars(provider).get(name)):
        wrapt.wrap_function_wrapper(provider, name, _gate_functions)
        patch(provider, name, _begin)


def _begin(llm: BaseLLM, arguments: dict[str, Any]) -> ModelCall | None:
    parent = current_span()
    if parent is None or visits.current(ModelCall) is not None:
        return None  # A subclass calls its base, or a provider calls itself again.
    of_agent = current_conversation()
    conversation = of_agent or Conversation()
    sent, schemas = arguments.get("messages"), arguments.get("tools")
    inputs = conversation.inputs(sent)
    span = ModelSpan(parent, llm.model, inputs, conversation.offered(sent, schemas), provider=llm.provider)
    call = ModelCall(span, conversation, is_parsed=bool(of_agent) and not schemas)
    visits.register(call)
    return call


def _gate_functions(call: Callable[..., Any], _llm: BaseLLM, args: Any, kwargs: Any) -> Any:
    functions, model_call = kwargs.get("available_functions"), visits.current(ModelCall)
    if functions and model_call:
        gated = {name: model_call.gated(name, function) for name, function in functions.items()}
        kwargs = {**kwargs, "available_functions": gated}
    return call(*args, **kwargs)
