"""The Vercel AI SDK, from version 3 to 6. Later versions follow the GenAI conventions."""

from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.parts import Messages
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import count, decoded, first_of, label
from groundspan_normalizers.dialects.activity import Activity, Dialect
from groundspan_normalizers.dialects.function_spans import traced
from groundspan_normalizers.dialects.genai import VERCEL_SWITCH as _SWITCH
from groundspan_normalizers.dialects.status import read_status


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    operation = label(values.get("ai.operationId")) or span.name
    if "ai.toolCall.name" in values:
        activity = Activity("tool", span, label(values["ai.toolCall.name"]), content_switch=_SWITCH)
        activity.call_id = label(values.get("ai.toolCall.id"))
        activity.arguments = first_of(values, "ai.toolCall.args", "ai.toolCall.input")
        activity.result = first_of(values, "ai.toolCall.result", "ai.toolCall.output")
        read_status(activity)
    elif operation.endswith((".doGenerate", ".doStream")):
        activity = traced("model", span, values.get("ai.prompt.messages"), None, _SWITCH)
        activity.name = label(first_of(values, "ai.response.model", "ai.model.id"))
        activity.outputs = _outputs(values, decoded(first_of(values, *_both("toolCalls"))))
        activity.continues = True
        activity.tools = read_toolset(values.get("ai.prompt.tools"))
        activity.input_tokens = count(first_of(values, "ai.usage.inputTokens", "ai.usage.promptTokens"))
        activity.output_tokens = count(first_of(values, "ai.usage.outputTokens", "ai.usage.completionTokens"))
    elif operation.endswith(("Text", "Object")):
        activity = traced("agent", span, values.get("ai.prompt"), None, _SWITCH)
        activity.name = label(values.get("ai.telemetry.functionId")) or operation
        activity.outputs, activity.runs_every_tool = _outputs(values, None), True
    else:
        return Activity("other", span)
    session = first_of(values, "ai.telemetry.metadata.sessionId", "ai.telemetry.metadata.threadId")
    activity.conversation_id = label(session)
    return activity


def _both(name: str) -> tuple[str, str]:
    """Version 3 called a response a result."""
    return f"ai.response.{name}", f"ai.result.{name}"


def _outputs(values: dict[str, Any], calls: Any) -> Messages | None:
    text = first_of(values, *_both("text"), *_both("object"))
    if not text and not calls:
        return None
    return read_messages({"role": "assistant", "content": text, "tool_calls": calls}, "assistant")


DIALECT = Dialect("Vercel AI SDK", read, frozenset({"ai.operationId", "ai.model.id", "ai.toolCall.name"}))
