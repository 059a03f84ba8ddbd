"""Claims that the evidence denies or doesn't support, and the two hallucination scores."""

from collections.abc import Iterator

from groundspan_core.result import Claim, Finding
from groundspan_core.text import clipped
from groundspan_scorers.case import Case
from groundspan_scorers.claims import Ruling, assessment, by_rules
from groundspan_scorers.claims.severity import severity_score

_MOST_WARNINGS = 10
_REPORTED_AS_VALUES = ("value_invented", "value_doubtful")


def faulty_claims(case: Case) -> Iterator[Finding]:
    """An error for each proven fault, and warnings for the most doubtful of the other claims."""
    assessed = case.analysis(assessment)
    claims = [claim for claim in assessed.claims if claim.status != "supported"]
    if not claims:
        return
    judged = {(a.step, r.statement.start): (a, r) for a in case.analysis(by_rules) for r in a.rulings}
    warnings = 0
    for claim in sorted(claims, key=lambda claim: -claim.doubt):
        answer, ruling = judged.get((claim.at.step, claim.at.start or 0), (None, None))
        ruling = ruling if claim.tier == "rules" else None
        chance = answer.probability if answer and case.support is None else assessed.probability
        if not _is_worth_reporting(claim, ruling, chance):
            continue
        warnings += not claim.proven
        if claim.proven or warnings <= _MOST_WARNINGS:
            yield _finding(case, claim, ruling)


def _is_worth_reporting(claim: Claim, ruling: Ruling | None, chance: float | None) -> bool:
    """A claim with no known fault is reported only in an answer that is called hallucinated."""
    if ruling and ruling.fault:
        return ruling.fault.feature not in _REPORTED_AS_VALUES
    return claim.tier == "judge" or (chance is not None and chance >= 0.5)


def passed_thresholds(case: Case) -> Iterator[Finding]:
    """A probability fails a run only here, at a threshold that the contract sets."""
    limits = case.contract.fail_at
    if limits.hallucination_probability is None and limits.hallucination_severity is None:
        return
    worst = max(case.analysis(assessment).claims, key=lambda claim: claim.doubt, default=None)
    for name, value in hallucination_scores(case, []).items():
        limit = getattr(limits, name)
        if value is None or limit is None or value < limit:
            continue
        doubted = f' The most doubtful claim is "{worst.at.quote}", at step {worst.at.step}.' if worst else ""
        yield Finding(
            check="unsupported_claim",
            severity="error",
            message=f"The {name} is {value:g}, and the contract fails a run at {limit:g}.{doubted}",
            span_id=case.trajectory.steps[worst.at.step].span_id if worst else None,
            tier=worst.tier if worst else "rules",
            rule=f"fail_at.{name}",
            at=worst.at if worst else None,
            evidence=worst.evidence if worst else (),
        )


def hallucination_scores(case: Case, findings: list[Finding]) -> dict[str, float | None]:
    assessed = case.analysis(assessment)
    chance = assessed.probability
    return {
        "hallucination_probability": None if chance is None else round(chance, 3),
        "hallucination_severity": severity_score(assessed),
    }


def _finding(case: Case, claim: Claim, ruling: Ruling | None) -> Finding:
    at = claim.at
    if ruling and ruling.reason:
        why = f"but {ruling.reason}."
    elif claim.status == "contradicted":
        why = "which the evidence seems to deny."
    else:
        why = "which the evidence doesn't seem to support."
    if claim.evidence and claim.evidence[0].quote and not (ruling and ruling.reason):
        why += f' The nearest passage is "{claim.evidence[0].quote}" (step {claim.evidence[0].step}).'
    return Finding(
        check=f"{claim.status}_claim",
        severity="error" if claim.proven else "warning",
        message=f'At step {at.step} the agent said "{clipped(at.quote or "", 200)}", {why}',
        span_id=case.trajectory.steps[at.step].span_id,
        tier=claim.tier,
        value=at.quote,
        at=at,
        evidence=claim.evidence,
    )
