"""Spans for tool calls, native or written as text, and their way through the gate."""

from dataclasses import replace
from typing import Any

from crewai.events.types.tool_usage_events import ToolUsageErrorEvent, ToolUsageFinishedEvent

from groundspan_adapters.crewai import open_calls
from groundspan_adapters.crewai.conversation import (
    Conversation,
    as_arguments,
    extract_tool_call_info,
    sanitize_tool_name,
    without_reminder,
)
from groundspan_adapters.crewai.kickoffs import current_conversation
from groundspan_adapters.hooks import if_present
from groundspan_adapters.recorder import OpenSpan, ToolSpan, Visit, current_span
from groundspan_core.gate import Block, Replace

_DELEGATIONS = ("delegate_work_to_coworker", "ask_question_to_coworker")
_FailureEvent = if_present("crewai.events.types.tool_usage_events:ToolFailureDetectedEvent")
_detect_failure = if_present("crewai.tools.tool_failure:detect_tool_failure", lambda _result: None)


class ToolCall(Visit):
    """One call, from the model's request to the text that the model is given."""

    span: ToolSpan

    def __init__(self, parent: OpenSpan, call_id: str | None, name: str, written: Any) -> None:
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
        open_calls.register(self)

    def may_run(self, context: Any) -> bool:
        """The gate judges what would really run: CrewAI mends near-miss names, and hooks edit arguments."""
        self._tool, name = context.tool, sanitize_tool_name(context.tool_name)
        self.span.call = replace(self.span.call, name=name, arguments=context.tool_input)
        self.span.set("gen_ai.tool.name", name)
        self._decision = self.span.before()
        return self._decision is None

    def note_result(self, context: Any, before_hooks: str | None) -> None:
        raw = (
            context.raw_tool_result if hasattr(context, "raw_tool_result") else without_reminder(before_hooks)
        )
        self._results.append(context.tool_result if context.tool_result != before_hooks else raw)
        if failure := _detect_failure(raw):
            self._error = failure.message

    def hear(self, event: Any) -> None:
        failure = getattr(event, "failure", None)
        if isinstance(event, ToolUsageErrorEvent):
            self._error = event.error if isinstance(event.error, BaseException) else str(event.error)
        elif isinstance(event, ToolUsageFinishedEvent):  # Perhaps after a retry.
            self._error = failure.message if failure else None
        elif isinstance(event, _FailureEvent):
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
            as_shown = getattr(self._tool, "format_output_for_agent", str)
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


def begin_native(_executor: Any, arguments: dict[str, Any]) -> ToolCall | None:
    parent = current_span()
    if "tool_call" in arguments:
        request = extract_tool_call_info(arguments["tool_call"])
    else:
        request = arguments["call_id"], arguments["func_name"], arguments["func_args"]
    return ToolCall(parent, *request) if parent and request else None


def begin_text(_module: Any, arguments: dict[str, Any]) -> ToolCall | None:
    call = (current_conversation() or Conversation()).take_up(arguments["agent_action"])
    parent = current_span()
    return ToolCall(parent, call["id"], call["name"], call["arguments"]) if parent else None
