"""What the report keeps of a batch. Its size doesn't grow with the number of runs."""

from bisect import insort
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from groundspan_core.result import Finding, Place, Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.terminal.line import short_id
from groundspan_exporters.terminal.silencers import silencer

MAX_ROWS = 20
MAX_GROUPS = 1000
MAX_EXAMPLES = 5
MAX_SILENCERS = 10
MAX_REASONS = 10

SEVERITY_ORDER = {"error": 0, "warning": 1, "info": 2}
_VERDICT_ORDER = {"fail": 0, "unscored": 1, "pass": 2}
_STEP_NAMES = {
    "instruction": "instructions",
    "user": "user",
    "heard": "another agent",
    "document": "document",
    "said": "answer",
}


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


class Spot(NamedTuple):
    step: int
    label: str
    quote: str
    mark: str
    """The part of the quote that matters."""


class Example(NamedTuple):
    rank: tuple[int, str, int]
    run: str
    message: str
    span_id: str
    spots: tuple[Spot, ...]


@dataclass
class Group:
    """The findings that share a fingerprint."""

    first: Finding
    severity: str
    runs: int = 0
    examples: list[Example] = field(default_factory=list)
    silencers: list[str] = field(default_factory=list)
    findings: int = 0

    def add(self, trajectory: Trajectory, finding: Finding) -> None:
        self.findings += 1
        self.severity = min(self.severity, finding.severity, key=SEVERITY_ORDER.__getitem__)
        self.silencers = sorted({*self.silencers, silencer(finding)})[:MAX_SILENCERS]
        rank = (SEVERITY_ORDER[finding.severity], trajectory.run_id, finding.at.step if finding.at else 0)
        if len(self.examples) == MAX_EXAMPLES and rank >= self.examples[-1].rank:
            return
        places = [*finding.evidence[:3], *([finding.at] if finding.at else [])]
        spots = sorted(_spot(trajectory, p) for p in places if 0 <= p.step < len(trajectory.steps))
        message, span_id = finding.message[:600], finding.span_id or ""
        insort(self.examples, Example(rank, _run_name(trajectory), message, span_id, tuple(spots)))
        del self.examples[MAX_EXAMPLES:]


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    rows: list[Row] = field(default_factory=list)
    groups: dict[str, Group] = field(default_factory=dict)
    ungrouped: int = 0
    """Findings that came after there were MAX_GROUPS groups."""
    reasons: Counter[str] = field(default_factory=Counter)
    """Why runs were unscored."""
    ignored: int = 0
    traced: int = 0
    score_sums: dict[str, float] = field(default_factory=dict)
    score_counts: Counter[str] = field(default_factory=Counter)

    def add(self, trajectory: Trajectory, result: Result) -> None:
        self.verdicts[result.verdict] += 1
        self.ignored += result.ignored
        self.traced += sum(bool(value.sources) for value in result.values)
        self._add_row(trajectory, result)
        for name, score in result.scores.items():
            if score is not None:
                self.score_sums[name] = self.score_sums.get(name, 0) + score
                self.score_counts[name] += 1
        for reason in result.undecided if result.verdict == "unscored" else ():
            is_kept = reason in self.reasons or len(self.reasons) < MAX_REASONS
            self.reasons[reason if is_kept else "Other reasons, which --format jsonl gives."] += 1
        for finding in result.findings:
            if group := self._group(finding):
                group.add(trajectory, finding)
        for fingerprint in {finding.fingerprint for finding in result.findings} & self.groups.keys():
            self.groups[fingerprint].runs += 1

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
            _run_name(trajectory),
            " ".join(filter(None, (result.name, result.version)))[:100],
            " ".join((trajectory.prompt or "")[:200].split()),
            len(trajectory.tool_calls),
            -1 if overall is None else overall,
            tuple((severity, check) for check, severity in worst.items()),
        )
        insort(self.rows, row)
        del self.rows[MAX_ROWS:]

    def _group(self, finding: Finding) -> Group | None:
        if finding.fingerprint not in self.groups:
            if len(self.groups) >= MAX_GROUPS:
                self.ungrouped += 1
                return None
            self.groups[finding.fingerprint] = Group(finding, finding.severity)
        return self.groups[finding.fingerprint]


def _run_name(trajectory: Trajectory) -> str:
    return (trajectory.labels.get("case") or short_id(trajectory.run_id))[:100]


def _spot(trajectory: Trajectory, place: Place) -> Spot:
    step = trajectory.steps[place.step]
    if step.kind in ("call", "result"):
        call = trajectory.call_of(step)
        ending = "failed" if call.error else "returned"
        label = f"called {call.name}" if step.kind == "call" else f"{call.name} {ending}"
    else:
        label = _STEP_NAMES[step.kind]
    if len(trajectory.agents) > 1 and step.agent:
        label = f"{step.agent}: {label}"
    quote = _in_context(step.text, place) or place.quote or ""
    path = (place.path or "").removeprefix("$").removeprefix(".")
    if path and quote and not quote.startswith("{"):
        quote = f"{path} = {quote}"
    return Spot(
        place.step,
        label[:100],
        quote[:300],
        place.quote[:300] if place.quote and quote != place.quote else "",
    )


def _in_context(text: str | None, place: Place, margin: int = 40) -> str | None:
    """A short quotation with the words around it."""
    if not text or place.start is None or place.end is None or place.path or place.end - place.start > margin:
        return None
    start, end = max(0, place.start - margin), place.end + margin
    before, after = text[start : place.start], text[place.end : end]
    if start:
        before = "…" + before.partition(" ")[2]
    if end < len(text):
        after = after.rpartition(" ")[0] + "…"
    return " ".join(f"{before}{text[place.start : place.end]}{after}".split())
