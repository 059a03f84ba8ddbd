"""Puts the gate after the program's own tool hooks, in both of the ways that CrewAI has run them."""

from collections.abc import Callable
from contextvars import Token
from typing import Any

from groundspan_adapters.crewai import open_calls
from groundspan_adapters.crewai.tools import ToolCall
from groundspan_adapters.hooks import if_present
from groundspan_adapters.recorder import OpenSpan, current_span, safely
from groundspan_adapters.recorder.spans import CURRENT

_Aborted = if_present("crewai.hooks.dispatch:HookAborted", None)
_AFTER = if_present("crewai.hooks.dispatch:InterceptionPoint.POST_TOOL_CALL", None)

ToolHook = Callable[[Any], Any]


def around_dispatch(dispatch: Callable[..., Any], _module: Any, args: Any, kwargs: Any) -> Any:
    if current_span() is None:
        return dispatch(*args, **kwargs)
    point, context = (*args, *kwargs.values())[:2]
    before_hooks = context.tool_result
    dispatched = dispatch(*args, **kwargs)
    if point is _AFTER:
        _read(context, before_hooks)
    elif _is_stopped(context):
        raise _Aborted(reason="stopped by groundspan")
    return dispatched


def with_gate(get_hooks: Callable[..., list[ToolHook]], _module: Any, args: Any, kwargs: Any) -> Any:
    hooks = get_hooks(*args, **kwargs)

    def gated(context: Any) -> bool | None:
        try:
            if any(hook(context) is False for hook in hooks):
                return False
        except Exception:  # CrewAI runs the tool after a hook has raised.
            if _is_stopped(context):
                return False
            raise
        return False if _is_stopped(context) else None

    return [gated] if current_span() else hooks


def with_reader(get_hooks: Callable[..., list[ToolHook]], _module: Any, args: Any, kwargs: Any) -> Any:
    hooks = get_hooks(*args, **kwargs)

    def read(context: Any) -> Any:
        before_hooks = context.tool_result
        try:
            for hook in hooks:
                if (rewritten := hook(context)) is not None:
                    context.tool_result = rewritten
        finally:
            _read(context, before_hooks)
        return context.tool_result

    return [read] if current_span() else hooks


class _InlineCall(ToolCall):
    """A call that an executor makes in no function of its own, so that only the hooks show it."""

    token: Token[OpenSpan | None]
    leave_mirror: Callable[[], object]


def _is_stopped(context: Any) -> bool:
    call = open_calls.current(ToolCall) or _begin_inline(context)
    return call is not None and not safely(call.may_run)(context) and call.span.gate is not None


@safely
def _begin_inline(context: Any) -> ToolCall | None:
    if (parent := current_span()) is None:
        return None
    call = _InlineCall(parent, None, context.tool_name, context.tool_input)
    call.token, call.leave_mirror = CURRENT.set(call.span), call.span.enter_mirror()
    return call


@safely
def _read(context: Any, before_hooks: str | None) -> None:
    if (call := open_calls.current(ToolCall)) is None:
        return
    call.note_result(context, before_hooks)
    if isinstance(call, _InlineCall):
        call.leave_mirror()
        CURRENT.reset(call.token)
        context.tool_result = call.complete({"result": context.tool_result})["result"]
