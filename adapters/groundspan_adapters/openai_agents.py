"""The OpenAI Agents SDK. Its own tracing is left alone: it may be off, and it can't stop a call."""

import json
from contextlib import suppress
from typing import Any

from agents import tool as tooling
from agents.agent import Agent
from agents.items import ItemHelpers, ToolCallOutputItem
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.models.interface import Model
from agents.run_internal.run_steps import NextStepRunAgain, SingleStepResult
from agents.run_state import RunState

from groundspan_adapters.hooks import Hook, spans
from groundspan_adapters.recorder import (
    ModelSpan,
    Opening,
    OpenSpan,
    RunOpener,
    ToolSpan,
    Visit,
    current_span,
    is_watched,
    mark,
    open_agent,
    tool_definition,
)
from groundspan_adapters.responses import hides_results, messages_of, text_of
from groundspan_adapters.turns import Team, Within
from groundspan_core.gate import Block, Replace, Ungated

Arguments = dict[str, Any]


def attach(target: Any, open_run: RunOpener) -> bool:
    return mark(target, Agent, open_run)


def _begin_run(_runner: object, given: Arguments) -> Opening:
    agent, asked = given["starting_agent"], given["input"]
    if not is_watched(agent):
        return None
    inputs = messages_of(asked._original_input if isinstance(asked, RunState) else asked)
    span = open_agent(agent, agent.name, inputs, framework="openai_agents", workflow=True)
    if span is None:
        return None
    if isinstance(asked, RunState):
        span.recording.resume()
    session_id = getattr(given.get("session"), "__dict__", {}).get("session_id")  # A property may raise.
    group_id = getattr(given.get("run_config"), "group_id", None)
    if conversation := session_id or given.get("conversation_id") or group_id:
        span.recording.set_conversation(str(conversation))
    return _Run(span)


class _Run(Team):
    _stream: Any = None

    def takes_over(self, value: Any) -> bool:
        if task := getattr(value, "run_loop_task", None):
            self._stream = value
            task.add_done_callback(lambda _task: self.close())  # It may be cancelled before it starts.
        return task is not None

    def gave(self, value: Any) -> Any:
        result = self._stream or value
        for waiting in result.interruptions:
            # An agent that is used as a tool has recorded its own.
            if self.speaker and self.speaker.agent == waiting.agent.name:
                _span_of(self.speaker, waiting).pause()
        if result.interruptions and isinstance(self.span.parent, ToolSpan):
            self.span.parent.pause()
        self.span.finish(result.final_output if isinstance(result.final_output, str) else None)
        return value

    def close(self) -> None:
        self._stream = None  # The recording must not keep the user's context alive.
        super().close()


def _begin_turn(_module: object, given: Arguments) -> Opening:
    run = _Run.current()
    return run.turn(given["bindings"].public_agent.name) if run else None


def _begin_request(model: Model, given: Arguments) -> Opening:
    parent = current_span()
    if parent is None or isinstance(parent, ModelSpan):  # One model may pass the request to another.
        return None
    offered = [
        tool_definition(h.tool_name, h.tool_description, h.input_json_schema) for h in given["handoffs"]
    ]
    for tool in given["tools"]:
        if isinstance(tool, tooling.FunctionTool):
            offered.append(
                tool_definition(tool.name, tool.description, _as_declared(tool.params_json_schema))
            )
        else:
            parent.tell_gate(Ungated(tool.name))
            offered.append(tool_definition(tool.name, None, None))
    name, conversation = getattr(model, "model", None), given.get("conversation_id")
    span = ModelSpan(
        parent,
        name if isinstance(name, str) else None,
        messages_of(given["input"]),
        offered,
        provider="openai" if type(model).__name__.startswith("OpenAI") else None,
        instructions=given["system_instructions"],
        continues=conversation or given.get("previous_response_id"),
    )
    if given.get("prompt"):
        span.gap("cut_content", "the prompt is stored at the provider", "give the agent `instructions`")
    return _Request(span, conversation)


def _as_declared(schema: dict[str, Any]) -> dict[str, Any]:
    """A strict schema requires every argument, also those that the function can do without."""
    optional = {
        name
        for name, field in schema.get("properties", {}).items()
        if isinstance(field, dict) and ("default" in field or {"type": "null"} in field.get("anyOf", ()))
    }
    return {**schema, "required": [name for name in schema.get("required", ()) if name not in optional]}


class _Request(Visit):
    span: ModelSpan

    def __init__(self, span: ModelSpan, conversation: str | None) -> None:
        super().__init__(span)
        self._conversation = conversation

    def yielded(self, item: Any) -> None:
        if item.type in ("response.completed", "response.incomplete"):
            self._record(item.response, item.response.id)

    def gave(self, value: Any) -> Any:
        if hasattr(value, "output"):
            self._record(value, value.response_id)
        return value

    def _record(self, response: Any, response_id: str | None) -> None:
        outputs = messages_of(response.output)
        if hides_results(outputs):
            remedy = "ask for them with `response_include`, where the provider offers that"
            self.span.gap("cut_content", "a hosted tool's results were not returned", remedy)
        response_id = None if response_id == FAKE_RESPONSES_ID else response_id
        self.span.finish(
            outputs,
            input_tokens=getattr(response.usage, "input_tokens", None),
            output_tokens=getattr(response.usage, "output_tokens", None),
            response_id=response_id,
            stored_as=self._conversation or response_id,
        )


def _span_of(parent: OpenSpan, call: Any, target: str | None = None) -> ToolSpan:
    arguments = None
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(call.arguments)
    named = arguments if isinstance(arguments, dict) else {}
    return ToolSpan(parent, call.name or "", named, call_id=call.call_id, target=target)


def _begin_call(executor: Any, given: Arguments) -> Opening:
    if (parent := current_span()) is None:
        return None
    call = _Call(_span_of(parent, given["tool_call"]), executor, given)
    decision = call.span.before()
    return Replace(call.substitute(decision)) if decision else call


class _Call(Visit):
    """A function tool's call, from its input guardrails to its output guardrails."""

    span: ToolSpan

    def __init__(self, span: ToolSpan, executor: Any, given: Arguments) -> None:
        super().__init__(span)
        self._executor, self._call, self._state = executor, given["tool_call"], given["task_state"]

    def gave(self, value: Any) -> Any:
        verdicts = (each.output.behavior for each in self._executor.tool_input_guardrail_results)
        if isinstance(value, str) and any(verdict.get("message") is value for verdict in verdicts):
            self.span.fail(value)
        shown = _output(self._call, value)
        replacement = self.span.after(value if isinstance(shown, str) else text_of(shown))
        return self.substitute(replacement) if replacement else value

    def substitute(self, decision: Block | Replace) -> Any:
        """The SDK would check it against the tool's output schema, and may have filed the real result."""
        result = _result_of(decision)
        key = id(self._state.tool_run)
        getattr(self._executor, "schema_bypassed_tool_runs", {key}).add(key)  # Both are new in 0.20.
        if filed := getattr(self._executor, "output_items_by_tool_run", {}).get(key):
            filed.output, filed.raw_item["output"] = result, _output(self._call, result)
        return result


def _result_of(decision: Block | Replace) -> Any:
    return decision.reason if isinstance(decision, Block) else decision.result


def _output(call: Any, result: object) -> Any:
    return ItemHelpers.tool_call_output_item(call, result)["output"]


def _begin_handoff(_module: object, given: Arguments) -> Opening:
    if (parent := current_span()) is None:
        return None
    chosen = given["run_handoffs"][0]  # The SDK refuses any others.
    span = _span_of(parent, chosen.tool_call, chosen.handoff.agent_name)
    decision = span.before()
    if decision is None:
        return Visit(span, lambda step: _settle_handoff(span, step))
    if isinstance(decision, Replace) and decision.like and decision.like.kind == "handoff":
        return None
    agent, result = given["public_agent"], _result_of(decision)
    answers = [
        ToolCallOutputItem(agent, ItemHelpers.tool_call_output_item(each.tool_call, result), result)
        for each in given["run_handoffs"]
    ]
    stays = SingleStepResult(
        original_input=given["original_input"],
        model_response=given["new_response"],
        pre_step_items=given["pre_step_items"],
        new_step_items=[*given["new_step_items"], *answers],
        next_step=NextStepRunAgain(),
        tool_input_guardrail_results=list(given.get("tool_input_guardrail_results") or ()),
        tool_output_guardrail_results=list(given.get("tool_output_guardrail_results") or ()),
    )
    return Replace(stays)


def _settle_handoff(span: ToolSpan, step: Any) -> None:
    raws = (item.raw_item for item in step.generated_items if isinstance(item.raw_item, dict))
    answer = next((raw for raw in raws if raw.get("call_id") == span.call.id and "output" in raw), {})
    if isinstance(step.next_step, NextStepRunAgain):
        span.fail(str(answer.get("output")))
        return
    span.hands_off_to(step.next_step.new_agent.name)
    if replacement := span.after(answer.get("output", "")):
        answer["output"] = str(replacement.result)


def _fail(error: BaseException | str) -> None:
    if isinstance(span := current_span(), ToolSpan):
        span.fail(error)


def _begin_served_call(_server: object, _given: Arguments) -> Opening:
    span = current_span()
    return _ServedCall(span) if isinstance(span, ToolSpan) else None


class _ServedCall(Within):
    def gave(self, value: Any) -> Any:
        if getattr(value, "isError", False) or getattr(value, "is_error", False):
            texts = (getattr(part, "text", "") for part in value.content)
            self.span.fail("\n".join(texts) or "The tool failed.")
        return value


def _record_rejection(_module: object, given: Arguments) -> None:
    if parent := current_span():
        _span_of(parent, given["tool_call"]).fail(
            given.get("rejection_message") or "The call was not approved."
        )


_LOOP = "agents.run_internal.run_loop"
_EXECUTION = "agents.run_internal.tool_execution"
_RESOLUTION = "agents.run_internal.turn_resolution"
_starts = spans(_begin_run, when=lambda _runner: True)
_REQUEST = ("system_instructions", "input", "tools", "handoffs")
_HANDOFF = (
    "run_handoffs",
    "public_agent",
    "original_input",
    "new_response",
    "pre_step_items",
    "new_step_items",
)

HOOKS = (
    Hook("agents.run:AgentRunner.run", _starts, "run", ("starting_agent", "input")),
    Hook("agents.run:AgentRunner.run_streamed", _starts, "run", ("starting_agent", "input")),
    Hook("agents.run:start_streaming", spans(lambda _module, _given: _Run.current()), "run"),
    Hook("agents.run:run_single_turn", spans(_begin_turn), reads=("bindings",)),
    Hook("agents.run:resolve_interrupted_turn", spans(_begin_turn), reads=("bindings",)),
    Hook(f"{_LOOP}:run_single_turn_streamed", spans(_begin_turn), reads=("bindings",)),
    Hook(f"{_LOOP}:resolve_interrupted_turn", spans(_begin_turn), reads=("bindings",)),
    Hook("agents.models.interface:Model.get_response", spans(_begin_request, overrides=True), reads=_REQUEST),
    Hook(
        "agents.models.interface:Model.stream_response", spans(_begin_request, overrides=True), reads=_REQUEST
    ),
    Hook(
        f"{_EXECUTION}:_FunctionToolBatchExecutor._execute_single_tool_body",
        spans(_begin_call),
        reads=("tool_call", "task_state"),
    ),
    Hook(f"{_RESOLUTION}:execute_handoffs", spans(_begin_handoff), reads=_HANDOFF),
    # The SDK turns each of these failures into a text that looks like any other result.
    Hook(
        "agents.tool:maybe_invoke_function_tool_failure_error_function",
        spans(lambda _module, given: _fail(given["error"])),
        "detail",
        ("error",),
    ),
    Hook(
        "agents.exceptions:ToolTimeoutError.__init__",
        spans(lambda *_: _fail("The tool timed out.")),
        "detail",
    ),
    Hook("agents.mcp.server:MCPServer.call_tool", spans(_begin_served_call, overrides=True), "detail"),
    Hook(f"{_EXECUTION}:function_rejection_item", spans(_record_rejection), "detail", ("tool_call",)),
    Hook(f"{_RESOLUTION}:function_rejection_item", spans(_record_rejection), "detail", ("tool_call",)),
)
