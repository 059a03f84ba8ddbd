"""Spring AI. It records tool calls, and leaves a model's texts to a filter that the app adds."""

from typing import Any

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.parts import Messages, Part, Text
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import decoded, label
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect

_TOOL, _OFFERED = "spring.ai.tool.definition.name", "spring.ai.model.request.tool.names"
_SWITCH = (
    "set spring.ai.tools.observations.include-content=true,"
    " and add an ObservationFilter that writes gen_ai.prompt and gen_ai.completion"
)


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    activity = genai.read(span, histories, "tool" if _TOOL in values else None)
    if activity is None:
        return None
    activity.content_switch = _SWITCH
    if activity.kind == "tool":
        activity.name = label(values.get(_TOOL)) or activity.name
        activity.arguments = values.get("spring.ai.tool.call.arguments", activity.arguments)
        activity.result = values.get("spring.ai.tool.call.result", activity.result)
        return activity
    activity.tools = activity.tools or read_toolset(values.get(_OFFERED))
    if given := _texts(values.get("gen_ai.prompt")):  # They have no roles, and tool turns have no text.
        earlier: list[Part] = [Text("instruction", text) for text in given[:-1]]
        activity.inputs = Messages([*earlier, Text("user", given[-1])])
    if (said := _texts(values.get("gen_ai.completion"))) is not None:
        activity.outputs = Messages([Text("assistant", said[0])]) if said else None
    return activity


def _texts(value: Any) -> list[str] | None:
    """Spring AI lists texts in quotes, and doesn't always escape them. None for any other value."""
    texts = decoded(value)
    if isinstance(texts, str) and texts.startswith('["') and texts.endswith('"]'):
        texts = texts[2:-2].split('", "')
    if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        return None
    return [text for text in texts if text not in ("", "null")]


DIALECT = Dialect("Spring AI", read, frozenset({_TOOL, _OFFERED}))
