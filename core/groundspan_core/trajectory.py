"""The canonical trajectory: one run, in the one shape that every scorer reads."""

from dataclasses import dataclass
from inspect import getdoc
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from groundspan_core.field_docs import describe_fields

SCHEMA_VERSION: Final = 1

ANSWER_TOOLS: Final = ("final_answer", "final_output", "final_result", "set_model_response")
"""Frameworks' names for a tool whose only job is to deliver the answer."""

StepKind = Literal["instruction", "user", "heard", "document", "result", "said", "call"]
GapKind = Literal[
    "no_content", "cut_content", "missing_spans", "dropped_attributes", "no_tool_definitions", "incomplete"
]


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_extra=describe_fields)


def _describe_part(schema: dict[str, Any], part: type) -> None:
    schema["description"] = getdoc(part)
    describe_fields(schema, part)


class _Light:
    """For the parts of which a run has many. A dataclass costs a fraction of a model to make and to read.

    Pydantic still validates one when it reads a Trajectory.
    """

    __slots__ = ()
    __pydantic_config__ = ConfigDict(json_schema_extra=_describe_part)


class ToolDefinition(_Model):
    """A tool that was offered to a model."""

    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    """The JSON Schema of its arguments, or null when the trace has none."""
    agents: tuple[str, ...] = ()
    """The agents that were offered this definition. Empty means any."""
    read_only: bool | None = None
    """MCP's `readOnlyHint`, where the definition has one."""


@dataclass(slots=True, kw_only=True)
class ToolCall(_Light):
    """One call that the model asked for or the agent's code made, whether or not it ran."""

    name: str
    arguments: dict[str, Any] | None = None
    """Null when they were not recorded, or were no JSON object."""
    result: Any = None
    """What the agent was shown, unwrapped: a JSON value where the text was a structure, else the text."""
    error: str | None = None
    """Set by a failed span, or by a result that is itself a failure."""
    agent: str | None = None
    id: str | None = None
    kind: Literal["tool", "handoff", "retrieval"] = "tool"
    target: str | None = None
    """The agent that a handoff goes to."""
    malformed_arguments: str | None = None
    """What the model wrote in place of a JSON object."""
    offered: bool | None = None
    """Whether the calling agent had this tool; null when the trace doesn't tell."""
    by_model: bool = True
    """False when the recorded model calls show that code, not a model, chose the call."""
    outcome: Literal["returned", "unknown", "paused", "prevented"] = "returned"
    """`returned` covers errors too. `unknown`: no result was recorded. `prevented`: our gate blocked it."""
    resumed: bool = False
    """True when it had waited for a person, as a call does that its framework holds for approval."""
    span_id: str | None = None
    """The tool's span, else the span of the model call that asked for it."""
    start_ns: int | None = None
    end_ns: int | None = None

    def resumes(self, paused: "ToolCall") -> bool:
        """Whether it is that call, going on. A person may have edited its arguments, but not its id."""
        is_same = self.id == paused.id if self.id and paused.id else self.arguments == paused.arguments
        return is_same and self.name == paused.name


@dataclass(slots=True, kw_only=True)
class Step(_Light):
    """One thing that one agent saw or did.

    An agent sees an `instruction`, a `user` turn, another agent's words (`heard`), a `document` or a
    call's `result`. It acts by text (`said`) or by a `call`. What it saw stands once, just before the
    first act that could have used it. So a call's evidence is the same agent's earlier steps, and
    parallel calls read call, call, result, result.
    """

    kind: StepKind
    agent: str | None = None
    text: str | None = None
    """Null for a `call` and a `result`, whose content is on the ToolCall."""
    call: int | None = None
    """The call made, answered, or that fetched this document. Resolve it with `Trajectory.call_of`."""
    source: str | None = None
    """A document's id, or the agent whose words were heard."""
    earlier: bool = False
    """True for history: an earlier turn, which counts as evidence and is not judged again."""
    cut: bool = False
    """True when the trace holds only part of what the agent saw here."""
    span_id: str | None = None


@dataclass(slots=True, kw_only=True)
class ModelCall(_Light):
    """One request to a language model."""

    agent: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None
    span_id: str | None = None
    start_ns: int | None = None
    end_ns: int | None = None


class Handoff(_Model):
    """A recorded passing of control from one agent or graph node to another."""

    source: str | None
    target: str
    step: int
    """How many steps came before it."""
    span_id: str | None = None


class Gap(_Model):
    """Something that the telemetry doesn't show."""

    kind: GapKind
    message: str
    remedy: str | None = None
    """The setting that would supply what is missing."""
    step: int | None = None
    """How many steps came before it, where that is known. Steps before a gap are judged in full."""
    span_id: str | None = None


class Trajectory(_Model):
    """One run, self-contained."""

    schema_version: Literal[1] = SCHEMA_VERSION
    run_id: str
    trace_id: str | None = None
    conversation_id: str | None = None
    span_id: str | None = None
    """The run's outermost span."""
    name: str | None = None
    """The agent or workflow that the run is of."""
    version: str | None = None
    framework: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    start_ns: int | None = None
    """The run's own "now". Null for inputs that carry no time."""
    end_ns: int | None = None
    prompt: str | None = None
    final_answer: str | None = None
    """Also the text of the last `said` step of this turn."""
    expected: str | None = None
    """The right answer, where the input gives one. A judge scores `answer_correctness` against it."""
    error: str | None = None
    """What the run raised."""
    paused: bool = False
    """Whether it stopped to wait for a person. The conversation's next run then resumes it."""
    agents: list[str] = Field(default_factory=list)
    tools: list[ToolDefinition] | None = None
    """Null when the trace doesn't say what was offered."""
    tool_calls: list[ToolCall] = Field(default_factory=list)
    """This turn's calls, in the model's order, each once."""
    earlier_calls: list[ToolCall] = Field(default_factory=list)
    steps: list[Step] = Field(default_factory=list)
    model_calls: list[ModelCall] = Field(default_factory=list)
    handoffs: list[Handoff] = Field(default_factory=list)
    gaps: list[Gap] = Field(default_factory=list)

    def call_of(self, step: Step) -> ToolCall:
        """The call that a step refers to."""
        if step.call is None:
            raise ValueError(f"this {step.kind} step refers to no call")
        return (self.earlier_calls if step.earlier else self.tool_calls)[step.call]
