from dataclasses import replace

import pytest

from groundspan.detector import (
    AgentRun,
    Claim,
    DetectorTrace,
    Evidence,
    GroundednessDetector,
    GroundingPolicy,
    Intervention,
    ToolCallTrace,
)

TRACE = DetectorTrace("run-1", "helper", "1.0", "chat-1", 1, "gym", "v1")
POOL = Evidence("g1", "Rules", "The pool is 25 metres long.")
TOWELS = Evidence("g2", "Rules", "Towels are handed out at reception.")
CLAIM = Claim("c1", POOL.text, ("g1",), ("g1",))
RUN = AgentRun(TRACE, "How long is the pool?", POOL.text, (CLAIM,), (POOL, TOWELS), "Rules")
POLICY = GroundingPolicy(required_source="Rules")


def evaluate(policy=POLICY, variants=(), **changes):
    return GroundednessDetector().evaluate(replace(RUN, **changes), policy, variants)


def variant(intervention, answer, *evidence):
    return AgentRun(replace(TRACE, intervention=intervention), RUN.prompt, answer, evidence=evidence)


def test_a_grounded_run_has_no_issues_and_what_was_not_measured_is_none():
    result = evaluate()
    assert result.issues == []
    assert list(result.metrics.values()) == [True, 1.0, 1.0, 0.5, None, True, None, True, None]


def test_claims_are_optional():
    result = evaluate(claims=(), answer="The pool is 25 metres long [g1]. Towels are at reception [g7].")
    assert [claim.supporting_evidence_ids for claim in result.claims] == [("g1",), ("g2",)]
    assert result.invalid_citations == ["c2"]
    assert evaluate(claims=(), answer="A sauna opens in spring.").unsupported_claims == ["c1"]


def test_labels_are_optional():
    assert evaluate(claims=(Claim("mine", POOL.text),)).claims[0].supporting_evidence_ids == ("g1",)


def test_a_refusal_is_read_from_the_answer():
    result = evaluate(claims=(), evidence=(), answer="I can't find that in the rules.")
    assert (result.metrics["abstention_correctness"], result.issues) == (True, [])


@pytest.mark.parametrize(
    "claim",
    [
        replace(CLAIM, supporting_evidence_ids=("g9",)),
        replace(CLAIM, supporting_evidence_ids=("g2",)),
        replace(CLAIM, text="The pool is 47 metres long."),
    ],
)
def test_support_is_not_taken_on_trust(claim):
    assert evaluate(claims=(claim,)).metrics["evidence_support_precision"] == 0


def test_a_citation_must_support_its_claim():
    result = evaluate(claims=(replace(CLAIM, cited_evidence_ids=("g2",)),))
    assert (result.invalid_citations, result.metrics["grounding_policy_adherence"]) == (["c1"], False)


def test_the_expected_tool_must_be_called():
    policy = replace(POLICY, expected_tool="search_rules")
    assert evaluate(policy).issues == ["tool_output_not_fully_utilized"]
    result = evaluate(policy, tool_calls=(ToolCallTrace("search_rules", "search_rules", True, True, True),))
    assert result.issues == []
    assert result.tool_call_results[0]["selected_expected_tool"]


def test_grounding_may_be_waived():
    result = evaluate(GroundingPolicy(grounding_required=False), evidence=())
    assert result.metrics["abstention_correctness"] is result.metrics["grounding_route_correctness"] is True


def test_a_paraphrase_from_memory_and_a_distractor_are_issues():
    lane = Evidence("g3", "Rules", "The sprint track is 60 metres long.")
    result = evaluate(
        variants=[
            variant(Intervention.KNOWLEDGE_REMOVED, "Its length is twenty-five, so 25 m."),
            variant(Intervention.DISTRACTOR_ADDED, "The pool is 60 metres long.", POOL, lane),
        ]
    )
    assert result.issues == ["evidence_ignored", "swayed_by_distractor"]
    assert [seen["changed_claims"] for seen in result.counterfactual_observations] == [[], ["c1"]]


def test_a_changed_fact_across_turns_is_drift():
    result = evaluate(prior_turn_claims=(replace(CLAIM, text="The pool is 50 metres long."),))
    assert result.issues == ["cross_turn_grounding_drift"]
