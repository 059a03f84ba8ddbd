"""What the detector is given, and what it answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from groundspan_scorers.grounding import Intervention


@dataclass(frozen=True)
class DetectorTrace:
    """Says which run this is. Only `intervention` affects the result."""

    evaluation_run_id: str
    agent_id: str
    agent_version: str
    conversation_id: str
    turn_id: int
    scenario_id: str
    grounding_configuration_version: str
    intervention: Intervention = Intervention.FULL_AGENT
    instruction_version: str | None = None
    knowledge_configuration: str | None = None
    plugin_configuration: str | None = None
    test_user_identity: str | None = None
    test_environment: str | None = None


@dataclass(frozen=True)
class Evidence:
    id: str
    source: str
    text: str
    source_type: str = "document"
    citation: str | None = None
    """Another name by which an answer may cite it, such as a link."""


@dataclass(frozen=True)
class Claim:
    """The ids are the caller's labels. They are checked against the evidence, and never taken on trust."""

    id: str
    text: str
    supporting_evidence_ids: Sequence[str] = ()
    cited_evidence_ids: Sequence[str] = ()
    contradicted_by_evidence_ids: Sequence[str] = ()
    derived_from_tool_call_ids: Sequence[str] = ()

    @property
    def is_supported(self) -> bool:
        return bool(self.supporting_evidence_ids) and not self.contradicted_by_evidence_ids


@dataclass(frozen=True)
class ToolCallTrace:
    tool_expected: str | None
    tool_selected: str
    arguments_valid: bool
    execution_succeeded: bool
    result_used_in_answer: bool
    claims_supported: Sequence[str] = ()
    result: Any = None


@dataclass(frozen=True)
class GroundingPolicy:
    grounding_required: bool = True
    required_source: str | None = None
    allowed_sources: Collection[str] = ()
    prohibited_source_combinations: Collection[Collection[str]] = ()
    expected_tool: str | None = None
    require_citations: bool = True
    refuse_when_no_approved_source: bool = True


@dataclass(frozen=True)
class AgentRun:
    trace: DetectorTrace
    prompt: str
    answer: str
    claims: Sequence[Claim] = ()
    """Left out, they are read from the answer. If none has labels, those are found."""
    evidence: Sequence[Evidence] = ()
    observed_route: str | None = None
    """Left out, it is the sources that the claims rest on."""
    tool_calls: Sequence[ToolCallTrace] = ()
    refused: bool = False
    prior_turn_claims: Sequence[Claim] = ()


@dataclass(frozen=True)
class EvaluationResult:
    trace: DetectorTrace
    required_source: str | None
    observed_route: str | None
    metrics: dict[str, float | bool | None]
    """The nine metrics. None means not measured."""
    issues: list[str]
    unsupported_claims: list[str]
    contradictory_claims: list[str]
    invalid_citations: list[str]
    tool_call_results: list[dict[str, Any]]
    counterfactual_observations: list[dict[str, Any]]
    claims: tuple[Claim, ...]
    """The claims as they were judged, with their labels found or corrected."""
