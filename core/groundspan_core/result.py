"""What scoring says of a run: a verdict, scores, and findings that point at their proof."""

import re
import sys
from collections import Counter
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, cast

from msgspec import Struct, field
from msgspec.structs import replace

from groundspan_core.tracks import TrackReport

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

Severity = Literal["error", "warning", "info"]
Verdict = Literal["pass", "fail", "unscored"]
Tier = Literal["rules", "model", "judge"]
MarkKind = Literal["false_alarm", "confirmed"]
ClaimStatus = Literal["supported", "contradicted", "unsupported"]

CHECK_NAMES = (
    "unknown_tool",
    "missing_argument",
    "invalid_argument",
    "invented_argument",
    "invented_value",
    "hidden_failure",
    "phantom_action",
    "timeframe_conflict",
    "unsupported_claim",
    "contradicted_claim",
    "bad_citation",
    "overstated_coverage",
    "stale_value",
    "no_answer",
    "loop",
    "repeated_action",
    "weakened_check",
    "leaked_secret",
    "obeyed_data",
    "skipped_precondition",
    "unsupported_decision",
    "wrong_decision",
    "forbidden_access",
    "past_cutoff",
    "untrusted_source",
    "too_many_calls",
    "wrong_route",
    "missed_handoff",
    "broken_rule",
)
"""What the built-in checks call their findings. A contract can name these."""


class Place(Struct, frozen=True, omit_defaults=True, gc=False):
    """A spot in a trajectory."""

    step: int
    """An index into `Trajectory.steps`."""
    path: str | None = None
    """A JSON path, such as `$.items[0].price`, into a call's arguments or a result."""
    start: int | None = None
    """Character offsets into the step's text, or into the string at `path`."""
    end: int | None = None
    quote: str | None = None
    """What stands there, shortened."""


class Marking(Struct, frozen=True, gc=False):
    """A person's word on a finding."""

    kind: MarkKind
    scope: Literal["finding", "problem", "both"]
    """Whether the mark is on this finding, on its whole problem, or the same on each."""
    was: Severity
    """The severity that scoring gave."""
    why: str | None = None


class Finding(Struct, kw_only=True, gc=False):
    """One thing that went wrong, or may have."""

    check: str
    severity: Severity
    message: str
    span_id: str | None = None
    fingerprint: str = ""
    """Free of ids and values, so that one problem groups across runs. Computed when left empty."""
    tier: Tier = "rules"
    rule: str | None = None
    tool: str | None = None
    argument: str | None = None
    """The argument's dotted path, without list positions: `items.price`."""
    value: str | None = None
    """The offending value."""
    at: Place | None = None
    evidence: tuple[Place, ...] = ()
    """The proof, or for an invented value the nearest thing that the agent saw."""
    prevented: bool = False
    """True when groundspan stopped the call before it ran."""
    kind: str | None = None
    """Which of the check's faults this is, such as `link` or `total`. Free of ids and values."""
    unfound: bool = False
    """True when it rests on not having found a source, so that a confirmed source withdraws it."""
    missing: str | None = None
    """The tool or agent that should have come before."""
    id: str = ""
    """Names this finding of this run, also after rescoring. Its result gives it."""
    problem: str = ""
    """The same for one cause in any run, and finer than the fingerprint. Always computed."""
    mark: Marking | None = None

    def __post_init__(self) -> None:
        if not self.fingerprint:
            self.fingerprint = fingerprint(self.check, self.rule, self.tool, self.argument)
        self.problem = problem_key(self.check, self.kind, self.fingerprint)


class TracedValue(Struct, omit_defaults=True, gc=False):
    """A value in an answer or an argument, and where the agent got it."""

    value: str
    at: Place
    how: str
    """`copied`, a transformation such as `rounded` or `sum`, `unverified` or `unseen`."""
    sources: tuple[Place, ...] = ()


class Citation(Struct, omit_defaults=True, gc=False):
    """A claim's pointer to a source, such as `[2]`, a link or a document's id."""

    at: Place
    source: Place | None = None
    """What it names. None when the agent never retrieved that."""
    supports: bool | None = None


class Claim(Struct, omit_defaults=True, gc=False):
    """One statement in an answer, and what the evidence says of it."""

    at: Place
    status: ClaimStatus
    doubt: float
    """The probability that the evidence doesn't support it."""
    evidence: tuple[Place, ...] = ()
    """What supports or contradicts it, best first; else the nearest passage."""
    citations: tuple[Citation, ...] = ()
    marks: tuple[tuple[int, int], ...] = ()
    """Offsets of the words at fault, where they are narrower than the claim."""
    proven: bool = False
    """True when an exact check decided the status. No model or judge overturns that."""
    tier: Tier = "rules"

    def __post_init__(self) -> None:
        # msgspec omits a default only when it is that very object, which a stored or sent string is not.
        self.tier = cast("Tier", sys.intern(self.tier))


class Statements(Struct, frozen=True, gc=False):
    """How much of what the agent told was checked. A pass says nothing of the unverified part."""

    verified: int = 0
    unverified: int = 0
    faulty: int = 0


class Review(Struct, frozen=True, gc=False):
    """What a judge's review of a run came to. A reply from the cache counts as when it was paid for."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dropped: int = 0
    """How many of the judge's findings and sources were left out, because their proof did not check."""
    withdrawn: int = 0
    """How many of the rules' findings a confirmed source withdrew."""


class Result(Struct, kw_only=True):
    """The judgement of one run. It holds nothing of the file, clock or machine that produced it."""

    run_id: str
    trace_id: str | None = None
    verdict: Verdict
    scores: dict[str, float | None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    decisive_step: int | None = None
    """The first step from which the run did not recover: an index into `Trajectory.steps`."""
    decisive_reason: str | None = None
    statements: Statements | None = None
    """None in results that were stored before statements were counted."""
    unverified: list[Place] = field(default_factory=list)
    """The statements that nothing confirmed or refuted."""
    undecided: list[str] = field(default_factory=list)
    """What gaps kept from being judged, each with the setting that would supply it."""
    ignored: int = 0
    """How many findings the contract silenced."""
    values: list[TracedValue] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    tracks: TrackReport | None = None
    """The detail behind the track scores. None without a contract."""
    review: Review | None = None
    """None when no judge reviewed the run."""
    conversation_id: str | None = None
    span_id: str | None = None
    name: str | None = None
    version: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    start_ns: int | None = None
    duration_ms: float | None = None
    models: list[str] = field(default_factory=list)
    input_tokens: int | None = None
    """The agent's own, over all its model calls. None where the trace counts none."""
    output_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.findings:
            self.findings = _named(self.run_id, self.findings)

    @property
    def errors(self) -> list[Finding]:
        """The findings that fail the run."""
        return [finding for finding in self.findings if finding.severity == "error"]


def identity_of(run: "Trajectory") -> dict[str, Any]:
    """The fields of a Result that say which run it is of, and what that took."""
    names = ("run_id", "trace_id", "conversation_id", "span_id", "name", "version", "labels", "start_ns")
    start, end = run.start_ns, run.end_ns
    return {name: getattr(run, name) for name in names} | {
        "duration_ms": None if start is None or end is None or end < start else round((end - start) / 1e6, 3),
        "models": models_of(run),
        "input_tokens": sum(call.input_tokens or 0 for call in run.model_calls) or None,
        "output_tokens": sum(call.output_tokens or 0 for call in run.model_calls) or None,
    }


def models_of(run: "Trajectory") -> list[str]:
    return sorted({call.model for call in run.model_calls if call.model})


def _named(run_id: str, findings: list[Finding]) -> list[Finding]:
    """Marks hold these ids, so the recipe must never change. Wording, kind and severity are no part of it."""
    alike: Counter[tuple[object, ...]] = Counter()
    named = []
    for finding in findings:
        place = finding.span_id or (finding.at and finding.at.step)
        parts = (run_id, finding.fingerprint, place, finding.value)
        alike[parts] += 1
        named.append(replace(finding, id=sha256(ascii((*parts, alike[parts])).encode()).hexdigest()[:8]))
    return named


@lru_cache(maxsize=4096)
def problem_key(check: str, kind: str | None, own_fingerprint: str) -> str:
    """Such as `invented_value.link`, or with a rule, tool or argument `hidden_failure-3fa2c1d0`.

    Users keep these in baselines, contracts and marks, so the recipe must never change.
    """
    key = ".".join(re.sub(r"\W", "_", part, flags=re.ASCII) for part in (check, kind) if part)
    if own_fingerprint == fingerprint(check, None, None, None):
        return key
    return f"{key}-{sha256(ascii(own_fingerprint).encode()).hexdigest()[:8]}"


@lru_cache(maxsize=4096)
def fingerprint(check: str, rule: str | None, tool: str | None, argument: str | None) -> str:
    """Users keep these in baselines, so the recipe must never change."""
    parts = "\x1f".join(part or "" for part in (check, rule, tool, argument))
    return sha256(parts.encode(errors="backslashreplace")).hexdigest()[:12]
