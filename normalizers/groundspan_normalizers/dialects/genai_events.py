"""GenAI content in span events or log records, as the attributes that would otherwise hold it."""

from collections.abc import Iterable
from typing import Any

from groundspan_core.span import SpanEvent
from groundspan_normalizers.content.values import blocks_in, decoded, first_of, label, object_in

DETAILS = "gen_ai.client.inference.operation.details"
CHOICE = "gen_ai.choice"

_DETAILS = (DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion")
_ELIDED = "<elided>"  # What Google's libraries log for each message while capture is off.
_PROVIDER_KEYS = ("gen_ai.provider.name", "gen_ai.system")
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def content_in_events(events: Iterable[SpanEvent]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    inputs, outputs, nameless = [], [], []
    for event in events:
        name = event.name or label(event.attributes.get("event.name"))
        if name in _DETAILS:
            details |= event.attributes
        elif name in _ROLES:
            message = _message(_fields(event), _ROLES[name])
            if isinstance(offer := message.get("content"), dict) and offer.keys() == {"tools"}:
                details["gen_ai.tool.definitions"] = offer["tools"]  # As OpenLLMetry has it for Anthropic.
            else:
                inputs.append(message)
        elif name == CHOICE:
            outputs += _chosen(_fields(event))
        elif name is None:
            nameless.append(event)
    if nameless and not (inputs or outputs or details):
        return content_in_events(_named(nameless))
    content = {}
    # With capture off the events are still sent, without their content.
    if any(map(_has_content, inputs)):
        content["gen_ai.input.messages"] = inputs
    if outputs and (content or any(map(_has_content, outputs))):
        content["gen_ai.output.messages"] = outputs
    return content | details


def tool_content_in_events(events: Iterable[SpanEvent]) -> dict[str, Any]:
    """Strands records a tool's arguments as a message to it, and its result as the reply."""
    content = content_in_events(events)
    found = {}
    for source, target, key in (("input", "arguments", "arguments"), ("output", "result", "response")):
        messages = decoded(content.get(f"gen_ai.{source}.messages"))
        if isinstance(messages, list) and messages and isinstance(message := messages[0], dict):
            parts = message.get("parts")
            value = object_in(parts[0]).get(key) if isinstance(parts, list) and parts else None
            found[f"gen_ai.tool.call.{target}"] = message.get("content", value)
    return found


def _named(events: list[SpanEvent]) -> list[SpanEvent]:
    """Some exporters leave a record's name out. Its fields tell what it is, or else its place.

    Turns alternate and end with the user's, so a first one that falls to the assistant is the instructions.
    """
    named: list[SpanEvent] = []
    role = "assistant"
    for event in reversed(events):
        fields = event.attributes
        if "gen_ai.input.messages" in fields or "gen_ai.output.messages" in fields:
            name = DETAILS
        elif "message" in fields and "finish_reason" in fields:
            name = CHOICE
        elif fields.keys().isdisjoint(("content", "tool_calls")) or fields.keys().isdisjoint(_PROVIDER_KEYS):
            continue
        elif "id" in fields:
            name = "gen_ai.tool.message"
        else:
            role = "assistant" if role == "user" or "tool_calls" in fields else "user"
            name = f"gen_ai.{role}.message"
        named.append(SpanEvent(name, event.time_ns, fields))
    if named and named[-1].name == "gen_ai.assistant.message":
        named[-1] = SpanEvent("gen_ai.system.message", named[-1].time_ns, named[-1].attributes)
    return named[::-1]


def _fields(event: SpanEvent) -> dict[str, Any]:
    """Semantic Kernel and Azure's SDKs put them into one JSON text."""
    return event.attributes | object_in(first_of(event.attributes, "gen_ai.event.content", "body"))


def _message(value: Any, role: str) -> dict[str, Any]:
    if isinstance(value, str) and "role" in (spelt := object_in(value)):
        value = spelt
    fields = value if isinstance(value, dict) else {"content": value}
    content = fields.get("content")
    if isinstance(content, dict) and "parts" in content:  # Gemini's own message.
        return {"role": role, **content}
    return {"role": role, **fields, "content": blocks_in(content)}


def _chosen(choice: dict[str, Any]) -> list[dict[str, Any]]:
    """The first choice's message. Anthropic has only one, and its blocks are numbered instead."""
    provider = str(first_of(choice, *_PROVIDER_KEYS)).lower()
    if choice.get("index") and provider != "anthropic":
        return []
    message = _message(first_of(choice, "message", default=choice), "assistant")
    return [{"tool_calls": choice.get("tool_calls"), **message}]


def _has_content(message: dict[str, Any]) -> bool:
    return "parts" in message or message["content"] not in (None, _ELIDED)
