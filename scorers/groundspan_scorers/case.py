"""What a check is given: one run, its contract, and the sheet to write on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

from groundspan_core.contract import Contract
from groundspan_core.result import Claim, Finding, Result, TracedValue
from groundspan_core.tracks import TrackReport
from groundspan_core.trajectory import Trajectory

T = TypeVar("T")


@dataclass(slots=True)
class Assessment:
    """How well the evidence supports a run's answers."""

    claims: list[Claim]
    probability: float | None
    """That an answer is hallucinated. None where there is nothing to judge."""


class ClaimTier(Protocol):
    """A tier that works among the checks, on the claims: a local model."""

    @property
    def key(self) -> str:
        """Names the tier, its model and its settings. Stored results are keyed by it."""

    def review(self, case: "Case", by_rules: Assessment) -> Assessment:
        """Revise what the rules made of the claims, leaving those that are `proven` as they are."""


@runtime_checkable
class Reviewer(Protocol):
    """A tier that works after the checks, on whole runs: a judge."""

    @property
    def key(self) -> str:
        """As for a ClaimTier."""

    def revise(self, scored: Sequence[tuple[Trajectory, Result]], contract: Contract) -> list[Result]:
        """The rules' results, revised, in the same order."""


Support = ClaimTier | Reviewer
"""A tier above the rules."""


@dataclass(slots=True)
class Case:
    """One run under judgement."""

    trajectory: Trajectory
    contract: Contract
    """An empty one when the user gave none."""
    undecided: list[str] = field(default_factory=list)
    """A check adds what a gap kept it from judging. Any entry keeps the run from passing."""
    values: list[TracedValue] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    tracks: TrackReport | None = None
    support: ClaimTier | None = None
    """None leaves the claims to the rules."""
    _analyses: dict[Callable[["Case"], Any], Any] = field(default_factory=dict)

    def analysis(self, analyse: Callable[["Case"], T]) -> T:
        """The outcome of `analyse(self)`, worked out once however many checks and metrics ask."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        outcome: T = self._analyses[analyse]
        return outcome

    def forget(self) -> None:
        """Analyses refer back to their case, so only the garbage collector could free them otherwise."""
        self._analyses.clear()


Check = Callable[[Case], Iterable[Finding]]

Metric = Callable[[Case, list[Finding]], dict[str, float | None]]
"""Gives named scores, from the findings that the contract did not silence."""
