"""Ground Zero's hallucination checker, over groundspan's scorers and with no key."""

from groundspan.compat.ground_zero.checker import AsyncHallucinationsChecker, HallucinationsChecker
from groundspan.compat.ground_zero.tasks import SimpleTask, ToolCall, ToolCallTask, ToolSchema

__all__ = [
    "AsyncHallucinationsChecker",
    "HallucinationsChecker",
    "SimpleTask",
    "ToolCall",
    "ToolCallTask",
    "ToolSchema",
]
