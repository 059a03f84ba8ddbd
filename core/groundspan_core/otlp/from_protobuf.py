"""OTLP/protobuf export requests to the same Span and LogRecord that their JSON form gives."""

import base64
import math
from typing import Any, Literal

from groundspan_core.otlp.batch import (
    KINDS,
    SPAN_ID_BYTES,
    STATUS_CODES,
    TRACE_ID_BYTES,
    Batch,
    OtlpError,
    check_span,
    enum_number,
    event_time,
)
from groundspan_core.otlp.event_names import event_name_of
from groundspan_core.span import LogRecord, Span, SpanEvent, SpanLink

Signal = Literal["traces", "logs"]

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def decode_protobuf(data: bytes, signal: Signal) -> Batch:
    """Read one request. Raises OtlpError only when nothing of it can be read."""
    # Imported here, since most commands never meet protobuf. The `*Data` messages match the requests.
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        if signal == "traces":
            return _spans(TracesData.FromString(data))
        return _logs(LogsData.FromString(data))
    except (DecodeError, UnicodeDecodeError):
        raise OtlpError(f"not an OTLP protobuf request of {signal}, or one that is cut short") from None


def _spans(request: Any) -> Batch:
    batch = Batch()
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            scope = scoped.scope.name
            for span in scoped.spans:
                try:
                    batch.spans.append(_span(span, resource, scope))
                except ValueError as error:
                    batch.reject_span(error)
    return batch


def _logs(request: Any) -> Batch:
    batch = Batch()
    logs = (log for group in request.resource_logs for scope in group.scope_logs for log in scope.log_records)
    for number, log in enumerate(logs, 1):
        try:
            ids = _id(log.trace_id, TRACE_ID_BYTES), _id(log.span_id, SPAN_ID_BYTES)
        except ValueError as error:
            batch.rejected.append(f"log record {number}: {error}")
            continue
        if all(ids):
            attributes = _attributes(log.attributes)
            time_ns = event_time(log.time_unix_nano or log.observed_time_unix_nano)
            name = event_name_of(log) or str(attributes.get("event.name", ""))
            batch.logs.append(LogRecord(*ids, time_ns, name, _value(log.body), attributes))
    return batch


def _span(span: Any, resource: dict[str, Any], scope: str) -> Span:
    trace_id, span_id = _id(span.trace_id, TRACE_ID_BYTES), _id(span.span_id, SPAN_ID_BYTES)
    start, end, status = span.start_time_unix_nano, span.end_time_unix_nano, span.status
    check_span(trace_id, span_id, start, end)
    events, links = span.events, span.links
    return Span(
        trace_id,
        span_id,
        _id(span.parent_span_id, SPAN_ID_BYTES) or None,
        span.name,
        start,
        end,
        _attributes(span.attributes),
        enum_number(status.code, STATUS_CODES),
        status.message,
        enum_number(span.kind, KINDS),
        tuple(map(_event, events)) if events else (),
        tuple(map(_link, links)) if links else (),
        resource,
        scope,
        span.dropped_attributes_count,
        span.dropped_events_count,
    )


def _event(event: Any) -> SpanEvent:
    return SpanEvent(event.name, event_time(event.time_unix_nano), _attributes(event.attributes))


def _link(link: Any) -> SpanLink:
    ids = _id(link.trace_id, TRACE_ID_BYTES), _id(link.span_id, SPAN_ID_BYTES)
    return SpanLink(*ids, _attributes(link.attributes))


def _id(raw: bytes, size: int) -> str:
    if raw and len(raw) != size:
        raise ValueError(f"the id {raw[:20].hex()!r} is not {size} bytes")
    return raw.hex() if any(raw) else ""


def _attributes(pairs: Any) -> dict[str, Any]:
    # A slice is built in one step, where iterating the container costs an IndexError at its end.
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs[:]}


def _value(value: Any) -> Any:
    """The parser has refused deep nesting already."""
    field = value.WhichOneof("value")
    if field is None:
        return None
    held = getattr(value, field)
    if field == "array_value":
        return [_value(item) for item in held.values]
    if field == "kvlist_value":
        return _attributes(held.values)
    if field == "double_value" and not math.isfinite(held):
        return _NOT_FINITE[str(held)]
    return base64.b64encode(held).decode() if field == "bytes_value" else held
