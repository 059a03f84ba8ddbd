"""Hooks CrewAI for the whole process."""

from collections.abc import Callable
from functools import cache
from typing import Any

import wrapt
from crewai.events.event_bus import CrewAIEventsBus

from groundspan_adapters.crewai import kickoffs, knowledge, models, observed, tools, visits
from groundspan_adapters.recorder import safely


@cache
def install() -> None:
    for part in (observed, kickoffs, models, tools, knowledge):
        part.install()
    wrapt.wrap_function_wrapper(CrewAIEventsBus, "emit", _emit)


def _emit(emit: Callable[..., Any], _bus: Any, args: Any, kwargs: Any) -> Any:
    """Tokens and tool failures show only in events, which we read on the thread that sends them."""
    if call := visits.current(models.ModelCall) or visits.current(tools.ToolCall):
        safely(call.hear)(kwargs.get("event") or args[-1])
    return emit(*args, **kwargs)
