"""Mozilla's any-agent, which writes the same spans around each framework that it wraps."""

from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.messages import is_message
from groundspan_normalizers.content.values import decoded, first_of, texts_of
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect

_OUTPUTS = ("gen_ai.output", "genai.output")  # Early versions spelt it the second way.


def read(span: Span, histories: HistoryReader) -> Activity | None:
    is_model = span.attributes.get("gen_ai.operation.name") == "call_llm"
    activity = genai.read(span, histories, "model" if is_model else None)
    output = first_of(span.attributes, *_OUTPUTS)
    if activity is not None and is_model:
        activity.continues = True
        activity.outputs = None if output is None else read_messages(_message(output), "assistant")
    elif activity is not None and activity.kind == "tool":
        activity.result = texts_of([decoded(output)]) or output
    return activity


def _message(output: Any) -> Any:
    value = decoded(output)
    if isinstance(value, list) and all(isinstance(call, dict) and "tool.name" in call for call in value):
        asked = [{"name": call["tool.name"], "arguments": _arguments(call)} for call in value]
        return {"role": "assistant", "tool_calls": asked}
    if isinstance(value, dict) and is_message(value.get("message")):  # LangChain's generation.
        return value["message"]
    return {"role": "assistant", "content": output}


def _arguments(call: dict[str, Any]) -> Any:
    """For LlamaIndex it writes an empty object whatever was passed, so the tool's span has to tell."""
    arguments = call.get("tool.args")
    return None if arguments == "{}" else arguments


DIALECT = Dialect("any-agent", read, frozenset(_OUTPUTS))
