"""AWS's distribution (ADOT), which Bedrock AgentCore runs, moves a span's content into one log record.

The record lists the values under "input" and "output", without their keys. This puts each back where its
producer wrote it, so that the producer's own dialect can read the span.
"""

import re
from typing import Any

import msgspec

from groundspan_core.span import LogRecord, Span, SpanEvent
from groundspan_normalizers.content.framework_messages import with_role
from groundspan_normalizers.content.values import blocks_in, decoded, label, object_in
from groundspan_normalizers.dialects.genai_events import CHOICE, DETAILS

_SIDES = ("input", "output")
_OPENINFERENCE_KIND = "openinference.span.kind"
_OPERATION = "gen_ai.operation.name"
_REPLY_KEYS = ("generations", "choices", "candidates")
_NUMBERED = {
    "input": re.compile(r"(llm\.input_messages\.(\d{1,9})\.message|gen_ai\.prompt\.(\d{1,9}))\.(\w+)"),
    "output": re.compile(r"(llm\.output_messages\.(\d{1,9})\.message|gen_ai\.completion\.(\d{1,9}))\.(\w+)"),
}


def holds_moved_content(log: LogRecord) -> bool:
    body = log.body
    return isinstance(body, dict) and any(_entries(body, side) for side in _SIDES)


def restored(span: Span, log: LogRecord) -> Span:
    """The span as it was before `log` was taken out of it."""
    values, events = dict(span.attributes), list(span.events)
    if not shows_its_kind(span):
        values |= _kind_by_content(log)
    for side in _SIDES:
        texts = []
        for role, content in _entries(log.body, side):
            if isinstance(content, dict):
                events += _events(role, content, log.time_ns)
            elif role == "system" or _is_conventional(content):
                key = "gen_ai.system_instructions" if role == "system" else f"gen_ai.{side}.messages"
                events.append(SpanEvent(DETAILS, log.time_ns, {key: content}))
            else:
                texts.append(content)
        values = _attributes(values, side, texts) | values
    name = _tool_name(log) if span.name == log.event_name else None
    return msgspec.structs.replace(span, name=name or span.name, attributes=values, events=tuple(events))


def stand_in(log: LogRecord) -> Span:
    """For a record whose span stayed behind: CloudWatch keeps the two in different log groups."""
    return Span(
        trace_id=log.trace_id,
        span_id=log.span_id,
        parent_id=None,
        name=log.event_name,
        start_ns=log.time_ns,
        end_ns=log.time_ns,
        attributes=log.attributes,
        scope=log.event_name,
    )


def model_call_of(logs: list[LogRecord]) -> Span | None:
    """A stand-in for the span under which a model's client logged its messages and the reply."""
    if not any(log.event_name == CHOICE for log in logs):
        return None
    times = [log.time_ns for log in logs]
    return Span(logs[0].trace_id, logs[0].span_id, None, "chat", min(times), max(times), {_OPERATION: "chat"})


def shows_its_kind(span: Span) -> bool:
    return _OPENINFERENCE_KIND in span.attributes or _OPERATION in span.attributes


def remedy(span: Span) -> str | None:
    """Where the content of a span that went through the distribution is to be found."""
    if span.resource.get("aws.service.type") != "gen_ai_agent":
        return None
    return "give the records of the agent's own log group too, as AWS's distribution moves content there"


def _entries(body: Any, side: str) -> list[tuple[str | None, Any]]:
    holder = body.get(side)
    messages = holder.get("messages") if isinstance(holder, dict) else None
    return [
        (label(each.get("role")), each["content"])
        for each in (messages if isinstance(messages, list) else ())
        if isinstance(each, dict) and each.get("content") is not None
    ]


def _events(role: str | None, fields: dict[str, Any], time_ns: int) -> list[SpanEvent]:
    """Only the last event of each name is kept, so an assistant message is a stray piece of the history."""
    if role != "assistant":
        return [SpanEvent(f"gen_ai.{role}.message", time_ns, fields)]
    return [SpanEvent(CHOICE, time_ns, fields)] if "message" in fields or "finish_reason" in fields else []


def _is_conventional(content: Any) -> bool:
    """Whether it is a list of messages as the GenAI conventions have them."""
    messages = decoded(content)
    parts = object_in(messages[0]).get("parts") if isinstance(messages, list) and messages else None
    return isinstance(parts, list) and all(isinstance(part, dict) and "type" in part for part in parts)


def _attributes(values: dict[str, Any], side: str, texts: list[Any]) -> dict[str, Any]:
    """The whole input or output comes first, if there was one. The numbered messages' texts follow."""
    slots = _empty_slots(values, side)
    if _OPENINFERENCE_KIND in values:
        whole = f"{side}.value"
    elif "traceloop.span.kind" in values:
        whole = f"traceloop.entity.{side}"
    else:
        whole = "gen_ai.prompt" if side == "input" else "gen_ai.completion"
    found = {}
    if texts and (f"{side}.mime_type" in values or len(texts) > len(slots)):
        found[whole], *texts = texts
    # Which calls had words beside them is lost. Giving those to the earliest keeps the new results in place.
    spare = len(texts) - sum(not has_calls for has_calls in slots.values())
    wordless = [key for key, has_calls in slots.items() if has_calls][max(spare, 0) :]
    keys = [key for key in slots if key not in wordless]
    return found | dict(zip(keys, texts, strict=True)) if len(keys) == len(texts) else found


def _empty_slots(values: dict[str, Any], side: str) -> dict[str, bool]:
    """The content key of each numbered message that lacks one, and whether that message asks for calls."""
    fields: dict[tuple[int, str], set[str]] = {}
    for key in values:
        if found := _NUMBERED[side].match(key):
            fields.setdefault((int(found[2] or found[3]), found[1]), set()).add(found[4])
    return {
        f"{prefix}.content": "tool_calls" in names
        for (_, prefix), names in sorted(fields.items())
        if names.isdisjoint(("content", "contents"))
    }


def _kind_by_content(log: LogRecord) -> dict[str, str]:
    """Model and tool calls show what they are by what they returned. An agent's span only repeats them."""
    for _, content in _entries(log.body, "output"):
        if isinstance(content, dict):  # Strands records a model's reply as blocks, and an agent's as text.
            is_reply = "finish_reason" in content and isinstance(blocks_in(content.get("message")), list)
            if is_reply:
                return {_OPERATION: "chat"}
        elif log.event_name.startswith("openinference"):
            reply = object_in(content)
            if any(key in reply for key in _REPLY_KEYS) or reply.get("object") == "response":
                return {_OPENINFERENCE_KIND: "LLM"}
    return (
        {_OPENINFERENCE_KIND: "TOOL"}
        if log.event_name.startswith("openinference") and _tool_name(log)
        else {}
    )


def _tool_name(log: LogRecord) -> str | None:
    """LangChain's tools return a message that names them."""
    for _, content in _entries(log.body, "output"):
        if (message := with_role(object_in(content))) and message["role"] == "tool":
            return label(message.get("name"))
    return None
