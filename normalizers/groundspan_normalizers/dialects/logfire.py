"""Pydantic AI in each version of its instrumentation, and Logfire's own instrumentors."""

from typing import Any

from groundspan_core.span import Span, SpanEvent
from groundspan_normalizers.content.history import HistoryReader, read_messages
from groundspan_normalizers.content.parts import Messages, Text
from groundspan_normalizers.content.tools import read_toolset
from groundspan_normalizers.content.values import as_text, decoded, first_of, label, object_in
from groundspan_normalizers.dialects import genai
from groundspan_normalizers.dialects.activity import Activity, Dialect
from groundspan_normalizers.dialects.function_spans import traced
from groundspan_normalizers.dialects.genai_events import content_in_events

_RUN_MARKS = ("all_messages_events", "pydantic_ai.all_messages", "final_result")
_SWITCH = "let Logfire record content: check include_content, and the scrubbing settings"


def read(span: Span, histories: HistoryReader) -> Activity | None:
    values = span.attributes
    template = as_text(values.get("logfire.msg_template"))
    if values.get("logfire.span_type") == "pending_span":
        return Activity("other", span)  # Announces a span that follows in full.
    if template.startswith("Function: "):
        return _named(traced("tool", span, values.get("input"), values.get("output"), _SWITCH))
    if template.startswith("Agent run: "):
        return _named(traced("agent", span, None, None, _SWITCH))
    is_run = span.name == "agent run" or any(key in values for key in _RUN_MARKS)
    is_model = "request_data" in values or "raw_input" in values
    if is_model and "embedding" in template.lower():
        return None
    activity = genai.read(span, histories, "agent" if is_run else "model" if is_model else None)
    if activity is not None and activity.kind == "agent":
        activity.name = activity.agent = activity.agent or label(values.get("agent_name")) or activity.name
        if (result := values.get("final_result")) is not None:
            activity.outputs = Messages([Text("assistant", as_text(result))])
    elif activity is not None and activity.kind == "model":
        _read_model(activity, values)
    return activity


def _named(activity: Activity) -> Activity:
    activity.name = label(activity.span.attributes.get("name")) or activity.name
    return activity


def _read_model(activity: Activity, values: dict[str, Any]) -> None:
    if activity.inputs is None and isinstance(events := decoded(values.get("events")), list):
        content = content_in_events(SpanEvent("", 0, each) for each in events if isinstance(each, dict))
        inputs, outputs = content.get("gen_ai.input.messages"), content.get("gen_ai.output.messages")
        is_one_list = outputs is None  # As for the Responses API, whose reply follows its input.
        while is_one_list and inputs and inputs[-1]["role"] == "assistant":
            outputs = [inputs.pop(), *(outputs or ())]
        activity.inputs, activity.outputs = read_messages(inputs, "user"), read_messages(outputs, "assistant")
    if activity.inputs is None or activity.outputs is None or "request_data" in values:
        request = first_of(values, "raw_input", "request_data")
        sent = traced("model", activity.span, request, first_of(values, "response_data", "response"), _SWITCH)
        activity.fill(sent)
    if activity.tools is None:
        settings = object_in(values.get("model_request_parameters"))
        lists = [settings.get(key) for key in ("function_tools", "output_tools")]
        activity.tools = read_toolset([t for each in lists if isinstance(each, list) for t in each] or None)


DIALECT = Dialect(
    "Pydantic AI and Logfire",
    read,
    frozenset({*_RUN_MARKS, "logfire.msg", "logfire.msg_template", "model_request_parameters"}),
)
