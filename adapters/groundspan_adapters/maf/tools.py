"""Tool calls and handoffs, each through the gate."""

import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial, wraps
from types import MethodType
from typing import Any

import agent_framework as af
from agent_framework.exceptions import UserInputRequiredException

from groundspan_adapters.plain import record_tool
from groundspan_adapters.recorder import OpenSpan, ToolSpan, current_span, safely
from groundspan_core.gate import Block

_HANDOFF = "handoff_to"


async def record_model_call(
    invoke: Callable[..., Awaitable[Any]], _instance: None, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """A call that a model asked for. The framework turns a tool's exception into a result."""
    parent = current_span()
    opened = parent and _open(parent, args, kwargs)
    if not opened:
        return await invoke(*args, **kwargs)
    span, call = opened
    if decision := span.before():
        return _result_of(call, decision.reason if isinstance(decision, Block) else decision.result)
    try:
        with span.active():
            result = await invoke(*args, **kwargs)
    except af.MiddlewareTermination as stop:
        stop.result = _settle(span, call, stop.result) or stop.result
        raise
    except UserInputRequiredException:
        span.pause()
        raise
    except BaseException as error:
        safely(span.fail)(error)
        raise
    return _settle(span, call, result) or result


def record_waiting_call(parent: OpenSpan, request: af.Content) -> None:
    """A call that waits for a person. It meets the gate when it is approved."""
    call = request.function_call or request
    if call.type == "function_call" and call.name:
        _span_of(parent, call).pause()


def _span_of(parent: OpenSpan, call: af.Content, target: str | None = None) -> ToolSpan:
    arguments = dict(call.parse_arguments() or {})
    span = ToolSpan(parent, call.name or "", arguments, call_id=call.call_id, target=target)
    # As the model wrote them: the framework turns broken JSON into an argument called `raw`.
    span.set_content("gen_ai.tool.call.arguments", call.arguments or {})
    return span


@safely
def _open(
    parent: OpenSpan, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[ToolSpan, af.Content] | None:
    request = args[0] if args else kwargs["function_call_content"]
    call = request.function_call or request
    tool = kwargs["tool_map"].get(call.name)
    if tool is None:
        return None  # Nothing runs. The model's messages show the call and its refusal.
    is_handoff = getattr(tool.func, "__module__", None) == "agent_framework_orchestrations._handoff"
    target = call.name.removeprefix(f"{_HANDOFF}_") if is_handoff else None
    return _span_of(parent, call, target), call


@safely
def _settle(span: ToolSpan, call: af.Content, outcome: object) -> af.Content | None:
    """End the span. Returns what the gate put in the result's place, if anything."""
    if not isinstance(outcome, af.Content):
        outcome = af.Content.from_function_result(call.call_id or "", result=outcome)
    if outcome.type != "function_result":
        span.pause()
    elif outcome.exception is not None:
        span.fail(outcome.exception or outcome.result)
    else:
        if span.call.kind == "handoff":
            _name_target(span, outcome.result)
        if replacement := span.after(outcome.result):
            return _result_of(call, replacement.result)
    return None


def _name_target(span: ToolSpan, result: str) -> None:
    """The tool's name holds the agent's only with its odd characters replaced."""
    with suppress(ValueError, KeyError, TypeError):  # Middleware may have answered in the handoff's place.
        span.hands_off_to(json.loads(result)[_HANDOFF])


def _result_of(call: af.Content, value: object) -> af.Content:
    result = af.Content.from_function_result(
        call.call_id or "",
        result=safely(af.FunctionTool.parse_result)(value) or str(value),
        additional_properties=dict(call.additional_properties),
    )
    result.id = call.id  # Older versions take no `id` above.
    return result


def record_direct_call(
    call: Callable[..., Any], tool: af.FunctionTool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """A tool that code calls or invokes is recorded as a plain function would be."""
    parent = current_span()
    if parent is None or (isinstance(parent, ToolSpan) and parent.call.name == tool.name):
        return call(*args, **kwargs)
    injected = {
        key: value for key, value in kwargs.items() if isinstance(value, af.FunctionInvocationContext)
    }
    function = _as_function(tool, partial(call, **injected))
    if function is None:
        return call(*args, **kwargs)
    return function(*args, **{key: value for key, value in kwargs.items() if key not in injected})


@safely
def _as_function(tool: af.FunctionTool, call: Callable[..., Any]) -> Callable[..., Any] | None:
    """`call`, recorded, with the signature and kind of the tool's own function."""
    if tool.func is None:
        return None
    body = tool.func if tool._instance is None else MethodType(tool.func, tool._instance)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    return record_tool(wraps(body)(call_async if inspect.iscoroutinefunction(body) else call), tool.name)
