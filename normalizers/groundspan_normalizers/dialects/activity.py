"""What a dialect makes of a span, and all that the assembly knows of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.parts import Document, Messages
from groundspan_normalizers.content.tools import Toolset

Kind = Literal["workflow", "agent", "chain", "node", "model", "tool", "retrieval", "other"]
"""A `chain` is any step of a framework or an app. It counts, as a workflow, only where it is outermost."""

_CONTENT = (
    *("name", "conversation_id", "error", "instructions", "inputs", "outputs", "tools", "unread"),
    *("input_tokens", "output_tokens", "call_id", "arguments", "result", "target"),
)


class Activity(Struct, eq=False, gc=False):
    """One span's meaning. None stands for "not recorded"."""

    kind: Kind
    span: Span
    name: str | None = None
    """Of the workflow, agent, node, model, tool or data source. A nameless retrieval is no call."""
    agent: str | None = None
    """Where the span names none, the assembly takes the enclosing one."""
    conversation_id: str | None = None
    error: str | None = None
    paused: bool = False

    # Of a model call, an agent or a workflow.
    instructions: Messages | None = None
    inputs: Messages | None = None
    outputs: Messages | None = None
    tools: Toolset | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    version: str | None = None
    unread: tuple[Any, Any] | None = None
    """A scope's input and output as recorded, until the assembly needs them."""
    runs_every_tool: bool = False
    """Its SDK runs each call that needs no approval, so a call that it ends on and never ran waits."""
    continues: bool = False
    """An agent's later inputs add only its tools' results, so one that is not recorded hides nothing."""

    # Of a tool call or a retrieval, whose result is its documents.
    call_id: str | None = None
    arguments: Any = None
    """Also a scope's input, where that shows no question."""
    result: Any = None
    target: str | None = None
    """The agent that the call hands over to."""
    prevented: bool = False

    content_switch: str | None = None
    """How to make this span's producer record content."""

    # Set by the assembly.
    parent: "Activity | None" = None
    """The nearest enclosing activity."""
    owner: "Activity | None" = None
    """The nearest enclosing workflow, agent, tool call or retrieval."""
    within: "Activity | None" = None
    """The nearest enclosing tool call or retrieval."""
    has_model: bool = False
    """Whether a model call lies below it, other than inside one of its tools."""
    lacks_instructions: bool = False
    """Whether it is known only by its state, which leaves out the system prompt."""
    documents: tuple[Document, ...] = ()
    """What it retrieved, or what retrievals inside it did."""

    def fill(self, other: "Activity") -> None:
        """Takes what it lacks from another record of the same thing."""
        for field in _CONTENT:
            if getattr(self, field) is None:
                setattr(self, field, getattr(other, field))
        self.paused = self.paused or other.paused
        self.prevented = self.prevented or other.prevented


@dataclass(frozen=True)
class Dialect:
    """One producer's way to describe spans. Plug-ins register one under `groundspan.dialects`."""

    name: str
    read: Callable[[Span, HistoryReader], Activity | None]
    """None leaves the span to the next dialect. Log records are among the span's events."""
    marks: frozenset[str] = frozenset()
    """A built-in dialect is asked only about spans that have one of these attributes."""
