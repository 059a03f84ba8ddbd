"""Traceloop's OpenLLMetry, before and since it took up the GenAI conventions."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.parts import Request, Response
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import first_of, label, object_in
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.flattened import indexed
from groundspan_normalizers.dialects.function_spans import add_langchain_metadata, traced, under

_KINDS: dict[str | None, Kind] = {"tool": "tool", "agent": "agent", "workflow": "chain", "task": "chain"}
LANGCHAIN_JS = "@traceloop/instrumentation-langchain"
_SWITCH = "set TRACELOOP_TRACE_CONTENT=true"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    kind = _KINDS.get(label(values.get("traceloop.span.kind")))
    if values.get("gen_ai.operation.name") == "vector_db_retrieve":
        kind = "retrieval"
    if span.scope == LANGCHAIN_JS and values.get("gen_ai.operation.name") == "execute_tool":
        return _read_javascript_tool(span)
    if values.get("llm.request.type") in ("chat", "completion", "response"):
        activity = genai.read(span, histories, "model")
    else:
        activity = _read_entity(span, kind, histories) if kind else genai.read(span, histories)
    if activity is None:
        return None
    if activity.kind == "model" and activity.tools is None:
        activity.tools = read_toolset(indexed(values, "llm.request.functions.") or None)
    if span.scope == LANGCHAIN_JS and span.parent_id is None and _is_inside_a_loop(activity):
        return Activity("other", span)
    activity.content_switch = _SWITCH
    add_langchain_metadata(activity, under(values, "traceloop.association.properties."))
    return activity


def _read_javascript_tool(span: Span) -> Activity:
    """Its span is named for the tool's class. Only the message that it returns has the tool's name."""
    if span.parent_id is None:
        return Activity("other", span)
    given, returned = (
        object_in(span.attributes.get(f"traceloop.entity.{side}")) for side in ("input", "output")
    )
    passed = given.get("args")
    tool = traced(
        "tool", span, passed[0] if isinstance(passed, list) and passed else None, returned or None, _SWITCH
    )
    tool.name = label(object_in(returned.get("kwargs")).get("name"))
    return tool


def _is_inside_a_loop(activity: Activity) -> bool:
    """With no span around it, each step is a trace, and lacks its calls. The graph's own trace has them."""
    if activity.kind != "model":
        return False
    asks = "tool_call" in str(activity.span.attributes.get("gen_ai.output.messages"))[-40:]
    seen = activity.inputs.parts() if activity.inputs else []
    return (asks and not (activity.outputs and activity.outputs.added)) or (
        any(isinstance(part, Response) for part in seen)
        and not any(isinstance(part, Request) for part in seen)
    )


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
