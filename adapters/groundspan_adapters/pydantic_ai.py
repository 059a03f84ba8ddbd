"""Pydantic AI. Every way to run an agent leads to `Agent.iter`.

A capability would show in the agent's own configuration, and the user's capabilities could wrap it. So
requests are read inside all of them, and tool calls outside.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai import messages as pai
from pydantic_ai.agent import WrapperAgent
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ModelRetry, ToolRetryError

from groundspan_adapters import recorder
from groundspan_adapters.hooks import Hook, spans
from groundspan_adapters.recorder import (
    AgentSpan,
    Message,
    ModelSpan,
    Opening,
    OpenSpan,
    RunOpener,
    ToolSpan,
    Visit,
    current_span,
    message,
    text_part,
    tool_call_part,
    tool_result_part,
)
from groundspan_adapters.recorder.content import as_text, is_opaque
from groundspan_core.gate import Block, Replace, Ungated

_UNREADABLE = {"type": "file"}


def attach(target: Any, open_run: RunOpener) -> bool:
    while isinstance(target, WrapperAgent):
        target = target.wrapped
    return recorder.mark(target, Agent, open_run)


def _begin_run(agent: Any, arguments: dict[str, Any]) -> Opening:
    parent, prompt = current_span(), arguments.get("user_prompt")
    # Only a run's own input is the user's. An inner agent's may be a model's words.
    inputs = [_from_user(prompt)] if prompt and not parent else []
    span = recorder.open_agent(agent, agent.name or "agent", inputs, framework="pydantic_ai")
    if span and arguments.get("deferred_tool_results"):
        span.recording.resume()
    return _AgentRun(span) if span else None


class _AgentRun(Visit):
    span: AgentSpan

    def __init__(self, span: AgentSpan) -> None:
        super().__init__(span, holds_run=True)

    def entered(self, value: Any) -> None:
        if not self.span.in_call:
            self.span.recording.set_conversation(value.conversation_id)

    def gave(self, value: Any) -> Any:
        output = value.result.output if value.result else None
        if isinstance(output, DeferredToolRequests):
            recorded = {each.attributes.get("gen_ai.tool.call.id") for each in self.span.recording.spans}
            for call in (*output.approvals, *output.calls):
                if call.tool_call_id not in recorded:
                    _tool_span(self.span, call).pause()
            self.span.pause()
        elif output is not None and not is_opaque(output) and not pai.is_multi_modal_content(output):
            # The model's own JSON, where the output was parsed from it, so that the answer is said once.
            written = self.span.recording.state(_last_words).get(self.span)
            self.span.finish(output if isinstance(output, str) else written or as_text(output))
        return value


def _last_words(_recording: recorder.Recording) -> dict[OpenSpan | None, str | None]:
    """For each agent's span, the text with which its model's latest reply ended."""
    return {}


def _begin_request(_module: None, arguments: dict[str, Any]) -> Opening:
    parent, request = current_span(), arguments["request_context"]
    if parent is None:
        return None
    parameters, settings = request.model_request_parameters, request.model_settings or {}
    known = (arguments["run_context"].tool_manager.tools or {}).items()
    forms = {name for name, tool in known if tool.tool_def.kind == "output" and not _runs_code(tool)}
    tools = [tool for name, tool in parameters.tool_defs.items() if name not in forms]
    hosted = [tool.unique_id for tool in parameters.native_tools if tool.kind != "tool_search"]
    for name in (*hosted, *(tool.name for tool in tools if tool.kind == "external")):
        parent.tell_gate(Ungated(name))
    offered = [recorder.tool_definition(t.name, t.description, t.parameters_json_schema) for t in tools]
    continued = settings.get("openai_previous_response_id") or settings.get("openai_conversation_id")
    span = ModelSpan(
        parent,
        request.model.model_name,
        [recorded for each in request.messages for recorded in _messages(each.parts, forms)],
        [*offered, *(recorder.tool_definition(name, None, None) for name in hosted)],
        provider=request.model.system,
        instructions="\n\n".join(part.content for part in parameters.instruction_parts or ()),
        continues=None if continued == "auto" else continued,
    )
    return Visit(span, partial(_finish_request, span, forms))


def _finish_request(span: ModelSpan, forms: set[str], reply: Any) -> None:
    response = reply if isinstance(reply, pai.ModelResponse) else reply.get()
    if response.state != "complete":
        return  # The reader left early. Half a sentence is no answer to judge.
    response_id = response.provider_response_id or ""
    replies = _messages(response.parts, forms)
    span.recording.state(_last_words)[span.parent] = (
        replies[-1]["parts"][-1].get("content") if replies else None
    )
    span.finish(
        replies,
        finish_reason=None if response.finish_reason in ("stop", "tool_call") else response.finish_reason,
        input_tokens=response.usage.input_tokens or None,
        output_tokens=response.usage.output_tokens or None,
        response_id=response_id or None,
        stored_as=response_id if response_id.startswith("resp_") else None,
    )


def _messages(parts: Sequence[Any], forms: set[str]) -> list[Message]:
    """What the model wrote in one go is one message."""
    messages: list[Message] = []
    for each in _each_message(parts, forms):
        if messages and messages[-1]["role"] == each["role"] == "assistant":
            messages[-1]["parts"] += each["parts"]
        else:
            messages.append(each)
    return messages


def _each_message(parts: Sequence[Any], forms: set[str]) -> Iterator[Message]:
    """`forms` names the tools that only shape the answer. To call one is to say its arguments."""
    for part in parts:
        is_call = getattr(part, "tool_name", None) not in {None, *forms}
        match part:
            case pai.SystemPromptPart():
                yield message("system", text_part(part.content))
            case pai.UserPromptPart():
                yield _from_user(part.content)
            case pai.TextPart():
                yield message("assistant", text_part(part.content))
            case pai.BaseToolCallPart() if is_call:
                yield message("assistant", tool_call_part(part.tool_call_id, part.tool_name, part.args or {}))
            case pai.BaseToolCallPart():
                yield message("assistant", text_part(part.args_as_json_str()))
            case pai.BaseToolReturnPart() if is_call:
                text, failed = part.model_response_str(wrap_if_error=False), part.outcome != "success"
                yield message("tool", tool_result_part(part.tool_call_id, text, is_error=failed))
                if part.files:
                    yield message("system", _UNREADABLE)
            case pai.RetryPromptPart() if is_call:
                text = part.model_response()
                yield message("tool", tool_result_part(part.tool_call_id, text, is_error=True))
            case pai.RetryPromptPart(content=str(feedback)):
                # A list of validation errors is left out: it only echoes what the model wrote.
                yield message("system", text_part(feedback))
            case pai.CompactionPart():
                yield message("system", _UNREADABLE)


def _from_user(content: Any) -> Message:
    items = [content] if isinstance(content, str) else content
    texts = (item.content if isinstance(item, pai.TextContent) else item for item in items)
    shown = (item for item in texts if not isinstance(item, pai.CachePoint))
    return message("user", *(text_part(item) if isinstance(item, str) else _UNREADABLE for item in shown))


def _tool_span(parent: OpenSpan, call: pai.ToolCallPart) -> ToolSpan:
    return ToolSpan(parent, call.tool_name, call.args_as_dict(), call_id=call.tool_call_id)


class _ToolCall(Visit):
    span: ToolSpan

    async def call_async(self, function: Callable[..., Awaitable[Any]], /, *args: Any, **kwargs: Any) -> Any:
        decision = self.span.before()
        if decision is None:
            return await super().call_async(function, *args, **kwargs)
        return self.refused(decision, kwargs) if isinstance(decision, Block) else decision.result

    def refused(self, block: Block, _options: dict[str, Any]) -> Any:
        return block.reason

    def gave(self, value: Any) -> Any:
        shown = pai.ToolReturnPart("", value.return_value if isinstance(value, pai.ToolReturn) else value)
        replacement = self.span.after(shown.model_response_str() if shown.files else shown.content)
        return replacement.result if isinstance(replacement, Replace) else value

    def raised(self, error: BaseException) -> None:
        if isinstance(error, ApprovalRequired | CallDeferred):
            self.span.pause()
        else:
            self.span.fail(error)


class _OutputFunctionCall(_ToolCall):
    def refused(self, block: Block, options: dict[str, Any]) -> Any:
        """Its result would end the run, so a refusal goes back to the model as a retry."""
        if not options.get("wrap_validation_errors", True):
            raise ModelRetry(block.reason)
        call = self.span.call
        raise ToolRetryError(
            pai.RetryPromptPart(block.reason, tool_name=call.name, tool_call_id=call.id or "")
        )


def _begin_tool(_manager: Any, arguments: dict[str, Any], kind: type[_ToolCall] = _ToolCall) -> Opening:
    parent, validated = current_span(), arguments["validated"]
    if parent is None or not validated.args_valid or validated.deferral:
        return None  # Nothing runs. The model's messages show the call and what became of it.
    if validated.ctx.tool_call_approved:
        parent.recording.resume()
    return kind(_tool_span(parent, validated.call))


def _begin_output_function(manager: Any, arguments: dict[str, Any]) -> Opening:
    validated = arguments["validated"]
    is_call = _runs_code(validated.tool) and not validated.ctx.partial_output
    return _begin_tool(manager, arguments, _OutputFunctionCall) if is_call else None


def _runs_code(output_tool: Any) -> bool:
    """Whether `output_type` names a function here, rather than a type."""
    return output_tool.toolset.processors[output_tool.tool_def.name]._function_schema is not None


_REQUEST = ("request_context", "run_context")
_TOOLS = "pydantic_ai.tool_manager:ToolManager"

HOOKS = (
    Hook(
        "pydantic_ai:Agent.iter",
        partial(recorder.patch_context, begin=_begin_run, when=recorder.is_watched),
        "run",
    ),
    Hook("pydantic_ai._agent_graph:model_request", spans(_begin_request), reads=_REQUEST),
    Hook(
        "pydantic_ai._agent_graph:model_request_stream",
        partial(recorder.patch_context, begin=_begin_request),
        reads=_REQUEST,
    ),
    Hook(f"{_TOOLS}.execute_tool_call", spans(_begin_tool), reads=("validated",)),
    Hook(f"{_TOOLS}.execute_output_tool_call", spans(_begin_output_function), reads=("validated",)),
)
