"""Spans that each stand whole in one object: console output, Zipkin, Phoenix, and lists of many spellings."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.otlp.batch import SPAN_ID_BYTES, TRACE_ID_BYTES
from groundspan_core.span import LogRecord, Record
from groundspan_normalizers.content.times import read_time
from groundspan_normalizers.formats.attributes import read_attributes
from groundspan_normalizers.formats.fields import Fields, as_list, read_id
from groundspan_normalizers.formats.flat_span import ATTRIBUTES, START, ids_of, read_span
from groundspan_normalizers.formats.format import Reject, Shape, content_id, within

_CHILDREN = ("childspans", "children", "spans", "subspans")


def read_spans(items: list[Any], reject: Reject, trace_id: str = "") -> Iterator[Record]:
    """Spans, and those nested in them. The trace id stands in where a span states none."""
    for number, item in enumerate(items, 1):
        yield from _with_children(item, within(f"span {number}", reject), trace_id)


def lacks_trace_id(value: dict[str, Any]) -> bool:
    """Whether it is a span that leaves its trace to the list that holds it."""
    return _is_span(value) and not ids_of(Fields(value))[0]


def _with_children(top: Any, reject: Reject, trace_id: str = "") -> Iterator[Record]:
    waiting = [(top, trace_id, "")]
    while waiting:
        value, trace_id, parent_id = waiting.pop()
        fields = own = Fields(value)
        if "spanid" not in fields and isinstance(inner := fields.get("span"), dict):  # a node of a tree
            value, own = inner, Fields(inner)
        try:
            span = read_span(value, own, trace_id, parent_id)
        except ValueError as error:
            reject(f"under the span {parent_id!r:.40}: {error}" if parent_id else str(error))
            own_trace_id, span_id = ids_of(own)
            trace_id = own_trace_id or trace_id
        else:
            yield span
            trace_id, span_id = span.trace_id, span.span_id
            for event in as_list(own.first("spanevents", "events")) if span.events else ():
                if isinstance(event, dict) and "body" in event:  # A log record, filed under its span.
                    yield from _read_log({"trace_id": trace_id, "span_id": span_id, **event}, reject)
        children = as_list(fields.first(*_CHILDREN))
        waiting += [(child, trace_id, span_id) for child in reversed(children) if isinstance(child, dict)]


def _is_span(value: dict[str, Any]) -> bool:
    fields = Fields(value)
    if fields.first(*START, *ATTRIBUTES) is None:
        return False
    trace_id, span_id = ids_of(fields)
    if "id" in fields and span_id == read_id(fields["id"], SPAN_ID_BYTES) and "spanid" not in fields:
        return bool(span_id and "name" in fields and (trace_id or "parentid" in fields))
    return bool(span_id)


def _is_log(value: Any) -> bool:
    if not isinstance(value, dict) or ("body" not in value and "Body" not in value):
        return False
    keys = Fields(value).keys()
    return keys.isdisjoint(("name", "starttime", "starttimeunixnano")) and not keys.isdisjoint(
        ("spanid", "severitynumber")
    )


def _is_plain_log(value: dict[str, Any]) -> bool:
    """A line of the app's own log, which a log group holds among the records."""
    fields = Fields(value)
    has_level = not fields.keys().isdisjoint(("level", "levelname", "severity"))
    return has_level and isinstance(fields.first("message", "msg"), str) and fields.first(*START) is not None


def _read_log(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    fields = Fields(value)
    trace_id, span_id = ids_of(fields)
    if trace_id and span_id:
        attributes = read_attributes(fields.first("attributes", "logattributes"))
        name = fields.text("eventname") or str(attributes.get("event.name", ""))
        time = fields.first("timeunixnano", "timestamp", "observedtimeunixnano", "observedtimestamp")
        yield LogRecord(trace_id, span_id, read_time(time), name, fields.get("body"), attributes)


def _read_trace(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    fields, spans = Fields(value), as_list(value["spans"])
    trace_id = read_id(fields.first("traceid", "id"), TRACE_ID_BYTES) or content_id(spans)
    yield from read_spans([item for item in spans if not _is_log(item)], reject, trace_id)
    for log in filter(_is_log, spans):
        yield from _read_log(log, reject)


def _is_trace(value: dict[str, Any]) -> bool:
    first = next(iter(as_list(value.get("spans"))), None)
    return isinstance(first, dict) and (
        _is_span(first) or _is_log(first) or {"name", "attributes"} <= first.keys()
    )


SPAN = Shape(claims=_is_span, read=_with_children)
LOG = Shape(claims=_is_log, read=_read_log)
PLAIN_LOG = Shape(claims=_is_plain_log, read=lambda value, reject: ())
TRACE = Shape(claims=_is_trace, read=_read_trace)
