"""Mastra's spans as its storage keeps them. Its OpenTelemetry exporter follows the conventions."""

from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import count, decoded, first_of, label, object_in
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.function_spans import traced, under

PREFIX = "mastra.stored."
"""The format's reader puts a span's own fields under it."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("model_generation", "llm_generation", "model_step"), "model"),
    **dict.fromkeys(("tool_call", "mcp_tool_call"), "tool"),
    "agent_run": "agent",
    "workflow_run": "chain",
}
_SWITCH = "leave hideInput and hideOutput off in Mastra's tracingOptions"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values, fields = span.attributes, under(span.attributes, PREFIX)
    step = str(fields["spantype"])
    kind = _KINDS.get(step)
    if kind is None:
        return None
    # A step's input is only a preview. The generation around it has the messages.
    given = None if step == "model_step" else fields.get("input")
    activity = traced(kind, span, given, fields.get("output") if kind != "model" else None, _SWITCH)
    activity.name = label(first_of(fields, "entityid", "entityname")) or span.name
    activity.conversation_id = label(fields.get("threadid"))
    if failure := decoded(fields.get("error")):
        activity.error = label(object_in(failure).get("message")) or str(failure)
    if kind in ("model", "agent"):
        reply = object_in(fields.get("output"))
        said = {"content": reply.get("text") or reply.get("object"), "tool_calls": reply.get("toolCalls")}
        if any(said.values()):
            activity.outputs = read_messages({"role": "assistant", **said}, "assistant")
        activity.tools = read_toolset(values.get("availableTools"))
    if kind == "model":
        usage = object_in(values.get("usage"))
        activity.name, activity.continues = label(values.get("model")), step == "model_step"
        activity.input_tokens = count(usage.get("inputTokens"))
        activity.output_tokens = count(usage.get("outputTokens"))
    return activity


DIALECT = Dialect("Mastra", read, frozenset({f"{PREFIX}spantype"}))
