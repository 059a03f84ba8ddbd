"""Where the framework is wrapped."""

from collections.abc import Callable
from functools import cache
from typing import Any

import wrapt
from agent_framework import BaseChatClient, ContextProvider, Executor, FunctionTool

from groundspan_adapters.maf import models, providers, runs, tools
from groundspan_adapters.recorder import each_subclass


@cache
def install() -> None:
    for runnable in runs.RUNNABLE:
        _wrap_with_overrides(runnable, "run", runs.record_run)
    _wrap_with_overrides(BaseChatClient, "_inner_get_response", models.record_request)
    _wrap_with_overrides(ContextProvider, "before_run", providers.record_context)
    wrapt.wrap_function_wrapper(Executor, "execute", runs.record_node)
    wrapt.wrap_function_wrapper(FunctionTool, "__call__", tools.record_direct_call)
    # Unlike the tool's `invoke`, this is outside all middleware: it sees handoffs, the model's own
    # arguments, and the result that the model gets.
    wrapt.wrap_function_wrapper("agent_framework._tools", "_auto_invoke_function", tools.record_model_call)


def _wrap_with_overrides(base: Any, method: str, wrapper: Callable[..., Any]) -> None:
    """Wrap a method in a class and in each subclass that overrides it, also those defined later."""

    def wrap(cls: type[object]) -> None:
        own = vars(cls).get(method)
        if own is not None and getattr(own, "_self_wrapper", None) is not wrapper:
            wrapt.wrap_function_wrapper(cls, method, wrapper)

    each_subclass(base, wrap)
