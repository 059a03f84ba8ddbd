"""Spans for model calls, of CrewAI's providers and of a user's own `BaseLLM` alike."""

import inspect
from collections.abc import Callable
from typing import Any

import wrapt
from crewai.events.types.llm_events import LLMCallCompletedEvent
from crewai.llms.base_llm import BaseLLM
from crewai.types.usage_metrics import UsageMetrics

from groundspan_adapters.crewai import open_calls
from groundspan_adapters.crewai.conversation import Conversation
from groundspan_adapters.crewai.kickoffs import current_conversation
from groundspan_adapters.hooks import if_present
from groundspan_adapters.plain import record_tool
from groundspan_adapters.recorder import (
    ModelSpan,
    Visit,
    current_span,
    each_subclass,
    message,
    patch,
    tool_call_part,
)

_read_usage = if_present("crewai.types.usage_metrics:UsageMetrics.from_provider_dict", None)


def hook_providers(base: type, name: str) -> None:
    """CrewAI imports a provider on first use."""

    def hook(provider: type) -> None:
        if provider is not base and inspect.isfunction(vars(provider).get(name)):
            wrapt.wrap_function_wrapper(provider, name, _gate_functions)
            patch(provider, name, _begin)

    each_subclass(base, hook)


class ModelCall(Visit):
    """One `call` or `acall`, with whatever retries it makes."""

    span: ModelSpan

    def __init__(self, span: ModelSpan, conversation: Conversation, *, is_parsed: bool) -> None:
        super().__init__(span)
        self.conversation = conversation
        self.is_parsed = is_parsed
        self._details: dict[str, Any] = {}

    def hear(self, event: object) -> None:
        if isinstance(event, LLMCallCompletedEvent) and (usage := getattr(event, "usage", None)):
            self.count(usage)
            self._details["response_id"] = getattr(event, "response_id", None)

    def count(self, usage: dict[str, Any]) -> None:
        counts = vars(_read_usage(usage) or UsageMetrics()) if _read_usage else usage
        self._details["input_tokens"] = counts.get("prompt_tokens") or counts.get("input_tokens")
        self._details["output_tokens"] = counts.get("completion_tokens") or counts.get("output_tokens")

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


def note_usage(_llm: BaseLLM, arguments: dict[str, Any]) -> None:
    """For versions whose events have no tokens."""
    if call := open_calls.current(ModelCall):
        call.count(arguments["usage_data"])


def _begin(llm: BaseLLM, arguments: dict[str, Any]) -> ModelCall | None:
    parent = current_span()
    if parent is None or open_calls.current(ModelCall) is not None:
        return None  # A subclass calls its base, or a provider calls itself again.
    of_agent = current_conversation()
    conversation = of_agent or Conversation()
    sent, schemas = arguments.get("messages"), arguments.get("tools")
    inputs = conversation.inputs(sent)
    span = ModelSpan(parent, llm.model, inputs, conversation.offered(sent, schemas), provider=llm.provider)
    call = ModelCall(span, conversation, is_parsed=bool(of_agent) and not schemas)
    open_calls.register(call)
    return call


def _gate_functions(call: Callable[..., Any], _llm: BaseLLM, args: Any, kwargs: Any) -> Any:
    functions, model_call = kwargs.get("available_functions"), open_calls.current(ModelCall)
    if functions and model_call:
        gated = {name: model_call.gated(name, function) for name, function in functions.items()}
        kwargs = {**kwargs, "available_functions": gated}
    return call(*args, **kwargs)
