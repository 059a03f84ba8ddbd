"""OTLP/JSON export requests, of traces or logs, to Span and LogRecord."""

import base64
import math
from functools import lru_cache
from typing import Any

import msgspec

from groundspan_core.lenient_json import TOO_DEEP, loads
from groundspan_core.limits import MAX_NESTING
from groundspan_core.otlp import wire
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
from groundspan_core.span import LogRecord, Span, SpanEvent, SpanLink

_OLD_NAMES = {
    "instrumentationLibrarySpans": "scopeSpans",
    "instrumentationLibrary": "scope",
    "instrumentationLibraryLogs": "scopeLogs",
}

_decode_whole = msgspec.json.Decoder(wire.WholeRequest, strict=False).decode


def decode_json(data: bytes | str) -> Batch:
    """Read one request. Raises OtlpError only when nothing of it can be read."""
    try:
        return _batch(_decode_whole(data))
    except (ValueError, RecursionError):
        pass
    try:
        value = loads(data)
    except ValueError as error:
        raise OtlpError(f"not valid JSON: {error}") from None
    return decode_value(value)


def decode_value(request: Any) -> Batch:
    """Like `decode_json`, for a request that is already parsed."""
    try:
        return _batch(msgspec.convert(_respell(request), wire.Envelope, strict=False))
    except (ValueError, RecursionError) as error:
        raise OtlpError(f"not an OTLP request: {error}") from None


def decode_attributes(pairs: list[Any]) -> dict[str, Any]:
    """A parsed list of OTLP's keys and typed values. Raises ValueError."""
    return _attributes(_convert(_respell(pairs), tuple[wire.KeyValue, ...]))


def _batch(request: wire.Envelope) -> Batch:
    batch = Batch()
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            for span in scoped.spans:
                try:
                    checked = span if type(span) is wire.Span else _convert(span, wire.Span)
                    batch.spans.append(_span(checked, resource, scoped.scope.name))
                except ValueError as error:
                    batch.reject_span(error)
    logs = (log for group in request.resource_logs for scope in group.scope_logs for log in scope.log_records)
    for number, log in enumerate(logs, 1):
        try:
            record = _log(log if type(log) is wire.Log else _convert(log, wire.Log))
        except ValueError as error:
            batch.rejected.append(f"log record {number}: {error}")
        else:
            if record.trace_id and record.span_id:
                batch.logs.append(record)
    return batch


def _convert(value: Any, message: type) -> Any:
    return msgspec.convert(value, message, strict=False)


def _span(span: wire.Span, resource: dict[str, Any], scope: str) -> Span:
    trace_id, span_id = _id(span.trace_id, TRACE_ID_BYTES), _id(span.span_id, SPAN_ID_BYTES)
    start, end, code, kind = span.start_time_unix_nano, span.end_time_unix_nano, span.status.code, span.kind
    check_span(trace_id, span_id, start, end)
    return Span(
        trace_id,
        span_id,
        _id(span.parent_span_id, SPAN_ID_BYTES) or None,
        span.name,
        start,
        end,
        _attributes(span.attributes),
        enum_number(code, STATUS_CODES) if code else 0,
        span.status.message,
        enum_number(kind, KINDS) if kind else 0,
        tuple(map(_event, span.events)) if span.events else (),
        tuple(map(_link, span.links)) if span.links else (),
        resource,
        scope,
        span.dropped_attributes_count,
        span.dropped_events_count,
    )


def _event(event: wire.Event) -> SpanEvent:
    return SpanEvent(event.name, event_time(event.time_unix_nano), _attributes(event.attributes))


def _link(link: wire.Link) -> SpanLink:
    ids = _id(link.trace_id, TRACE_ID_BYTES), _id(link.span_id, SPAN_ID_BYTES)
    return SpanLink(*ids, _attributes(link.attributes))


def _log(log: wire.Log) -> LogRecord:
    attributes = _attributes(log.attributes)
    return LogRecord(
        _id(log.trace_id, TRACE_ID_BYTES),
        _id(log.span_id, SPAN_ID_BYTES),
        event_time(log.time_unix_nano or log.observed_time_unix_nano),
        log.event_name or str(attributes.get("event.name", "")),
        None if log.body is None else _value(log.body, 0),
        attributes,
    )


@lru_cache(maxsize=256)  # Neighbouring spans repeat their trace and parent.
def _id(text: str, size: int) -> str:
    """Lower-case hex, or "" for an absent id. The two encodings never have the same length."""
    if not text:
        return ""
    try:
        if len(text) == 2 * size:
            raw = bytes.fromhex(text)
        else:
            raw = base64.b64decode(text.rstrip("=") + "=" * (-size % 3), b"-_", validate=True)
    except ValueError:
        raw = b""
    if len(raw) != size:
        raise ValueError(f"the id {text[:40]!r} is not {size} bytes in hex or base64")
    return raw.hex() if any(raw) else ""


def _attributes(pairs: tuple[wire.KeyValue, ...], depth: int = 0) -> dict[str, Any]:
    return {pair.key: pair.value.string_value or _value(pair.value, depth) for pair in pairs}


def _value(value: wire.AnyValue, depth: int) -> Any:
    if value.int_value is not None:
        return value.int_value
    if value.string_value is not None:
        return value.string_value
    if value.bool_value is not None:
        return value.bool_value
    if value.double_value is not None:
        number = float(value.double_value)
        return number if math.isfinite(number) else str(value.double_value)
    if depth >= MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if value.array_value is not None:
        return [_value(item, depth + 1) for item in value.array_value.values]
    if value.kvlist_value is not None:
        return _attributes(value.kvlist_value.values, depth + 1)
    return value.bytes_value


def _respell(value: Any) -> Any:
    """Camel-case keys and no nulls. Users' own keys are safe: OTLP holds them as values."""
    if isinstance(value, dict):
        return {_camel(key): _respell(item) for key, item in value.items() if item is not None}
    if isinstance(value, float) and 2**53 <= abs(value) < 2**63:
        return int(value)  # A time may be written 1.7e18, and msgspec converts only smaller floats.
    return [_respell(item) for item in value] if isinstance(value, list) else value


@lru_cache(maxsize=256)
def _camel(key: str) -> str:
    first, *rest = key.split("_")
    camel = first + "".join(map(str.capitalize, rest))
    return _OLD_NAMES.get(camel, camel)
