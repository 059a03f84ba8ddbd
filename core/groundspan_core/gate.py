"""The gate: the one place where groundspan can step between an agent and its tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from groundspan_core.errors import GroundspanError

REFUSAL = "Error: groundspan stopped"
"""How each refusal of ours begins. It marks the call as prevented in a later turn's history too."""


class EnforcementError(GroundspanError):
    """A contract can't be enforced on this agent. It is the one error of ours that reaches the agent."""


@dataclass(frozen=True, eq=False)
class GatedCall:
    """A tool call or retrieval that is about to run. The gate sees the same object before and after."""

    name: str
    arguments: Mapping[str, Any]
    agent: str | None = None
    id: str | None = None
    kind: Literal["tool", "handoff", "retrieval"] = "tool"
    nested: bool = False
    """Whether another call is running around it."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The adapter's own: whatever it needs to give a later call the same effect. See `Replace.like`."""


@dataclass(frozen=True)
class Block:
    """Don't run the call, or withhold its result, and give the model this reason in its place."""

    reason: str


@dataclass(frozen=True)
class Replace:
    """Give the agent this result in place of the tool's."""

    result: Any
    like: GatedCall | None = None
    """The earlier call that this one replays. If that one steered the agent, so must this."""


@dataclass(frozen=True)
class Failed:
    """What `after` is given as the result of a call that raised."""

    error: str


class ToolGate(Protocol):
    """Asked about every call of a run, on the tool's own thread, possibly from several at once."""

    def before(self, call: GatedCall) -> Block | Replace | None:
        """None lets the call run. With either other answer it doesn't, and `after` is not asked."""

    def after(self, call: GatedCall, result: Any) -> Block | Replace | None:
        """None keeps the result. A `Failed` one can't be replaced: the exception travels on."""


@dataclass(frozen=True)
class Exchanged:
    """Messages, in the shape of the GenAI conventions."""

    kind: Literal["run_input", "model_input", "model_output", "answer"]
    agent: str | None
    messages: Sequence[Mapping[str, Any]]
    nested: bool = False
    """Whether a call is running around it. A user's message is then the calling model's words."""


@dataclass(frozen=True)
class Paused:
    """A call waits for a person. It meets `before` when it resumes, whether or not it has before."""

    call: GatedCall


@dataclass(frozen=True)
class Ungated:
    """The agent is about to get a tool that runs out of the gate's reach, as at the model's provider."""

    name: str
    is_opaque: bool = False
    """Whether it may run tools of any name, as a remote agent or a server does."""


News = Exchanged | Paused | Ungated


@runtime_checkable
class ListeningGate(ToolGate, Protocol):
    """A gate that also follows the conversation. Any gate with this method is told."""

    def hear(self, news: News) -> None:
        """Called before the agent acts on the news. An `EnforcementError` ends the run."""
