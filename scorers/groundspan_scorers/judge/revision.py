"""The rules' result with a judge's confirmed review worked in."""

from collections.abc import Sequence

from msgspec.structs import replace

from groundspan_core.result import Claim, Finding, Place, Result, Review, Statements, TracedValue
from groundspan_scorers.judge.review import Outcome, Subject
from groundspan_scorers.judge.sources import OpenValue, is_untraced, sought_by
from groundspan_scorers.silencing import is_ignored, with_severity

_PROVEN_DOUBT = 0.95
_DENIED = ("contradicted_claim", "hidden_failure", "stale_value")
_UNFOUNDED = ("invented_value", "phantom_action", "unsupported_claim", "bad_citation", "overstated_coverage")


def revised(subject: Subject, outcomes: Sequence[Outcome]) -> Result:
    """Only a confirmed source removes a finding of the rules, and only one that rests on its lack."""
    before, contract, run = subject.result, subject.contract, subject.transcript.run
    proven = [with_severity(finding, contract) for outcome in outcomes for finding in outcome.findings]
    heeded = [finding for finding in proven if not is_ignored(finding, contract)]
    traced = {
        OpenValue(value.value, value.at): value
        for outcome in outcomes
        for value in outcome.traced
        if not any(finding.rule is None and _overlap(finding.at, value.at) for finding in heeded)
    }
    findings = [finding for finding in before.findings if sought_by(finding) not in traced]
    withdrawn = len(before.findings) - len(findings)
    if before.errors and not any(finding.severity == "error" for finding in findings):
        before = _acquitted(before, list(traced.values()))
    for finding in heeded:
        if finding.at and not any(_repeats(finding, other) for other in findings):
            findings.append(replace(finding, span_id=_span_of(subject, finding.at) or run.span_id))
    findings.sort(key=lambda finding: (finding.at.step, finding.at.start or 0) if finding.at else (-1, 0))

    errors = [finding for finding in findings if finding.severity == "error"]
    faults = [f for f in errors if f.tier == "judge" and f.check in (*_DENIED, *_UNFOUNDED)]
    values = [traced.get(OpenValue(value.value, value.at), value) for value in before.values]
    undecided = _undecided(subject, outcomes)
    unverified, statements = _statements(before, values, list(traced.values()), faults)
    decisive_step, decisive_reason = _decisive(before, outcomes, errors, withdrawn)
    replies = [reply for outcome in outcomes for reply in outcome.replies]
    return replace(
        before,
        verdict="fail" if errors else "unscored" if undecided else "pass",
        scores=_scores(before, run.expected, outcomes, faults),
        findings=findings,
        decisive_step=decisive_step,
        decisive_reason=decisive_reason,
        statements=statements,
        unverified=unverified,
        undecided=undecided,
        ignored=before.ignored + len(proven) - len(heeded),
        values=values,
        claims=[_claim(claim, faults) for claim in before.claims],
        review=Review(
            requests=len(replies),
            input_tokens=sum(reply.input_tokens or 0 for reply in replies),
            output_tokens=sum(reply.output_tokens or 0 for reply in replies),
            dropped=sum(outcome.dropped for outcome in outcomes),
            withdrawn=withdrawn,
        )
        if replies
        else None,
    )


def _acquitted(before: Result, traced: Sequence[TracedValue]) -> Result:
    """Without what the rules had drawn from their errors, once every one of those is withdrawn."""

    def cleared(claim: Claim) -> Claim:
        sources = tuple(place for value in traced if _overlap(value.at, claim.at) for place in value.sources)
        if not (sources and claim.proven):
            return claim
        return Claim(
            claim.at, "supported", round(1 - _PROVEN_DOUBT, 2), sources, claim.citations, tier="judge"
        )

    counts = before.statements
    return replace(
        before,
        scores={name: None if name.startswith("hallucination_") else v for name, v in before.scores.items()},
        claims=list(map(cleared, before.claims)),
        statements=counts and Statements(counts.verified + counts.faulty, counts.unverified, 0),
    )


def _overlap(one: Place | None, other: Place | None) -> bool:
    if one is None or other is None or (one.step, one.path) != (other.step, other.path):
        return False
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return one.path is not None or one == other
    return one.start < other.end and other.start < one.end


def _repeats(finding: Finding, other: Finding) -> bool:
    """One fault gets one finding, whatever name each tier has for it."""
    is_as_grave = other.severity in ("error", finding.severity)
    return is_as_grave and finding.rule == other.rule and _overlap(finding.at, other.at)


def _span_of(subject: Subject, place: Place) -> str | None:
    run = subject.transcript.run
    step = run.steps[place.step]
    return (run.call_of(step).span_id if step.kind == "call" else None) or step.span_id


def _undecided(subject: Subject, outcomes: Sequence[Outcome]) -> list[str]:
    awaited = {rule.undecided for rule in subject.rules}
    undecided = [reason for reason in subject.result.undecided if reason not in awaited]
    undecided += [outcome.failure for outcome in outcomes if outcome.failure]
    doubted = {name for outcome in outcomes for name in outcome.doubted_rules}
    doubted -= {finding.rule for outcome in outcomes for finding in outcome.findings}
    for rule in subject.rules:
        if rule.name in doubted:
            undecided.append(f'The judge held the rule "{rule.name}" broken, but its proof did not check.')
        elif rule.says is None and all(step.kind != "instruction" for step in subject.transcript.run.steps):
            undecided.append("The contract has `instructions`, but the run records no system prompt.")
    return list(dict.fromkeys(undecided))


def _statements(
    before: Result, values: Sequence[TracedValue], traced: Sequence[TracedValue], faults: Sequence[Finding]
) -> tuple[list[Place], Statements | None]:
    """A statement is verified once the last of its open values is traced."""
    unverified, faulty, verified = [], 0, 0
    untraced = list(filter(is_untraced, values))
    for place in before.unverified:
        if any(_overlap(place, fault.at) for fault in faults):
            faulty += 1
        elif any(_overlap(place, v.at) for v in traced) and not any(_overlap(place, v.at) for v in untraced):
            verified += 1
        else:
            unverified.append(place)
    if (counts := before.statements) is None:
        return unverified, None
    return unverified, Statements(
        counts.verified + verified, counts.unverified - verified - faulty, counts.faulty + faulty
    )


def _decisive(
    before: Result, outcomes: Sequence[Outcome], errors: Sequence[Finding], withdrawn: int
) -> tuple[int | None, str | None]:
    if named := [outcome.decisive for outcome in outcomes if outcome.decisive]:
        first = min(named, key=lambda decisive: decisive.step)
        return first.step, first.why or None
    placed = [(error.at.step, error.message) for error in errors if error.at]
    if before.decisive_step is not None and not withdrawn:
        return before.decisive_step, before.decisive_reason
    return placed[0] if placed else (None, None)


def _scores(
    before: Result, expected: str | None, outcomes: Sequence[Outcome], faults: Sequence[Finding]
) -> dict[str, float | None]:
    """A proven falsehood sets a floor under the two hallucination scores."""
    scores = dict(before.scores)
    if expected:
        scores["answer_correctness"] = outcomes[-1].correctness
    if faults:
        level = 3 if any(fault.check in _DENIED for fault in faults) else 2
        for name, least in (("probability", _PROVEN_DOUBT), ("severity", round(_PROVEN_DOUBT * level, 2))):
            scores[f"hallucination_{name}"] = max(scores.get(f"hallucination_{name}") or 0.0, least)
    return scores


def _claim(claim: Claim, faults: Sequence[Finding]) -> Claim:
    fault = next((fault for fault in faults if _overlap(fault.at, claim.at)), None)
    if fault is None or (claim.proven and claim.status != "supported"):
        return claim
    status = "contradicted" if fault.check in _DENIED else "unsupported"
    return replace(
        claim,
        status=status,
        doubt=_PROVEN_DOUBT,
        evidence=fault.evidence,
        marks=(),
        proven=True,
        tier="judge",
    )
