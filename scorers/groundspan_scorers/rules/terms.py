"""What every kind of contract term has in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple, get_args

from groundspan_core.paths import ABSENT, value_at
from groundspan_core.result import Place, Severity
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.facts import identity, quoted

RECORD_CONTENT = "Record tool arguments and results in full."

TrackName = Literal["counterfactual", "silence", "perspective"]
TRACKS: tuple[TrackName, ...] = get_args(TrackName)
SCORE_NAMES = (*(f"{track}_score" for track in TRACKS), "overall_score")
Part = tuple[TrackName, Literal["answer", "trajectory"]]


@dataclass(frozen=True)
class Objection:
    """Why a call or an answer breaks a term of the contract, or can't be cleared."""

    check: str
    message: str
    rule: str | None = None
    evidence: tuple[Place, ...] = ()
    undecided: bool = False
    """True when the trace doesn't show enough to tell. The message then gives the remedy."""
    severity: Severity = "error"
    argument: str | None = None
    value: str | None = None
    task: str | None = None
    subsystem: str | None = None
    """The subsystem that was out of bounds."""
    missing: str | None = None
    """The tool that should have come before."""
    lowers: tuple[Part, ...] = ()
    """Empty for the trajectory part of its check's track."""


class Seen(NamedTuple):
    """A call whose end the agent was shown."""

    call: ToolCall
    step: int
    cut: bool = False


class Doubt(NamedTuple):
    """A point at which something may have happened out of sight."""

    step: int
    reason: str


def undecided(check: str, rule: str, reason: str) -> Objection:
    return Objection(check, f'The rule "{rule}" is undecided. {reason}', rule, undecided=True)


def has_hidden_arguments(call: ToolCall) -> bool:
    return call.arguments is None and call.malformed_arguments is None


def missing_arguments(call: ToolCall) -> str:
    return f"The arguments of {call.name} are missing. {RECORD_CONTENT}"


def matches_any(name: str | None, patterns: Iterable[str]) -> bool:
    return any(pattern == name or fnmatchcase(name or "", pattern) for pattern in patterns)


def subject_of(call: ToolCall | None, names: Iterable[str]) -> tuple[Any, ...] | None:
    """What a call is about: its values of these arguments. None when it lacks one."""
    values = [value_at(call and call.arguments, name) for name in names]
    return None if ABSENT in values else tuple(map(identity, values))


def about(call: ToolCall, names: Iterable[str]) -> str:
    values = ((name, value_at(call.arguments, name)) for name in names)
    return ", ".join(f"no {name}" if v is ABSENT else f"{name} {quoted(v, 60)}" for name, v in values)


def act(call: ToolCall | None, names: Iterable[str] = ()) -> str:
    """The start of a message: what the agent did."""
    if call is None:
        return "the answer was given"
    subject = about(call, names)
    return f"{call.name} was called for {subject}" if subject else f"{call.name} was called"
