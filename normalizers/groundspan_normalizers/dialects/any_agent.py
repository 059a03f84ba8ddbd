"""Mozilla's any-agent, which writes the same spans around each framework that it wraps."""

from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.values import decoded
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect


def read(span: Span, histories: HistoryReader) -> Activity | None:
    is_model = span.attributes.get("gen_ai.operation.name") == "call_llm"
    activity = genai.read(span, histories, "model" if is_model else None)
    output = span.attributes["gen_ai.output"]
    if activity is not None and is_model:
        activity.continues = True
        activity.outputs = read_messages(_message(output), "assistant")
    elif activity is not None and activity.kind == "tool":
        activity.result = output
    return activity


def _message(output: Any) -> dict[str, Any]:
    calls = decoded(output)
    if isinstance(calls, list) and all(isinstance(call, dict) and "tool.name" in call for call in calls):
        asked = [{"name": call["tool.name"], "arguments": call.get("tool.args")} for call in calls]
        return {"role": "assistant", "tool_calls": asked}
    return {"role": "assistant", "content": output}


DIALECT = Dialect("any-agent", read, frozenset({"gen_ai.output"}))
