"""What a check is given: one run, its contract, and the sheet to write on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from groundspan_core.contract import Contract
from groundspan_core.result import Finding, TracedValue
from groundspan_core.trajectory import Trajectory

T = TypeVar("T")


@dataclass(slots=True)
class Case:
    """One run under judgement."""

    trajectory: Trajectory
    contract: Contract
    """An empty one when the user gave none."""
    undecided: list[str] = field(default_factory=list)
    """A check adds what a gap kept it from judging. Any entry keeps the run from passing."""
    values: list[TracedValue] = field(default_factory=list)
    _analyses: dict[Callable[["Case"], Any], Any] = field(default_factory=dict)

    def analysis(self, analyse: Callable[["Case"], T]) -> T:
        """The outcome of `analyse(self)`, worked out once however many checks and metrics ask."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        outcome: T = self._analyses[analyse]
        return outcome


Check = Callable[[Case], Iterable[Finding]]

Metric = Callable[[Case, list[Finding]], dict[str, float | None]]
"""Gives named scores, from the findings that the contract did not silence."""
