"""The groundedness detector's Python interface, over groundspan's scorers."""

from groundspan.compat.detector.evaluation import GroundednessDetector
from groundspan.compat.detector.types import (
    AgentRun,
    Claim,
    DetectorTrace,
    EvaluationResult,
    Evidence,
    GroundingPolicy,
    ToolCallTrace,
)
from groundspan_scorers.grounding import Intervention

__all__ = [
    "AgentRun",
    "Claim",
    "DetectorTrace",
    "EvaluationResult",
    "Evidence",
    "GroundednessDetector",
    "GroundingPolicy",
    "Intervention",
    "ToolCallTrace",
]
