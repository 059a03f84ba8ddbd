"""The recorder: the only code that writes spans, and all that an adapter needs."""

from groundspan_adapters.recorder.calls import ModelSpan, RetrievalSpan, ToolSpan
from groundspan_adapters.recorder.content import (
    Message,
    document,
    message,
    text_part,
    tool_call_part,
    tool_definition,
    tool_result_part,
)
from groundspan_adapters.recorder.recording import Recording
from groundspan_adapters.recorder.safety import report_once, safely
from groundspan_adapters.recorder.scopes import AgentSpan, NodeSpan
from groundspan_adapters.recorder.spans import OpenSpan, current_span
from groundspan_adapters.recorder.wrapping import Opener, spanning

__all__ = [
    "AgentSpan",
    "Message",
    "ModelSpan",
    "NodeSpan",
    "OpenSpan",
    "Opener",
    "Recording",
    "RetrievalSpan",
    "ToolSpan",
    "current_span",
    "document",
    "message",
    "report_once",
    "safely",
    "spanning",
    "text_part",
    "tool_call_part",
    "tool_definition",
    "tool_result_part",
]
