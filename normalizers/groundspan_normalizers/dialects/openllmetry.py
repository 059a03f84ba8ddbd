"""Traceloop's OpenLLMetry, before and since it took up the GenAI conventions."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import first_of, label, object_in
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.indexed import indexed
from groundspan_normalizers.dialects.traced import add_langchain_metadata, traced, under

_KINDS: dict[str | None, Kind] = {"tool": "tool", "agent": "agent", "workflow": "chain", "task": "chain"}
_SWITCH = "set TRACELOOP_TRACE_CONTENT=true"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    kind = _KINDS.get(label(values.get("traceloop.span.kind")))
    if values.get("gen_ai.operation.name") == "vector_db_retrieve":
        kind = "retrieval"
    if values.get("llm.request.type") in ("chat", "completion", "response"):
        activity = genai.read(span, histories, "model")
    else:
        activity = _read_entity(span, kind, histories) if kind else genai.read(span, histories)
    if activity is None:
        return None
    if activity.kind == "model" and activity.tools is None:
        activity.tools = read_toolset(indexed(values, "llm.request.functions.") or None)
    activity.content_switch = _SWITCH
    add_langchain_metadata(activity, under(values, "traceloop.association.properties."))
    return activity


def _read_entity(span: Span, kind: Kind, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    given, returned = (values.get(f"traceloop.entity.{side}") for side in ("input", "output"))
    if kind == "chain" and "tool.name" in values and "tool.arguments" in values:  # LlamaIndex runs a tool.
        output = object_in(returned).get("tool_output", returned)
        tool = traced("tool", span, values["tool.arguments"], output, _SWITCH)
        tool.name = label(values["tool.name"])
        return tool
    if given is None and returned is None and (standard := genai.read(span, histories)):
        return standard
    activity = traced(kind, span, given, returned, _SWITCH)
    if kind != "retrieval":
        named = first_of(values, f"gen_ai.{kind}.name", "traceloop.entity.name")
        activity.name = label(named) or span.name.removesuffix(f".{values['traceloop.span.kind']}")
    activity.call_id = label(values.get("gen_ai.tool.call.id")) or activity.call_id
    activity.conversation_id = label(values.get("gen_ai.conversation.id"))
    return activity


DIALECT = Dialect(
    "OpenLLMetry", read, frozenset({"traceloop.span.kind", "traceloop.workflow.name", "llm.request.type"})
)
