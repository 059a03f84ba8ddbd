"""Finds the labels of claims that have none, and checks the labels that a caller gives."""

from collections.abc import Sequence
from dataclasses import replace

from groundspan.compat.detector.types import AgentRun, Claim, Evidence
from groundspan_core.contract import Contract
from groundspan_core.result import Place
from groundspan_core.trajectory import Step, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.grounding.traces import ledger_of
from groundspan_scorers.text.gist import gist_of, gist_of_claim


def labelled(run: AgentRun) -> AgentRun:
    """The run with claims whose labels the evidence bears out."""
    if not run.claims:
        return run if run.refused else _read_answer(run)
    if any(claim.supporting_evidence_ids or claim.contradicted_by_evidence_ids for claim in run.claims):
        return replace(run, claims=[_checked(claim, run) for claim in run.claims])
    return replace(run, claims=[_derived(claim, run.prompt, run.evidence) for claim in run.claims])


def backs(evidence: Evidence, claim: Claim, prompt: str) -> bool:
    """Whether citing this evidence for the claim is right."""
    if not claim.is_supported:
        return False
    return evidence.id in claim.supporting_evidence_ids or _derived(claim, prompt, [evidence]).is_supported


def _case(prompt: str, evidence: Sequence[Evidence], answer: str) -> Case:
    """The evidence at position n is step n."""
    documents = [
        Step(kind="document", text=f"{item.text}\n({item.source}) {item.citation or ''}", source=item.id)
        for item in evidence
    ]
    steps = [*documents, Step(kind="user", text=prompt), Step(kind="said", text=answer)]
    return Case(Trajectory(run_id="", prompt=prompt, final_answer=answer, steps=steps), Contract())


def _read_answer(run: AgentRun) -> AgentRun:
    case = _case(run.prompt, run.evidence, run.answer)
    refused = case.analysis(ledger_of).refused
    return replace(run, claims=() if refused else _claims_of(case, run.evidence), refused=refused)


def _claims_of(case: Case, evidence: Sequence[Evidence]) -> list[Claim]:
    def ids(places: Sequence[Place]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(evidence[place.step].id for place in places if place.step < len(evidence)))

    claims = []
    entries = case.analysis(ledger_of).claims
    for number, (claim, entry) in enumerate(zip(case.claims, entries, strict=True), 1):
        backing = [c.source for c in claim.citations if c.source and c.supports]
        cited = [ids([c.source]) if c.source else (c.at.quote or "",) for c in claim.citations]
        claims.append(
            Claim(
                f"c{number}",
                entry.text,
                ids([*backing, *claim.evidence]) if claim.status == "supported" else (),
                tuple(name for names in cited for name in names),
                ids(claim.evidence) if claim.status == "contradicted" else (),
            )
        )
    return claims


def _derived(claim: Claim, prompt: str, evidence: Sequence[Evidence]) -> Claim:
    parts = _claims_of(_case(prompt, evidence, claim.text), evidence)
    supporting = [name for part in parts for name in part.supporting_evidence_ids]
    denying = [name for part in parts for name in part.contradicted_by_evidence_ids]
    is_whole = all(part.supporting_evidence_ids for part in parts)
    return replace(
        claim,
        supporting_evidence_ids=tuple(dict.fromkeys(supporting)) if is_whole else (),
        cited_evidence_ids=claim.cited_evidence_ids or tuple(n for p in parts for n in p.cited_evidence_ids),
        contradicted_by_evidence_ids=tuple(dict.fromkeys(denying)),
    )


def _checked(claim: Claim, run: AgentRun) -> Claim:
    """A label may know a paraphrase that the rules don't, so only proof overturns it."""
    gist = gist_of_claim(claim.text)
    named = [
        item
        for item in run.evidence
        if item.id in claim.supporting_evidence_ids and gist.share_in(gist_of(item.text)) > 0
    ]
    claim = replace(claim, supporting_evidence_ids=tuple(item.id for item in named))
    if not claim.is_supported:
        return claim
    case = _case(run.prompt, named, claim.text)
    case.analysis(ledger_of)
    disproved = {part.status for part in case.claims if part.proven} - {"supported"}
    if "contradicted" in disproved:
        return replace(claim, contradicted_by_evidence_ids=claim.supporting_evidence_ids)
    return replace(claim, supporting_evidence_ids=()) if disproved else claim
