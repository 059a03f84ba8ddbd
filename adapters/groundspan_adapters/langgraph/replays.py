"""Gives a replayed call the effect that the recorded one had: its handoff, its update, its artifact."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import ToolMessage

from groundspan_adapters.langgraph.messages import messages_in
from groundspan_adapters.langgraph.steps import is_command
from groundspan_adapters.recorder import safely

_READ_STATE = "__pregel_read"


@safely
def history_of(given: Any, config: Any) -> list[Any]:
    """The messages in the state of the graph that calls a tool."""
    for injected in given.values() if isinstance(given, dict) else ():
        held = messages_in(getattr(injected, "state", injected))
        if held and getattr(held[-1], "type", None) in ("ai", "tool"):
            return held
    read = ((config or {}).get("configurable") or {}).get(_READ_STATE)
    try:
        return messages_in(read(["messages"])) if read else []
    except KeyError:  # This graph keeps no messages.
        return []


@dataclass(frozen=True)
class Output:
    """What a tool returned, where that was a message or a `Command`."""

    value: Any
    call_id: str | None
    history: list[Any]

    def repeated(self, reply: Any, history: list[Any]) -> Any:
        """The same output for another call. Messages that it passed on become the new run's own."""
        places = {_identity(held): at - len(self.history) for at, held in enumerate(self.history)}

        def renewed(item: Any) -> Any:
            if isinstance(item, list):
                passed_on = [places[key] for key in map(_identity, item) if key in places]
                own = [renewed(each) for each in item if _identity(each) not in places]
                is_whole = len(passed_on) == len(places)
                return [*(history if is_whole else history[min(passed_on) :]), *own] if passed_on else own
            if is_command(item):
                return replace(item, update=renewed(item.update), goto=renewed(item.goto))
            if hasattr(item, "node") and hasattr(item, "arg"):  # A `Send`.
                return type(item)(item.node, renewed(item.arg))
            if isinstance(reply, ToolMessage) and self._is_reply(item):
                return reply.model_copy(update={"artifact": getattr(item, "artifact", None)})
            if isinstance(item, dict) and "messages" in item:
                return {**item, "messages": renewed(item["messages"])}
            return item

        return renewed(self.value) if isinstance(reply, ToolMessage) or is_command(self.value) else reply

    def _is_reply(self, item: Any) -> bool:
        answers = (
            item.get("tool_call_id") if isinstance(item, Mapping) else getattr(item, "tool_call_id", None)
        )
        return answers is not None and answers == self.call_id


def _identity(message: Any) -> object:
    return getattr(message, "id", None) or id(message)
