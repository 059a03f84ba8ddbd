"""GenAI content in span events or log records, as the attributes that would otherwise hold it."""

from typing import Any

from groundspan_core.span import SpanEvent
from groundspan_normalizers.content.values import parse_structure

_DETAILS = "gen_ai.client.inference.operation.details"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def content_in_events(events: tuple[SpanEvent, ...]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    inputs, outputs = [], []
    for event in events:
        if event.name == _DETAILS:
            details |= event.attributes
        elif event.name in _ROLES:
            inputs.append({"role": _ROLES[event.name], **event.attributes})
        elif event.name == "gen_ai.choice" and not event.attributes.get("index"):
            message = event.attributes.get("message", event.attributes)
            if isinstance(message, str):
                message = parse_structure(message) or message
            outputs.append(
                {"role": "assistant", **(message if isinstance(message, dict) else {"content": message})}
            )
    content = {}
    # With capture off the events are still sent, without their content.
    if any("content" in message or "parts" in message for message in inputs):
        content["gen_ai.input.messages"] = inputs
    if outputs and (content or any("content" in message or "parts" in message for message in outputs)):
        content["gen_ai.output.messages"] = outputs
    return content | details
