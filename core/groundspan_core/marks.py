"""A team's word on findings, and what it does to results."""

from collections.abc import Iterable
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from groundspan_core.result import Finding, Marking, MarkKind, Result, Severity

LONGEST_REASON = 2_000


class Mark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """On one finding of one run, or without `finding` on every finding of a problem."""

    kind: MarkKind
    problem: str
    check: str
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


class Marks:
    """A mark on a finding outranks one on its problem."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.all = sorted(marks, key=lambda mark: (mark.made_ns, mark.key))
        self._on_findings = {(m.trace_id, m.run_id, m.finding): m for m in self.all if m.finding}
        self._on_problems = {mark.problem: mark for mark in self.all if not mark.finding}

    def apply(self, result: Result) -> Result:
        """The result as the marks leave it. Its scores stay as they are."""
        if not (self.all and result.findings):
            return result
        findings = [self._marked(result, finding) for finding in result.findings]
        return result if findings == result.findings else _with_findings(result, findings)

    def _marked(self, result: Result, finding: Finding) -> Finding:
        own = self._on_findings.get((result.trace_id, result.run_id, finding.id))
        if (mark := own or self._on_problems.get(finding.problem)) is None:
            return finding
        scored = finding.mark.was if finding.mark else finding.severity
        return replace(
            finding,
            severity=marked_severity(scored, mark.kind, finding.prevented),
            mark=Marking(mark.kind, "finding" if own else "problem", scored, mark.why),
        )


def marked_severity(scored: Severity, kind: MarkKind | None, prevented: bool) -> Severity:
    """A false alarm stays as a note. A confirmed warning fails its run, unless the call never ran."""
    if kind == "false_alarm":
        return "info"
    return "error" if kind == "confirmed" and scored == "warning" and not prevented else scored


def _with_findings(result: Result, findings: list[Finding]) -> Result:
    marked = replace(result, findings=findings)
    marked.verdict = "fail" if marked.errors else "unscored" if result.undecided else "pass"
    dismissed = {f.at.step for f in findings if f.at and f.mark and f.mark.kind == "false_alarm"}
    if marked.verdict != result.verdict or result.decisive_step in dismissed:
        first = next((finding for finding in marked.errors if finding.at), None)
        marked.decisive_step = first.at.step if first and first.at else None
        marked.decisive_reason = first.message if first else None
    return marked
