"""A team's word on findings, and what it does to results."""

import time
from collections.abc import Iterable
from hashlib import sha256
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from groundspan_core.errors import GroundspanError
from groundspan_core.result import Finding, Marking, MarkKind, Result, Severity, Tier
from groundspan_core.secrets import mask
from groundspan_core.text import clipped

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

_LONGEST_TEXT = 2_000
_MOST_NOTES = 10
_LONGEST_IN_NOTE = 200


class Mark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """On one finding of one run, or without `finding` on every finding of a problem."""

    kind: MarkKind
    problem: str
    check: str
    tier: Tier = "rules"
    why: str | None = None
    made_ns: int = 0
    run_id: str | None = None
    trace_id: str | None = None
    finding: str | None = None
    """The finding's id."""
    message: str | None = None
    """What the finding said."""

    @property
    def key(self) -> str:
        """Names what is marked. A later mark with the same key replaces this one."""
        target = (self.trace_id or "", self.run_id, self.finding) if self.finding else (self.problem,)
        return sha256(repr(target).encode()).hexdigest()[:24]


def new_mark(kind: MarkKind, finding: Finding, why: str | None, run: Result | None = None) -> Mark:
    """Without `run` it is on the finding's whole problem, and holds nothing of any run."""
    if why and len(why) > _LONGEST_TEXT:
        raise GroundspanError(f"a reason may have {_LONGEST_TEXT:,} characters")
    reason = (why or "").strip() or None
    mark = Mark(
        kind=kind,
        problem=finding.problem,
        check=finding.check,
        tier=finding.tier,
        why=reason,
        made_ns=time.time_ns(),
    )
    if run is None:
        return mark
    message = clipped(mask(finding.message), _LONGEST_TEXT)
    return replace(mark, run_id=run.run_id, trace_id=run.trace_id, finding=finding.id, message=message)


class Marks:
    """A mark on a finding outranks one on its problem."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.all = sorted(marks, key=lambda mark: (mark.made_ns, mark.key))
        self._on_runs: dict[tuple[str | None, str | None], dict[str, Mark]] = {}
        for mark in self.all:
            if mark.finding:
                self._on_runs.setdefault((mark.trace_id, mark.run_id), {})[mark.finding] = mark
        self._on_problems = {mark.problem: mark for mark in self.all if not mark.finding}

    def on_run(self, run: "Result | Trajectory") -> list[Mark]:
        """The marks on its own findings."""
        return list(self._on_runs.get((run.trace_id, run.run_id), {}).values())

    def apply(self, result: Result) -> Result:
        """The result as the marks leave it. Its scores stay as they are, and any earlier marks go."""
        if not result.findings:
            return result
        findings = [self._marked(result, finding) for finding in result.findings]
        return result if findings == result.findings else _with_findings(result, findings)

    def notes(self, run: "Trajectory", result: Result) -> list[str]:
        """For a judge, newest first: marks on this run's problems, then on a judge's own findings."""
        problems = {finding.problem for finding in result.findings}
        others = (
            mark for mark in reversed(self.all) if (mark.trace_id, mark.run_id) != (run.trace_id, run.run_id)
        )
        fitting = [mark for mark in others if mark.problem in problems or mark.tier == "judge"]
        return [
            _note(mark)
            for mark in sorted(fitting, key=lambda mark: mark.problem not in problems)[:_MOST_NOTES]
        ]

    def _marked(self, result: Result, finding: Finding) -> Finding:
        own = self._on_runs.get((result.trace_id, result.run_id), {}).get(finding.id)
        wide = self._on_problems.get(finding.problem)
        if (mark := own or wide) is None:
            return replace(finding, severity=finding.mark.was, mark=None) if finding.mark else finding
        scored = finding.mark.was if finding.mark else finding.severity
        return replace(
            finding,
            severity=marked_severity(scored, mark.kind, finding.prevented),
            mark=Marking(
                mark.kind,
                "problem" if not own else "both" if wide and wide.kind == own.kind else "finding",
                scored,
                mark.why,
            ),
        )


def marked_severity(scored: Severity, kind: MarkKind | None, prevented: bool) -> Severity:
    """A false alarm stays as a note. A confirmed warning fails its run, unless the call never ran."""
    if kind == "false_alarm":
        return "info"
    return "error" if kind == "confirmed" and scored == "warning" and not prevented else scored


def _note(mark: Mark) -> str:
    verdict = "a false alarm" if mark.kind == "false_alarm" else "a real fault"
    why = f", because: {clipped(mark.why, _LONGEST_IN_NOTE)}" if mark.why else ""
    said = f". It said: {clipped(mark.message, _LONGEST_IN_NOTE)}" if mark.message else ""
    return f"{'One' if mark.finding else 'Every'} finding of {mark.problem} was {verdict}{why}{said}"


def _with_findings(result: Result, findings: list[Finding]) -> Result:
    marked = replace(result, findings=findings)
    marked.verdict = "fail" if marked.errors else "unscored" if result.undecided else "pass"
    dismissed = {f.at.step for f in findings if f.at and f.mark and f.mark.kind == "false_alarm"}
    if marked.verdict != result.verdict or result.decisive_step in dismissed:
        first = next((finding for finding in marked.errors if finding.at), None)
        marked.decisive_step = first.at.step if first and first.at else None
        marked.decisive_reason = first.message if first else None
    return marked
