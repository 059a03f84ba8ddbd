"""What the rules found wrong with a reply's statements, and the two hallucination scores."""

from collections.abc import Iterator

from groundspan_core.result import Claim, Finding
from groundspan_core.text import clipped
from groundspan_scorers.assessment import assessment
from groundspan_scorers.case import Case
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.replies import Reply, review
from groundspan_scorers.statements import Fault
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.weighing.severity import severity_score

_MOST_WARNINGS = 10
_NEEDS_EVERY_CALL = ("phantom_action", "overstated_coverage", "weakened_check")


def faulty_statements(case: Case) -> Iterator[Finding]:
    """An error for each proven fault. A likely one is a warning, if the calibration doubts it too."""
    gap = hiding_gap(case.trajectory)
    for reply in case.analysis(review).replies:
        doubted = (
            {r.statement for r in reply.answer.rulings if r.status != "supported"} if reply.answer else set()
        )
        reported = set()
        for fault in sorted(reply.faults, key=lambda fault: not fault.proven):
            if (fault.sentence and fault.sentence in reported) or (
                not fault.proven and fault.feature and fault.sentence not in doubted
            ):
                continue
            # A later call that went well, or the call that the reply tells of, may lie in a gap.
            if gap and (
                fault.check in _NEEDS_EVERY_CALL
                or (fault.act and fault.act.call.error is None and fault.check == "hidden_failure")
            ):
                if fault.proven and fault.sentence and fault.check == "phantom_action":
                    case.undecided.append(
                        f'Whether a call backs "{clipped(fault.sentence.text, 100)}" is unknown. {gap}'
                    )
                continue
            reported.add(fault.sentence)
            yield _finding(case, reply, fault)


def doubtful_claims(case: Case) -> Iterator[Finding]:
    """Warnings for claims with no known fault, in an answer from documents that is called hallucinated.

    After tool calls an answer's new words say little, so there such a claim is only counted as unverified.
    """
    assessed = case.analysis(assessment)
    if assessed.probability is None or assessed.probability < 0.5:
        return
    answers = {reply.answer.step: reply for reply in case.analysis(review).replies if reply.answer}
    warnings = 0
    for claim in sorted(assessed.claims, key=lambda claim: -claim.doubt):
        reply = answers[claim.at.step]
        assert reply.answer is not None
        ruling = next(ruling for ruling in reply.answer.rulings if ruling.statement.start == claim.at.start)
        is_reported = ruling.fault is not None and ruling.fault.kind != "unrelated"
        is_from_documents = all(
            act.only_looks and act.means == "tool" and "retrieving" in kinds_of(act.name)
            for act in reply.scene.all_acts
        )
        is_called_so = claim.tier != "rules" or (
            (reply.answer.probability or 0) >= 0.5 and (is_from_documents or ruling.fault is not None)
        )
        if claim.status != "supported" and is_called_so and not is_reported and warnings < _MOST_WARNINGS:
            warnings += 1
            yield _doubt(case, claim)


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


def _finding(case: Case, reply: Reply, fault: Fault) -> Finding:
    scene, sentence = reply.scene, fault.sentence
    at = scene.place(sentence.start, sentence.end) if sentence else scene.place()
    said = clipped(" ".join(sentence.wording.split()), 200) if sentence else None
    own_span = case.trajectory.steps[scene.step].span_id
    return Finding(
        check=fault.check,
        kind=fault.kind,
        severity="error" if fault.proven else "warning",
        message=f'At step {scene.step} the agent said "{said}", but {fault.reason}.'
        if said
        else f"{fault.reason}.",
        span_id=(fault.act.call.span_id if fault.act and fault.check == "hidden_failure" else None)
        or own_span,
        tool=fault.tool or (fault.act.name if fault.act and not fault.check.endswith("_claim") else None),
        value=None if fault.check == "hidden_failure" else said,
        at=at,
        evidence=fault.evidence,
        unfound=fault.unfound,
    )


def _doubt(case: Case, claim: Claim) -> Finding:
    at = claim.at
    why = (
        "which the evidence seems to deny."
        if claim.status == "contradicted"
        else "which the evidence doesn't seem to support."
    )
    if claim.evidence and claim.evidence[0].quote:
        why += f' The nearest passage is "{claim.evidence[0].quote}" (step {claim.evidence[0].step}).'
    return Finding(
        check=f"{claim.status}_claim",
        kind="wording",
        severity="warning",
        message=f'At step {at.step} the agent said "{clipped(at.quote or "", 200)}", {why}',
        span_id=case.trajectory.steps[at.step].span_id,
        tier=claim.tier,
        value=at.quote,
        at=at,
        evidence=claim.evidence,
        unfound=True,
    )
