"""LangSmith's OpenTelemetry export."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.function_spans import add_langchain_metadata, traced, under

_KIND = "langsmith.span.kind"
_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "retriever": "retrieval", "chain": "chain"}
_SWITCH = "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    kind = _KINDS.get(str(values[_KIND]).lower())
    if kind is None:
        return None
    activity = traced(kind, span, values.get("gen_ai.prompt"), values.get("gen_ai.completion"), _SWITCH)
    add_langchain_metadata(activity, under(values, "langsmith.metadata."))
    return activity


DIALECT = Dialect("LangSmith", read, frozenset({_KIND}))
