"""An agent's question and answer, under the attributes that Phoenix and Langfuse show for a span."""

import json
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from groundspan_core.span import Span

_SCOPES = ("invoke_agent", "invoke_workflow")


def for_display(spans: list[Span]) -> list[Span]:
    """Takes the recorder's spans. What an agent's span lacks comes from its first or its last model call."""
    by_id = {span.span_id: span for span in spans}
    models: dict[str, list[Span]] = {}
    for span in spans:
        for scope in _scopes_above(span, by_id) if _operation(span) == "chat" else ():
            models.setdefault(scope.span_id, []).append(span)
    return [
        _shown(span, models.get(span.span_id, [])) if _operation(span) in _SCOPES else span for span in spans
    ]


def _shown(scope: Span, models: list[Span]) -> Span:
    sides = (("input", "user", models[:1]), ("output", "assistant", models[-1:]))
    shown = {
        f"{side}.value": text
        for side, role, nearest in sides
        if (text := next(filter(None, (_last_text(span, side, role) for span in (scope, *nearest))), None))
    }
    return replace(scope, attributes=shown | scope.attributes)


def _operation(span: Span) -> object:
    return span.attributes.get("gen_ai.operation.name")


def _scopes_above(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    """Up to the nearest tool call, inside which a model speaks to no user."""
    above = by_id.get(span.parent_id or "")
    while above is not None and _operation(above) != "execute_tool":
        if _operation(above) in _SCOPES:
            yield above
        above = by_id.get(above.parent_id or "")


def _last_text(span: Span, side: str, role: str) -> str | None:
    with suppress(ValueError, KeyError, TypeError):  # Masking or a limit may have left it out, or cut it.
        for message in reversed(json.loads(span.attributes[f"gen_ai.{side}.messages"])):
            texts = [part["content"] for part in message["parts"] if part["type"] == "text"]
            if texts and message["role"] == role:
                return "\n".join(texts)
    return None
