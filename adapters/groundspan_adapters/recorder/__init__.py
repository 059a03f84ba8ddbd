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
from groundspan_adapters.recorder.marks import RunOpener, is_watched, mark, open_agent
from groundspan_adapters.recorder.recording import Recording
from groundspan_adapters.recorder.safety import report_once, safely
from groundspan_adapters.recorder.scopes import AgentSpan, NodeSpan
from groundspan_adapters.recorder.spans import OpenSpan, current_span, unrecorded
from groundspan_adapters.recorder.wrapped_call import Visit
from groundspan_adapters.recorder.wrapping import (
    Opener,
    Opening,
    each_subclass,
    in_run,
    leave_unrecorded,
    patch,
    patch_context,
    spanning,
    when_imported,
)

__all__ = [
    "AgentSpan",
    "Message",
    "ModelSpan",
    "NodeSpan",
    "OpenSpan",
    "Opener",
    "Opening",
    "Recording",
    "RetrievalSpan",
    "RunOpener",
    "ToolSpan",
    "Visit",
    "current_span",
    "document",
    "each_subclass",
    "in_run",
    "is_watched",
    "leave_unrecorded",
    "mark",
    "message",
    "open_agent",
    "patch",
    "patch_context",
    "report_once",
    "safely",
    "spanning",
    "text_part",
    "tool_call_part",
    "tool_definition",
    "tool_result_part",
    "unrecorded",
    "when_imported",
]
