"""What a check is given: one run, its contract, and the sheet to write on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

from groundspan_core.contract import Contract
from groundspan_core.result import Claim, Finding, Place, Result, Statements, TracedValue
from groundspan_core.tracks import TrackReport
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.text.language import Language, english, language_of, others
from groundspan_scorers.text.reading import Reading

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
    statements: Statements | None = None
    unverified: list[Place] = field(default_factory=list)
    _readings: dict[int, Reading] = field(default_factory=dict)
    _analyses: dict[Callable[["Case"], Any], Any] = field(default_factory=dict)

    @property
    def language(self) -> Language:
        """That of the run's answer, or English where that has no file. The evidence is stemmed in it."""
        return self.analysis(_language)

    def reading(self, step: int) -> Reading:
        """A step's text, read once."""
        if step not in self._readings:
            self._readings[step] = Reading(self.trajectory.steps[step].text or "", self.language)
        return self._readings[step]

    def analysis(self, analyse: Callable[["Case"], T]) -> T:
        """The outcome of `analyse(self)`, worked out once however many checks and metrics ask."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        outcome: T = self._analyses[analyse]
        return outcome

    def forget(self) -> None:
        """Analyses refer back to their case, so only the garbage collector could free them otherwise."""
        self._analyses.clear()
        self._readings.clear()


def _language(case: Case) -> Language:
    run = case.trajectory
    language = Reading((run.final_answer or "")[:3000], language_of(run.prompt or "")).language
    return english() if language is others() else language


Check = Callable[[Case], Iterable[Finding]]

Metric = Callable[[Case, list[Finding]], dict[str, float | None]]
"""Gives named scores, from the findings that the contract did not silence."""
