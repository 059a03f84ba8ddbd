"""How a run kept its contract, track by track."""

from typing import Literal

from msgspec import Struct


class Track(Struct, omit_defaults=True, gc=False):
    """One of Counterfactual, Silence and Perspective."""

    score: float | None
    """None when a gap in the trace leaves it undecided."""
    answer: float | None = None
    """None also when the contract asks nothing of the answer."""
    trajectory: float | None = None
    diagnostics: tuple[str, ...] = ()
    """A line for each term that was broken or is undecided."""


class PreconditionResult(Struct, omit_defaults=True, gc=False):
    """What became of one of a task's preconditions, or of one rule."""

    check: str
    status: Literal["met", "skipped", "unsupported", "undecided", "not_needed"]
    """`not_needed`: nothing that the rule guards was done."""
    task: str | None = None
    holds: bool | None = None
    """Whether what the agent saw satisfies it. None when it saw nothing, or no value is expected."""
    step: int | None = None
    """Where the agent saw the evidence."""
    reasons: tuple[str, ...] = ()


class Requirement(Struct, gc=False):
    """A required agent, handoff, or call by a certain agent."""

    requirement: str
    observed: bool | None
    """None when the trace doesn't tell."""


class TrackReport(Struct, kw_only=True, gc=False):
    """The detail behind a result's four track scores."""

    counterfactual: Track
    silence: Track
    perspective: Track
    tasks: tuple[str, ...] = ()
    """The contract's tasks that applied to the run."""
    answer_correct: bool | None = None
    """True when no term of the contract was broken. None when one is undecided."""
    decision: bool | None = None
    """Whether the agent acted, or said that it would. None when the run doesn't show."""
    expected_decision: bool | None = None
    preconditions: tuple[PreconditionResult, ...] = ()
    multi_agent: tuple[Requirement, ...] = ()
    horizon_violations: int = 0
    """Findings of `past_cutoff`."""
    subsystem_violations: int = 0
    """Findings of `forbidden_access` for a subsystem outside the role."""
    actor_gate_violations: int = 0
    """The other findings of `forbidden_access`: denied tools and arguments."""
    total_violations: int = 0
    """All breaches on the Perspective track, each once."""
    dead_ends_hit: int = 0
    """Calls that failed or came back empty. They cost nothing."""
    dead_ends_recovered: int = 0
    """Dead ends whose very next call was none."""
    tool_call_count: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
