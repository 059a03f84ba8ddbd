"""The gate: the one place where groundspan can step between an agent and its tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True, eq=False)
class GatedCall:
    """A tool call or retrieval that is about to run. The gate sees the same object before and after."""

    name: str
    arguments: Mapping[str, Any]
    agent: str | None = None
    id: str | None = None
    kind: Literal["tool", "handoff", "retrieval"] = "tool"


@dataclass(frozen=True)
class Block:
    """Don't run the call, and give the model this reason as its result."""

    reason: str


@dataclass(frozen=True)
class Replace:
    """Give the agent this result in place of the tool's."""

    result: Any


@dataclass(frozen=True)
class Failed:
    """What `after` is given as the result of a call that raised."""

    error: str


class ToolGate(Protocol):
    """Asked about every call of a run, on the tool's own thread, possibly from several at once."""

    def before(self, call: GatedCall) -> Block | Replace | None:
        """None lets the call run. With either other answer it doesn't, and `after` is not asked."""

    def after(self, call: GatedCall, result: Any) -> Replace | None:
        """None keeps the result. A `Failed` one can't be replaced: the exception travels on."""
