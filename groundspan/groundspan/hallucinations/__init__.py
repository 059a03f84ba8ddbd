"""Ground Zero's hallucination checker, over groundspan's scorers and with no key. See docs/metrics.md."""

from groundspan.hallucinations.checker import AsyncHallucinationsChecker, HallucinationsChecker
from groundspan.hallucinations.tasks import SimpleTask, ToolCall, ToolCallTask, ToolSchema

__all__ = [
    "AsyncHallucinationsChecker",
    "HallucinationsChecker",
    "SimpleTask",
    "ToolCall",
    "ToolCallTask",
    "ToolSchema",
]
