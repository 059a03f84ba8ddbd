"""What every kind of contract term has in common."""

from dataclasses import dataclass
from typing import Protocol

from groundspan_core.result import Place
from groundspan_core.trajectory import Gap, ToolCall


@dataclass(frozen=True)
class Objection:
    """Why a call or an answer breaks a term of the contract, or can't be cleared."""

    check: str
    message: str
    rule: str | None = None
    evidence: tuple[Place, ...] = ()
    undecided: bool = False
    """True when the trace doesn't show enough to tell. The message then gives the remedy."""


class Term(Protocol):
    """One rule, or all the roles, with what it must remember of one run."""

    def see_result(self, call: ToolCall, step: int, cut: bool) -> None: ...

    def see_gap(self, gap: Gap, step: int) -> None: ...

    def object_to(self, call: ToolCall | None) -> Objection | None:
        """Judge a call, or the answer when there is none. It changes no state."""
