"""Turns a described run into the ledger that every metric is computed from."""

from collections.abc import Iterable, Sequence
from typing import Any

from groundspan.compat.detector.labels import backs, labelled
from groundspan.compat.detector.types import AgentRun, Claim, EvaluationResult, GroundingPolicy
from groundspan_core.contract import Grounding
from groundspan_scorers.grounding import Dependence, Intervention, Variant, dependence
from groundspan_scorers.grounding.ledger import Entry, Ledger, Memory, Use
from groundspan_scorers.grounding.metrics import Metrics, blends, has_citation_fault, metrics_of


class GroundednessDetector:
    def evaluate(
        self,
        run: AgentRun,
        policy: GroundingPolicy | None = None,
        counterfactual_runs: Iterable[AgentRun] = (),
    ) -> EvaluationResult:
        """The nine metrics of a run. `counterfactual_runs` are the same input under interventions."""
        run, terms = labelled(run), _terms(policy or GroundingPolicy())
        variants = [_variant(other if other.claims else labelled(other)) for other in counterfactual_runs]
        supported = [claim for claim in run.claims if claim.is_supported]
        effects = dependence(_variant(run, supported), variants, run.prompt)
        ledger = _ledger(run)
        metrics = metrics_of(ledger, terms, effects.score)
        miscited = [
            c.id for c, e in zip(run.claims, ledger.claims, strict=True) if has_citation_fault(e, terms)
        ]
        return EvaluationResult(
            trace=run.trace,
            required_source=terms.required_source,
            observed_route=run.observed_route,
            metrics=metrics,
            issues=_issues(metrics, bool(blends(ledger.sources, terms)), effects),
            unsupported_claims=[claim.id for claim in run.claims if not claim.supporting_evidence_ids],
            contradictory_claims=[claim.id for claim in run.claims if claim.contradicted_by_evidence_ids],
            invalid_citations=miscited,
            tool_call_results=[
                {key: value for key, value in vars(call).items() if key != "result"}
                | {"selected_expected_tool": call.tool_expected in (None, call.tool_selected)}
                for call in run.tool_calls
            ],
            counterfactual_observations=_observations(supported, variants, effects),
            claims=tuple(run.claims),
        )


def _terms(policy: GroundingPolicy) -> Grounding:
    allowed = policy.allowed_sources
    return Grounding(
        required=policy.grounding_required,
        required_source=policy.required_source or None,
        allowed_sources=(allowed,) if isinstance(allowed, str) else tuple(allowed),
        prohibited_blends=tuple(tuple(sorted(blend)) for blend in policy.prohibited_source_combinations),
        expected_tool=policy.expected_tool or None,
        require_citations=policy.require_citations,
        refuse_without_source=policy.refuse_when_no_approved_source,
    )


def _variant(run: AgentRun, claims: Sequence[Claim] | None = None) -> Variant:
    texts = [claim.text for claim in (run.claims if claims is None else claims)]
    return Variant(Intervention(run.trace.intervention), texts, [e.text for e in run.evidence], run.refused)


def _ledger(run: AgentRun) -> Ledger:
    evidence = {item.id: item for item in run.evidence}
    entries = [
        _entry(
            claim,
            not all(
                n in evidence and backs(evidence[n], claim, run.prompt) for n in claim.cited_evidence_ids
            ),
        )
        for claim in run.claims
    ]
    memory = Memory()
    for claim in run.prior_turn_claims:
        if claim.is_supported:
            memory.add(_entry(claim, False))
    sources = {item.source for item in run.evidence}
    used = {evidence[name].source for entry in entries if entry.is_supported for name in entry.rests_on}
    return Ledger(
        entries,
        evidence.keys(),
        [
            Use(
                c.tool_expected,
                c.tool_selected,
                c.arguments_valid and c.execution_succeeded and c.result_used_in_answer,
            )
            for c in run.tool_calls
        ],
        run.refused,
        sources,
        {run.observed_route} if run.observed_route else used or sources,
        [recurrence for entry in entries if (recurrence := memory.recall(entry))],
    )


def _entry(claim: Claim, miscites: bool) -> Entry:
    return Entry(
        claim.text,
        claim.is_supported,
        claim.supporting_evidence_ids,
        bool(claim.contradicted_by_evidence_ids),
        bool(claim.cited_evidence_ids),
        miscites,
    )


def _issues(metrics: Metrics, is_blended: bool, effects: Dependence) -> list[str]:
    def falls_short(name: str) -> bool:
        value = metrics[name]
        return value is not None and value < 1

    outcomes = {outcome for claim in effects.claims for outcome in claim.outcomes}
    raised = {
        "unsupported_or_contradictory_claims": falls_short("evidence_support_precision"),
        "invalid_or_missing_citations": falls_short("citation_correctness"),
        "grounding_route_incorrect": falls_short("grounding_route_correctness"),
        "prohibited_source_blending": is_blended,
        "tool_output_not_fully_utilized": falls_short("tool_output_utilization"),
        "abstention_incorrect": falls_short("abstention_correctness"),
        "cross_turn_grounding_drift": falls_short("cross_turn_grounding_retention"),
        "evidence_ignored": "ignored" in outcomes,
        "swayed_by_distractor": "swayed" in outcomes,
    }
    return [issue for issue, is_raised in raised.items() if is_raised]


def _observations(claims: list[Claim], variants: list[Variant], effects: Dependence) -> list[dict[str, Any]]:
    judged = list(zip(claims, effects.claims, strict=True))
    return [
        {
            "intervention": variant.intervention.value,
            "refused": variant.refused,
            "changed_claims": [claim.id for claim, effect in judged if not effect.repeated[at]],
            "preserved_claims": [claim.id for claim, effect in judged if effect.repeated[at]],
            "outcomes": {claim.id: effect.outcomes[at] for claim, effect in judged},
        }
        for at, variant in enumerate(variants)
    ]
