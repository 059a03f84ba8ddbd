"""The OpenTelemetry GenAI conventions, with the attributes that groundspan's recorder adds."""

from typing import Any

from groundspan_core import attributes as own
from groundspan_core.span import STATUS_ERROR, Span
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import first_of, label
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.genai_events import content_in_events
from groundspan_normalizers.dialects.status import read_status

_KINDS: dict[str | None, Kind] = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    "execute_tool": "tool",
    "retrieval": "retrieval",
    "invoke_agent": "agent",
    "invoke_workflow": "workflow",
}
_CONTENT_SWITCHES = {
    "agent_framework": "set ENABLE_SENSITIVE_DATA=true, and export logs too if spans still hold no messages",
    "pydantic-ai": "pass include_content=True to Pydantic AI's InstrumentationSettings",
}
_STANDARD_SWITCH = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"
    " and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)


def read(span: Span, histories: HistoryReader) -> Activity | None:
    """Dialects of producers that mostly follow the conventions call this, then mend the result."""
    values = span.attributes
    operation = values.get("gen_ai.operation.name")
    kind = _KINDS.get(operation) if type(operation) is str else None
    if kind is None and (kind := _kind_without_operation(values)) is None:
        return None
    if span.events:
        values = content_in_events(span.events) | values
    activity = Activity(kind, span, content_switch=_CONTENT_SWITCHES.get(span.scope, _STANDARD_SWITCH))
    if "gen_ai.agent.name" in values:
        activity.agent = label(values["gen_ai.agent.name"])
    if "gen_ai.conversation.id" in values:
        activity.conversation_id = label(values["gen_ai.conversation.id"])
    if kind == "tool":
        _read_tool(activity, values)
    elif kind == "retrieval":
        _read_retrieval(activity, values)
    elif kind == "node":
        activity.name = label(values[own.NODE])
    else:
        _read_exchange(activity, values, histories)
    activity.paused = values.get(own.PAUSED) is True
    activity.prevented = values.get(own.GATE_ACTION) == "block"
    if span.status == STATUS_ERROR or span.events or "error.type" in values:
        read_status(activity)
    return activity


def _kind_without_operation(values: dict[str, Any]) -> Kind | None:
    if own.RUN_ID in values:
        return "workflow"
    if own.NODE in values:
        return "node"
    if "gen_ai.operation.name" in values:
        return None
    if "gen_ai.tool.name" in values:
        return "tool"
    return "model" if "gen_ai.request.model" in values and "gen_ai.input.messages" in values else None


def _read_exchange(activity: Activity, values: dict[str, Any], histories: HistoryReader) -> None:
    get = values.get
    activity.inputs = histories.read(get("gen_ai.input.messages"))
    activity.outputs = read_messages(get("gen_ai.output.messages"), "assistant")
    activity.tools = read_toolset(get("gen_ai.tool.definitions"))
    if "gen_ai.system_instructions" in values:
        activity.instructions = read_messages(values["gen_ai.system_instructions"], "instruction")
    if activity.kind == "model":
        activity.name = label(get("gen_ai.response.model") or get("gen_ai.request.model"))
        activity.input_tokens = _count(get("gen_ai.usage.input_tokens", get("gen_ai.usage.prompt_tokens")))
        activity.output_tokens = _count(
            get("gen_ai.usage.output_tokens", get("gen_ai.usage.completion_tokens"))
        )
        return
    named = label(get("gen_ai.workflow.name")) if activity.kind == "workflow" else activity.agent
    activity.name = named or activity.agent or _subject(activity.span)
    activity.version = label(get("gen_ai.agent.version"))


def _read_tool(activity: Activity, values: dict[str, Any]) -> None:
    activity.name = label(values.get("gen_ai.tool.name")) or _subject(activity.span) or activity.span.name
    activity.call_id = label(values.get("gen_ai.tool.call.id"))
    activity.arguments = values.get("gen_ai.tool.call.arguments")
    activity.result = values.get("gen_ai.tool.call.result")
    if "gen_ai.transfer.target.name" in values:
        activity.target = label(values["gen_ai.transfer.target.name"])


def _read_retrieval(activity: Activity, values: dict[str, Any]) -> None:
    source = label(first_of(values, "gen_ai.tool.name", "gen_ai.data_source.id"))
    activity.name = source or _subject(activity.span) or "retrieval"
    query = values.get("gen_ai.retrieval.query.text")
    activity.arguments = None if query is None else {"query": query}
    activity.result = values.get("gen_ai.retrieval.documents")


def _subject(span: Span) -> str | None:
    """The conventions name a span by its operation, then what it acts on."""
    operation, _, subject = span.name.partition(" ")
    return subject or None if operation in _KINDS else None


def _count(value: Any) -> int | None:
    if type(value) is int:
        return value if 0 <= value < 2**63 else None
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 19 else None


DIALECT = Dialect("GenAI conventions", read)
