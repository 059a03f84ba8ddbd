"""What the report keeps of a batch. Its size doesn't grow with the number of runs."""

from bisect import insort
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from groundspan_core.result import Finding, Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.proof import SEVERITY_ORDER, Spot, proof, run_name
from groundspan_exporters.terminal.silencers import silencer
from groundspan_exporters.titles import mark_words
from groundspan_exporters.totals import Totals

MAX_ROWS = 20
MAX_GROUPS = 1000
MAX_EXAMPLES = 5
MAX_SILENCERS = 10
MAX_REASONS = 10

_VERDICT_ORDER = {"fail": 0, "unscored": 1, "pass": 2}


class Row(NamedTuple):
    rank: tuple[int, bool, int, str]
    verdict: str
    run: str
    agent: str
    prompt: str
    calls: int
    overall: float
    """Negative where there is no score."""
    checks: tuple[tuple[str, str], ...]
    """The severity and name of each check that found something."""


class Example(NamedTuple):
    rank: tuple[int, str, int]
    run: str
    message: str
    span_id: str
    spots: tuple[Spot, ...]
    finding: str
    marked: str


@dataclass
class Group:
    """The findings that share a problem."""

    first: Finding
    severity: str
    runs_by_severity: Counter[str] = field(default_factory=Counter)
    """Each run counts once, under the worst that it had."""
    examples: list[Example] = field(default_factory=list)
    silencers: list[str] = field(default_factory=list)
    findings: int = 0

    @property
    def runs(self) -> int:
        """Those in which it had the group's severity."""
        return self.runs_by_severity[self.severity]

    @property
    def milder(self) -> str:
        others = self.runs_by_severity.total() - self.runs
        return f", milder in {others:,} more" if others else ""

    def add(self, trajectory: Trajectory, result: Result, finding: Finding) -> None:
        self.findings += 1
        self.severity = min(self.severity, finding.severity, key=SEVERITY_ORDER.__getitem__)
        self.silencers = sorted({*self.silencers, silencer(finding)})[:MAX_SILENCERS]
        rank = (SEVERITY_ORDER[finding.severity], trajectory.run_id, finding.at.step if finding.at else 0)
        if len(self.examples) == MAX_EXAMPLES and rank >= self.examples[-1].rank:
            return
        message, span_id = finding.message[:600], finding.span_id or ""
        insort(
            self.examples,
            Example(
                rank,
                run_name(result),
                message,
                span_id,
                tuple(proof(trajectory, finding)),
                finding.id,
                mark_words(finding),
            ),
        )
        del self.examples[MAX_EXAMPLES:]


@dataclass
class Tally:
    totals: Totals = field(default_factory=Totals)
    rows: list[Row] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)
    ungrouped: int = 0
    """Findings that came after there were MAX_GROUPS groups."""
    reasons: Counter[str] = field(default_factory=Counter)
    """Why runs were unscored."""
    ignored: int = 0
    dismissed: int = 0
    traced: int = 0
    warned: int = 0
    """Runs that passed with a warning."""

    def add(self, trajectory: Trajectory, result: Result) -> None:
        self.totals.add(result)
        self.ignored += result.ignored
        self.dismissed += sum(bool(f.mark and f.mark.kind == "false_alarm") for f in result.findings)
        self.traced += sum(bool(value.sources) for value in result.values)
        self.warned += result.verdict == "pass" and any(f.severity == "warning" for f in result.findings)
        self._add_row(trajectory, result)
        for reason in result.undecided if result.verdict == "unscored" else ():
            is_kept = reason in self.reasons or len(self.reasons) < MAX_REASONS
            self.reasons[reason if is_kept else "Other reasons, which --format jsonl gives."] += 1
        counted: set[str] = set()
        for finding in sorted(result.findings, key=lambda finding: SEVERITY_ORDER[finding.severity]):
            if group := self._group(finding):
                group.add(trajectory, result, finding)
                group.runs_by_severity[finding.severity] += finding.problem not in counted
                counted.add(finding.problem)

    def worst_groups(self) -> list[Group]:
        """Errors first, and the most widespread first among them."""
        return sorted(
            self.groups.values(),
            key=lambda g: (SEVERITY_ORDER[g.severity], -g.runs, g.first.problem),
        )

    def commonest_reasons(self) -> list[tuple[str, int]]:
        return sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))

    def _add_row(self, trajectory: Trajectory, result: Result) -> None:
        rank = (_VERDICT_ORDER[result.verdict], not result.findings, result.start_ns or 0, result.run_id)
        if len(self.rows) == MAX_ROWS and rank >= self.rows[-1].rank:
            return
        worst: dict[str, str] = {}
        for finding in sorted(result.findings, key=lambda finding: SEVERITY_ORDER[finding.severity]):
            worst.setdefault(finding.check, finding.severity)
        overall = result.scores.get("overall_score")
        row = Row(
            rank,
            result.verdict,
            run_name(result),
            " ".join(filter(None, (result.name, result.version)))[:100],
            " ".join((trajectory.prompt or "")[:200].split()),
            len(trajectory.tool_calls),
            -1 if overall is None else overall,
            tuple((severity, check) for check, severity in worst.items()),
        )
        insort(self.rows, row)
        del self.rows[MAX_ROWS:]

    def _group(self, finding: Finding) -> Group | None:
        if finding.problem not in self.groups:
            if len(self.groups) >= MAX_GROUPS:
                self.ungrouped += 1
                return None
            self.groups[finding.problem] = Group(finding, finding.severity)
        return self.groups[finding.problem]
