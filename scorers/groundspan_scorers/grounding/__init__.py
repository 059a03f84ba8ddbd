"""The nine groundedness metrics, citations and the grounding policy."""

from groundspan_scorers.grounding.routes import policy_breaches
from groundspan_scorers.grounding.traces import grounding_scores, variant_of
from groundspan_scorers.grounding.variants import (
    ClaimDependence,
    Dependence,
    Intervention,
    Variant,
    dependence,
)

__all__ = [
    "ClaimDependence",
    "Dependence",
    "Intervention",
    "Variant",
    "dependence",
    "grounding_scores",
    "policy_breaches",
    "variant_of",
]
