"""Spans for tool calls, native or written as text, and their way through the gate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import wrapt
from crewai import lite_agent
from crewai.agents import agent_executor, step_executor
from crewai.events.types.tool_usage_events import (
    ToolFailureDetectedEvent,
    ToolUsageErrorEvent,
    ToolUsageFinishedEvent,
)
from crewai.hooks import tool_hooks
from crewai.hooks.dispatch import HookAborted, InterceptionPoint
from crewai.tools.tool_failure import detect_tool_failure
from crewai.utilities.agent_utils import extract_tool_call_info

from groundspan_adapters.crewai import visits
from groundspan_adapters.crewai.conversation import Conversation, as_arguments
from groundspan_adapters.crewai.kickoffs import current_conversation
from groundspan_adapters.recorder import OpenSpan, ToolSpan, Visit, current_span, patch, safely
from groundspan_core.gate import Block, Replace

_DELEGATIONS = ("delegate_work_to_coworker", "ask_question_to_coworker")


def install() -> None:
    patch(agent_executor.AgentExecutor, "_execute_single_native_tool_call", _begin_native)
    patch(step_executor, "execute_single_native_tool_call", _begin_native)
    for module in (agent_executor, step_executor, lite_agent):
        patch(module, "execute_tool_and_check_finality", _begin_text)
    # Not a registered hook: `clear_all_tool_call_hooks()` would remove the gate, and a later hook could
    # change the arguments that it had let through.
    wrapt.wrap_function_wrapper(tool_hooks, "dispatch", _around_hooks)


class ToolCall(Visit):
    """One call, from the model's request to the text that the model is given."""

    span: ToolSpan

    def __init__(self, parent: OpenSpan, call_id: str, name: str, written: Any) -> None:
        arguments = as_arguments(written)
        known = arguments if isinstance(arguments, dict) else {}
        target = str(known.get("coworker") or "coworker") if name in _DELEGATIONS else None
        super().__init__(ToolSpan(parent, name, known, call_id=call_id, target=target))
        if known is not arguments:
            self.span.set_content("gen_ai.tool.call.arguments", written)
        self._tool: Any = None
        self._decision: Block | Replace | None = None
        self._results: list[Any] = []
        self._error: BaseException | str | None = None
        visits.register(self)

    def may_run(self, context: tool_hooks.ToolCallHookContext) -> bool:
        """The gate judges what would really run: CrewAI mends near-miss names, and hooks edit arguments."""
        self._tool = context.tool
        self.span.call = replace(self.span.call, name=context.tool_name, arguments=context.tool_input)
        self.span.set("gen_ai.tool.name", context.tool_name)
        self._decision = self.span.before()
        return self._decision is None

    def note_result(self, context: tool_hooks.ToolCallHookContext, before_hooks: str | None) -> None:
        is_rewritten = context.tool_result != before_hooks
        self._results.append(context.tool_result if is_rewritten else context.raw_tool_result)
        if failure := detect_tool_failure(context.raw_tool_result):
            self._error = failure.message

    def hear(self, event: object) -> None:
        if isinstance(event, ToolUsageErrorEvent):
            self._error = event.error if isinstance(event.error, BaseException) else str(event.error)
        elif isinstance(event, ToolUsageFinishedEvent):  # Perhaps after a retry.
            self._error = event.failure.message if event.failure else None
        elif isinstance(event, ToolFailureDetectedEvent):
            self._error = self._error or event.failure.message

    def gave(self, outcome: Any) -> Any:
        """`outcome` is a dict or a dataclass, depending on the executor."""
        fields = outcome if isinstance(outcome, dict) else vars(outcome)
        if self._decision is None:
            if self._error or not self._results:  # With no result, CrewAI refused the call.
                self.span.fail(self._error or str(fields["result"]))
            else:
                self._decision = self.span.after(self._results[-1])
        if self._decision:
            self._overrule(fields, self._decision)
        return outcome

    def _overrule(self, fields: dict[str, Any], decision: Block | Replace) -> None:
        if isinstance(decision, Block):
            text, ends_task = decision.reason, False
        else:
            as_shown = self._tool.format_output_for_agent if self._tool else str
            text = decision.result if isinstance(decision.result, str) else as_shown(decision.result)
            ends_task = bool(self._tool and self._tool.result_as_answer)
        fields["result"] = text
        if "tool_message" in fields:
            fields["tool_message"]["content"] = text
        if "raw_result" in fields:
            fields["raw_result"] = text
        # A refusal goes back to the model, also from a tool whose result would be the final answer.
        if "result_as_answer" in fields:
            fields["result_as_answer"] = ends_task
        elif not ends_task:
            fields["original_tool"] = None


def _begin_native(_executor: Any, arguments: dict[str, Any]) -> ToolCall | None:
    parent, request = current_span(), extract_tool_call_info(arguments["tool_call"])
    return ToolCall(parent, *request) if parent and request else None


def _begin_text(_module: Any, arguments: dict[str, Any]) -> ToolCall | None:
    call = (current_conversation() or Conversation()).take_up(arguments["agent_action"])
    parent = current_span()
    return ToolCall(parent, call["id"], call["name"], call["arguments"]) if parent else None


def _around_hooks(dispatch: Callable[..., Any], _module: Any, args: Any, kwargs: Any) -> Any:
    call = visits.current(ToolCall)
    if call is None:
        return dispatch(*args, **kwargs)
    point, context = args
    before_hooks = context.tool_result
    dispatched = dispatch(*args, **kwargs)
    if point is InterceptionPoint.POST_TOOL_CALL:
        safely(call.note_result)(context, before_hooks)
    elif not safely(call.may_run)(context) and call.span.gate:
        raise HookAborted(reason="stopped by groundspan")
    return dispatched
