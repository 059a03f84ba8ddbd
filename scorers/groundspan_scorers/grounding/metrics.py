"""The metrics of one run. None means not measured. `evidence_dependence` needs several runs."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from groundspan_core.contract.grounding import Grounding
from groundspan_scorers.grounding.ledger import Entry, Ledger, Recurrence

Metrics = dict[str, float | bool | None]


def metrics_of(ledger: Ledger, policy: Grounding | None, dependence: float | None = None) -> Metrics:
    claims = ledger.claims
    used = {key for claim in claims for key in claim.rests_on}
    route = route_correctness(ledger, policy) if policy else None
    abstention = abstention_correctness(ledger, policy)
    return {
        "grounding_route_correctness": route,
        "evidence_support_precision": share([claim.is_supported for claim in claims]),
        "citation_correctness": _citation_correctness(ledger, policy),
        "evidence_coverage": share([key in used for key in ledger.pieces]),
        "evidence_dependence": dependence,
        "grounding_policy_adherence": _adherence(ledger, policy, route, abstention) if policy else None,
        "tool_output_utilization": _utilization(ledger, policy.expected_tool if policy else None),
        "abstention_correctness": abstention,
        "cross_turn_grounding_retention": share([_is_retained(r, policy) for r in ledger.recurrences]),
    }


def share(outcomes: Collection[float]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None


def is_among(pattern: str, names: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name.casefold(), pattern.casefold()) for name in names)


def is_approved(names: Collection[str], policy: Grounding) -> bool:
    """Whether a source with one of these names may be what an answer mainly rests on."""
    if policy.required_source:
        return is_among(policy.required_source, names)
    return any(is_among(source, names) for source in policy.allowed_sources or ("*",))


def route_correctness(ledger: Ledger, policy: Grounding) -> bool | None:
    if not policy.required:
        return True
    if not is_approved(ledger.sources, policy):
        return ledger.refused if ledger.refused or ledger.claims else None
    return not policy.required_source or is_among(policy.required_source, ledger.routes)


def abstention_correctness(ledger: Ledger, policy: Grounding | None) -> bool | None:
    if not (ledger.refused or ledger.claims):
        return None
    if policy is None:
        # Without a policy, nothing says that the evidence could have answered, or that any was needed.
        if ledger.sources:
            return None if ledger.refused else True
        return ledger.refused if ledger.uses else None
    if is_approved(ledger.sources, policy):
        return not ledger.refused
    return ledger.refused or not (policy.required and policy.refuse_without_source)


def blends(sources: Collection[str], policy: Grounding) -> list[tuple[str, ...]]:
    return [blend for blend in policy.prohibited_blends if all(is_among(name, sources) for name in blend)]


def has_citation_fault(claim: Entry, policy: Grounding | None) -> bool:
    is_required = policy is not None and policy.require_citations
    return claim.miscites or (is_required and claim.is_supported and claim.needs_citation and not claim.cites)


def _citation_correctness(ledger: Ledger, policy: Grounding | None) -> float | None:
    if not any(claim.cites or has_citation_fault(claim, policy) for claim in ledger.claims):
        return None
    return share([not has_citation_fault(claim, policy) for claim in ledger.claims])


def _adherence(ledger: Ledger, policy: Grounding, route: bool | None, abstention: bool | None) -> bool:
    return not (
        route is False
        or abstention is False
        or blends(ledger.sources, policy)
        or any(claim.is_contradicted for claim in ledger.claims)
        or (policy.require_citations and any(has_citation_fault(claim, policy) for claim in ledger.claims))
    )


def _utilization(ledger: Ledger, expected: str | None) -> float | None:
    uses = [use for use in ledger.uses if expected in (None, use.wanted, use.tool)]
    if expected and not uses:
        return 0.0
    return share([use.was_good and use.wanted in (None, use.tool) for use in uses])


def _is_retained(recurrence: Recurrence, policy: Grounding | None) -> bool:
    before, now = recurrence.before, recurrence.now
    must_cite = before.cites or (policy is not None and policy.require_citations and now.needs_citation)
    keeps_evidence = not before.rests_on or any(key in before.rests_on for key in now.rests_on)
    return not recurrence.has_changed and now.is_supported and keeps_evidence and (now.cites or not must_cite)
