"""Between our Span and the OpenTelemetry SDK's."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import (
    Link,
    SpanContext,
    SpanKind,
    Status,
    StatusCode,
    TraceFlags,
    format_span_id,
    format_trace_id,
)

from groundspan_core.span import STATUS_ERROR, Span, SpanEvent, SpanLink


def from_sdk(span: ReadableSpan) -> Span:
    context = span.get_span_context()
    if context is None:
        raise ValueError(f"span {span.name!r} has no ids")
    return Span(
        trace_id=format_trace_id(context.trace_id),
        span_id=format_span_id(context.span_id),
        parent_id=format_span_id(span.parent.span_id) if span.parent else None,
        name=span.name,
        start_ns=span.start_time or 0,
        end_ns=span.end_time or 0,
        attributes=_plain(span.attributes or {}),
        status=span.status.status_code.value,
        status_message=span.status.description or "",
        kind=span.kind.value + 1,  # OTLP keeps 0 for "unspecified".
        events=tuple(
            SpanEvent(event.name, event.timestamp, _plain(event.attributes or {})) for event in span.events
        ),
        links=tuple(
            SpanLink(
                format_trace_id(link.context.trace_id),
                format_span_id(link.context.span_id),
                _plain(link.attributes or {}),
            )
            for link in span.links
        ),
        resource=_plain(span.resource.attributes),
        scope=span.instrumentation_scope.name if span.instrumentation_scope else "",
        dropped_attributes=span.dropped_attributes,
        dropped_events=span.dropped_events,
    )


def to_sdk(spans: Iterable[Span]) -> Iterator[ReadableSpan]:
    """Spans in the form that the SDK's exporters take."""
    resources: dict[int, Resource] = {}
    for span in spans:
        if id(span.resource) not in resources:
            resources[id(span.resource)] = Resource(span.resource)
        yield _ExportedSpan(span, resources[id(span.resource)])


class _ExportedSpan(ReadableSpan):
    def __init__(self, span: Span, resource: Resource) -> None:
        super().__init__(
            name=span.name,
            context=_context(span.trace_id, span.span_id),
            parent=_context(span.trace_id, span.parent_id) if span.parent_id else None,
            resource=resource,
            attributes=span.attributes,
            events=[Event(event.name, event.attributes, event.time_ns) for event in span.events],
            links=[Link(_context(link.trace_id, link.span_id), link.attributes) for link in span.links],
            kind=SpanKind(max(span.kind - 1, 0)),
            status=Status(
                StatusCode(span.status), span.status_message if span.status == STATUS_ERROR else None
            ),
            start_time=span.start_ns,
            end_time=span.end_ns,
            instrumentation_scope=InstrumentationScope(span.scope),
        )
        self._dropped_attributes = span.dropped_attributes

    @property
    def dropped_attributes(self) -> int:
        return self._dropped_attributes


def _context(trace_id: str, span_id: str) -> SpanContext:
    return SpanContext(int(trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
