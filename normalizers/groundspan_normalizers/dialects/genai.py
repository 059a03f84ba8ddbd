"""The OpenTelemetry GenAI conventions, with the attributes that groundspan's recorder adds."""

from typing import Any

from groundspan_core import attributes as own
from groundspan_core.span import STATUS_ERROR, Span
from groundspan_normalizers.content.bodies import read_reply, read_request
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.placed_ids import drop_placed_ids
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import blocks_in, count, decoded, first_of, label
from groundspan_normalizers.dialects.activity import Activity, Dialect, Kind
from groundspan_normalizers.dialects.flattened import indexed
from groundspan_normalizers.dialects.genai_events import content_in_events, tool_content_in_events
from groundspan_normalizers.dialects.status import read_status

_KINDS: dict[str | None, Kind] = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    # As producers spelt them before the conventions settled.
    **dict.fromkeys(("chat.completions", "chat.streaming_completions", "chat_completion"), "model"),
    **dict.fromkeys(("text.completions", "text.streaming_completions", "completion", "responses"), "model"),
    "call_llm": "model",
    "execute_tool": "tool",
    "retrieval": "retrieval",
    "invoke_agent": "agent",
    **dict.fromkeys(("invoke_workflow", "invoke_swarm", "invoke_graph"), "workflow"),
}
_STANDARD_SWITCH = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"
    " and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)
VERCEL_SWITCH = "leave recordInputs and recordOutputs on in the AI SDK's telemetry settings"
_VERCEL_SCOPES = ("gen_ai", "ai")
_CONTENT_SWITCHES = {
    **dict.fromkeys(_VERCEL_SCOPES, VERCEL_SWITCH),
    "agent_framework": "set ENABLE_SENSITIVE_DATA=true, and export logs too if spans still hold no messages",
    "pydantic-ai": "pass include_content=True to Pydantic AI's InstrumentationSettings",
    "gcp.vertex.agent": f"{_STANDARD_SWITCH}, or formerly ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
    "semantic_kernel.utils.telemetry.model_diagnostics.decorators": (
        "set SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true, and export logs too"
    ),
    "autogen-core": "instrument the model's client too, since AutoGen's own spans hold no content",
}
_UNNAMED_AGENT = "OpenAI Agent"  # What that SDK's instrumentor writes on the spans below any agent.
# The older names of attributes, and those that some producers use in their place.
_REQUESTS = ("gen_ai.prompt", "gen_ai.request.messages", "gen_ai.content.prompt")
_REPLIES = ("gen_ai.completion", "gen_ai.response.text", "gen_ai.content.completion")
_ARGUMENTS = ("gen_ai.tool.arguments", "gen_ai.tool.args", "gen_ai.tool.input", "tool_arguments")
_RESULTS = ("gen_ai.tool.result", "gen_ai.tool.output", "tool_response")


def read(span: Span, histories: HistoryReader, kind: Kind | None = None) -> Activity | None:
    """Dialects of producers that mostly follow the conventions call this, then mend the result."""
    values = span.attributes
    operation = values.get("gen_ai.operation.name")
    if kind is None and type(operation) is str:
        kind = _KINDS.get(operation)
    if kind is None and (kind := _kind_without_operation(values)) is None:
        return None
    if span.events:
        values = (tool_content_in_events if kind == "tool" else content_in_events)(span.events) | values
    activity = Activity(kind, span, content_switch=_CONTENT_SWITCHES.get(span.scope, _STANDARD_SWITCH))
    if "gen_ai.agent.name" in values:
        activity.agent = label(values["gen_ai.agent.name"])
        if activity.agent == _UNNAMED_AGENT and kind != "agent":
            activity.agent = None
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
        if operation == "generate_content":
            drop_placed_ids(activity.inputs)
            drop_placed_ids(activity.outputs)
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
    asks = "gen_ai.input.messages" in values or "gen_ai.prompt" in values or "gen_ai.prompt.0.role" in values
    return "model" if asks and ("gen_ai.request.model" in values or "gen_ai.system" in values) else None


def _read_exchange(activity: Activity, values: dict[str, Any], histories: HistoryReader) -> None:
    get = values.get
    activity.inputs = histories.read(get("gen_ai.input.messages"))
    activity.outputs = read_messages(get("gen_ai.output.messages"), "assistant")
    activity.tools = read_toolset(get("gen_ai.tool.definitions"))
    if "gen_ai.system_instructions" in values:
        activity.instructions = read_messages(values["gen_ai.system_instructions"], "instruction")
    if activity.kind == "model":
        if activity.inputs is None or activity.outputs is None or activity.tools is None:
            _read_older_forms(activity, values)
        activity.name = label(get("gen_ai.response.model") or get("gen_ai.request.model"))
        activity.input_tokens = count(get("gen_ai.usage.input_tokens", get("gen_ai.usage.prompt_tokens")))
        activity.output_tokens = count(
            get("gen_ai.usage.output_tokens", get("gen_ai.usage.completion_tokens"))
        )
        return
    named = label(get("gen_ai.workflow.name")) if activity.kind == "workflow" else activity.agent
    activity.name = named or activity.agent or _subject(activity.span)
    activity.version = label(get("gen_ai.agent.version"))
    activity.runs_every_tool = activity.span.scope in _VERCEL_SCOPES


def _read_older_forms(activity: Activity, values: dict[str, Any]) -> None:
    if activity.inputs is None:
        request = first_of(values, *_REQUESTS) or _indexed_messages(values, "gen_ai.prompt.", "user")
        activity.inputs, tools = read_request(request)
        activity.tools = activity.tools or tools
    if activity.outputs is None:
        reply = first_of(values, *_REPLIES) or _indexed_messages(values, "gen_ai.completion.", "assistant")
        if calls := decoded(values.get("gen_ai.response.tool_calls")):
            reply = {"content": reply, "tool_calls": calls}
        activity.outputs = read_reply(reply or None)
    if activity.tools is None and "gen_ai.request.available_tools" in values:
        activity.tools = read_toolset(values["gen_ai.request.available_tools"])


def _indexed_messages(values: dict[str, Any], prefix: str, role: str) -> list[dict[str, Any]]:
    """As OpenLLMetry writes them: `gen_ai.prompt.2.tool_calls.0.name`."""
    messages = indexed(values, prefix)
    for each in messages:
        each["content"] = blocks_in(first_of(each, "content", "user"))
        if each.get("role") in (None, "unknown"):
            each["role"] = role
    return messages


def _read_tool(activity: Activity, values: dict[str, Any]) -> None:
    activity.name = label(values.get("gen_ai.tool.name")) or _subject(activity.span) or activity.span.name
    activity.call_id = label(values.get("gen_ai.tool.call.id"))
    activity.arguments = values.get("gen_ai.tool.call.arguments")
    activity.result = values.get("gen_ai.tool.call.result")
    if activity.arguments is None:
        activity.arguments = first_of(values, *_ARGUMENTS)
    if activity.result is None:
        activity.result = first_of(values, *_RESULTS)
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


DIALECT = Dialect("GenAI conventions", read)
