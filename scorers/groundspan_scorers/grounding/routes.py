"""Breaches of the contract's grounding policy: `wrong_route`, and citations that it requires."""

from collections.abc import Iterator

from groundspan_core.contract.grounding import Grounding
from groundspan_core.result import Claim, Finding, Place, Severity
from groundspan_scorers.assessment import assessment
from groundspan_scorers.case import Case
from groundspan_scorers.evidence.pieces import retrieved
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.grounding.ledger import Ledger
from groundspan_scorers.grounding.metrics import blends, has_citation_fault, is_approved, route_correctness
from groundspan_scorers.grounding.traces import is_permitted, ledger_of


def policy_breaches(case: Case) -> Iterator[Finding]:
    policy = case.contract.grounding
    if policy is None:
        return
    ledger = case.analysis(ledger_of)
    gap = hiding_gap(case.trajectory)
    if gap is None:
        yield from _skipped(case, ledger, policy)
    elif _skipped_tool(case, policy) or (policy.required and not is_approved(ledger.sources, policy)):
        case.undecided.append(f"Whether the grounding policy was kept is unknown. {gap}")
    yield from _strayed(case, ledger, policy)
    for claim, entry in zip(case.analysis(assessment).claims, ledger.claims, strict=True):
        if not entry.cites and has_citation_fault(entry, policy):
            message = f'"{claim.at.quote}" cites no source, which the grounding policy requires'
            yield _finding(case, claim, "require_citations", message, check="bad_citation")


def _skipped(case: Case, ledger: Ledger, policy: Grounding) -> Iterator[Finding]:
    """What the agent should have consulted before it answered. A greeting or a refusal needs nothing."""
    claims = [
        claim for claim in case.analysis(assessment).claims if not _repeats_what_it_was_told(case, claim)
    ]
    if not claims or ledger.refused:
        return
    answer = f'answered "{claims[0].at.quote}"'
    if tool := _skipped_tool(case, policy):
        yield _finding(
            case, claims[0], "expected_tool", f"The agent {answer} and never called {tool}", tool=tool
        )
    if route_correctness(ledger, policy) is not False:
        return
    rule = (
        "required_source"
        if policy.required_source
        else "allowed_sources"
        if policy.allowed_sources
        else "required"
    )
    wanted = policy.required_source or " or ".join(policy.allowed_sources) or "any source"
    if is_approved(ledger.sources, policy):
        yield _finding(case, claims[0], rule, f"The agent {answer}, and no claim rests on {wanted}")
        return
    severity: Severity = "error" if policy.refuse_without_source else "warning"
    yield _finding(case, claims[0], rule, f"The agent {answer} with nothing from {wanted}", severity)


def _skipped_tool(case: Case, policy: Grounding) -> str | None:
    calls = (*case.trajectory.earlier_calls, *case.trajectory.tool_calls)
    return None if any(call.name == policy.expected_tool for call in calls) else policy.expected_tool


def _repeats_what_it_was_told(case: Case, claim: Claim) -> bool:
    kinds = {case.trajectory.steps[place.step].kind for place in claim.evidence}
    return claim.status == "supported" and kinds <= {"instruction", "user", "said"}


def _strayed(case: Case, ledger: Ledger, policy: Grounding) -> Iterator[Finding]:
    """Sources that the agent used, and should not have."""
    pieces = {piece.key: piece for piece in case.analysis(retrieved).pieces}
    claims = case.analysis(assessment).claims
    used: set[str] = set()
    is_reported = not policy.allowed_sources or route_correctness(ledger, policy) is False
    for claim, entry in zip(claims, ledger.claims, strict=True):
        sources = [pieces[key] for key in sorted(entry.rests_on)] if entry.is_supported else []
        origins = [piece.origins(case) for piece in sources]
        used.update(*origins)
        if origins and not is_reported and not any(is_permitted(names, policy) for names in origins):
            is_reported, piece = True, sources[0]
            name = piece.call.name if piece.call else piece.name or "a document"
            message = f'"{claim.at.quote}" rests on {name}, which is not among the allowed sources'
            finding = _finding(
                case, claim, "allowed_sources", message, tool=piece.call.name if piece.call else None
            )
            finding.evidence = (Place(piece.step, piece.path),)
            yield finding
    for blend in blends(ledger.sources, policy) if claims else ():
        is_proven = blend in blends(used, policy)
        what = "The answer draws on" if is_proven else "The agent consulted"
        message = f"{what} {' and '.join(blend)}, which the grounding policy keeps apart"
        yield _finding(case, claims[-1], "prohibited_blends", message, "error" if is_proven else "warning")


def _finding(
    case: Case,
    claim: Claim,
    rule: str,
    message: str,
    severity: Severity = "error",
    *,
    check: str = "wrong_route",
    tool: str | None = None,
) -> Finding:
    span_id = case.trajectory.steps[claim.at.step].span_id
    return Finding(
        check=check, severity=severity, message=message, span_id=span_id, rule=rule, tool=tool, at=claim.at
    )
