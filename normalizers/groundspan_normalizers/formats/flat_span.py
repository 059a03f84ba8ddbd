"""One span from an object of plain fields, whatever they are called."""

import re
from typing import Any

from groundspan_core.otlp.batch import (
    KINDS,
    SPAN_ID_BYTES,
    STATUS_CODES,
    TRACE_ID_BYTES,
    check_span,
    enum_number,
)
from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import STATUS_ERROR, STATUS_OK, Span, SpanEvent, SpanLink
from groundspan_normalizers.content.times import (
    MICROSECOND,
    MILLISECOND,
    SECOND,
    read_duration,
    read_time,
    time_unit,
)
from groundspan_normalizers.dialects import mastra
from groundspan_normalizers.formats.attributes import from_column, read_attributes
from groundspan_normalizers.formats.fields import Fields, as_list, as_object, json_text, read_id
from groundspan_normalizers.formats.format import content_id

_UNITS = {
    **dict.fromkeys(("unixnano", "ns", "nano", "nanos", "innanos"), 1),
    **dict.fromkeys(("us", "micros"), MICROSECOND),
    **dict.fromkeys(("ms", "millis"), MILLISECOND),
    **dict.fromkeys(("s", "seconds"), SECOND),
    "": None,
}


def _with_units(*names: str) -> dict[str, int | None]:
    return {name + suffix: unit for name in names for suffix, unit in _UNITS.items()}


START = _with_units("starttime", "start", "starttimestamp", "startedat", "timestamp", "time")
ATTRIBUTES = ("attributes", "spanattributes", "attrs", "attributesjson", "tags")
_END = _with_units("endtime", "end", "endtimestamp", "endedat")
_DURATION = _with_units("duration", "latency")
_PARENT = ("parentspanid", "parentid", "parent", "parentspancontext", "parentcontext")
_ATTRIBUTE_COLUMN = lazy_pattern(r"(?:span[._]?)?attributes\.(.+)", re.IGNORECASE)
_OWN_COLUMN = lazy_pattern(r"(?:context|status|resource|scope|parent|events|links)\.", re.IGNORECASE)
_OPENINFERENCE_KINDS = frozenset(
    {"LLM", "TOOL", "CHAIN", "AGENT", "RETRIEVER", "RERANKER", "EMBEDDING", "GUARDRAIL", "EVALUATOR"}
)
_MASTRA_FIELDS = ("spantype", "entityid", "entityname", "threadid", "input", "output", "error")
# Zipkin has only a text for an event. Exporters write `name: {…}`, `"name":{…}` or `name|{…}|0`.
_ANNOTATION = lazy_pattern(r'"?([^"{|:]+)"?[:|] ?(\{.*\})(?:\|\d+)?', re.DOTALL)


def ids_of(fields: Fields) -> tuple[str, str]:
    """The trace's id and the span's, each "" where it is missing."""
    context = Fields(fields.first("context", "spancontext"))
    trace_id = context.first("traceid") or fields.first("traceid", "contexttraceid")
    span_id = context.first("spanid") or fields.first("spanid", "contextspanid", "id")
    return read_id(trace_id, TRACE_ID_BYTES), read_id(span_id, SPAN_ID_BYTES)


def read_span(value: Any, fields: Fields, trace_id: str = "", parent_id: str = "") -> Span:
    """The ids stand in for those that the span doesn't state. Raises ValueError."""
    if not fields:
        raise ValueError(f"expected an object, found {value!r:.40}")
    own_trace_id, span_id = ids_of(fields)
    trace_id, span_id = own_trace_id or trace_id, span_id or content_id(value)[:16]
    start, end = times_of(fields)
    check_span(trace_id, span_id, start, end)
    parent = fields.first(*_PARENT)
    attributes = _attributes(as_object(value), fields)
    status, message = _status(fields, attributes)
    scope = fields.first("scope", "instrumentationscope", "instrumentationlibrary", "scopename")
    scope = scope or attributes.get("otel.scope.name") or attributes.get("otel.library.name")
    return Span(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=read_id(ids_of(Fields(parent))[1] or parent, SPAN_ID_BYTES) or parent_id or None,
        name=fields.text("name", "spanname", "operationname"),
        start_ns=start,
        end_ns=end,
        attributes=attributes,
        status=status,
        status_message=message,
        kind=enum_number(fields.text("kind", "spankind") or str(attributes.get("span.kind", "")), KINDS),
        events=tuple(map(_event, as_list(fields.first("events", "spanevents", "annotations", "logs")))),
        links=tuple(filter(None, map(_link, as_list(fields.get("links"))))),
        resource=_resource(fields),
        scope=Fields(scope).text("name") or (scope if isinstance(scope, str) else ""),
        dropped_attributes=_count(fields, attributes, "attributes"),
        dropped_events=_count(fields, attributes, "events"),
    )


def times_of(fields: Fields) -> tuple[int, int]:
    given, unit = _with_unit(fields, START)
    start, end = read_time(given, unit), read_time(*_with_unit(fields, _END))
    duration, own_unit = _with_unit(fields, _DURATION)
    if not end and duration is not None:
        end = start + read_duration(duration, own_unit or unit or time_unit(given) or 1)
    return start, end


def _with_unit(fields: Fields, keys: dict[str, int | None]) -> tuple[Any, int | None]:
    key = next((key for key in keys if key in fields), None)
    return (None, None) if key is None else (fields[key], keys[key])


def _attributes(value: dict[str, Any], fields: Fields) -> dict[str, Any]:
    columns = {}
    for key, cell in value.items():
        if "." in key and cell != "" and not _OWN_COLUMN.match(key):
            name = found[1] if (found := _ATTRIBUTE_COLUMN.fullmatch(key)) else key
            columns[name] = from_column(name, cell)
    attributes = read_attributes(columns) | read_attributes(fields.first(*ATTRIBUTES))
    if (kind := fields.text("spankind", "kind").upper()) in _OPENINFERENCE_KINDS:  # Phoenix moves it out.
        attributes.setdefault("openinference.span.kind", kind)
    if "spantype" in fields and "isevent" in fields:  # Mastra's storage has the content beside them.
        told = {key: fields[key] for key in _MASTRA_FIELDS if fields.get(key) is not None}
        attributes |= {mastra.PREFIX + key: json_text(item) for key, item in told.items()}
    elif kind := fields.text("spantype"):  # MLflow's Span object moves the kind and the content out.
        moved = {
            "spanType": f'"{kind}"',
            "spanInputs": fields.get("inputs"),
            "spanOutputs": fields.get("outputs"),
        }
        if "inputs" in fields or "outputs" in fields:
            attributes = {
                f"mlflow.{key}": json_text(item) for key, item in moved.items() if item is not None
            } | attributes
    return attributes


def _status(fields: Fields, attributes: dict[str, Any]) -> tuple[int, str]:
    status = Fields(fields.get("status"))
    code = status.text("code", "statuscode") or fields.text("statuscode", "status")
    number = enum_number(code or str(attributes.get("otel.status_code", "")), STATUS_CODES)
    message = status.text("message", "description") or fields.text("statusmessage", "statusdescription")
    message = message or str(attributes.get("otel.status_description", ""))
    # Jaeger's `error` tag is true, and Zipkin's is the message.
    if "tags" in fields and number != STATUS_OK and attributes.get("error", False) not in (False, "false"):
        told = attributes["error"]
        return STATUS_ERROR, message or (told if isinstance(told, str) and told != "true" else "")
    return number, message


def _event(value: Any) -> SpanEvent:
    fields = Fields(value)
    name, attributes = fields.text("name", "eventname"), read_attributes(fields.first("attributes", "fields"))
    if not name and (text := fields.text("value")):
        name, attributes = _annotation(text)
    elif not name and "fields" in fields:  # Jaeger's
        name = str(attributes.pop("event", None) or attributes.pop("message", ""))
        if not attributes:  # It came in through Zipkin's protocol.
            name, attributes = _annotation(name)
    if not attributes and name == "exception":  # Phoenix's older form
        attributes = {key: item for key, item in as_object(value).items() if key.startswith("exception.")}
    try:
        return SpanEvent(name, read_time(*_with_unit(fields, START)), attributes)
    except ValueError:
        return SpanEvent(name, 0, attributes)


def _annotation(text: str) -> tuple[str, dict[str, Any]]:
    found = _ANNOTATION.fullmatch(text)
    name, held = found.groups() if found else next(iter(as_object(text).items()), (text, None))
    return name, read_attributes(held)


def _link(value: Any) -> SpanLink | None:
    fields = Fields(value)
    ids = ids_of(fields)
    return SpanLink(*ids, read_attributes(fields.get("attributes"))) if all(ids) else None


def _resource(fields: Fields) -> dict[str, Any]:
    given = fields.first("resource", "resourceattributes", "process", "localendpoint")
    owner = Fields(given)
    service = owner.text("servicename") or fields.text("servicename")
    is_attributes = "resource" in fields or "resourceattributes" in fields
    held = owner.first("attributes", "tags") or (
        given if is_attributes and "attributes" not in owner else None
    )
    return ({"service.name": service} if service else {}) | read_attributes(held)


def _count(fields: Fields, attributes: dict[str, Any], what: str) -> int:
    count = fields.text(f"dropped{what}count", f"dropped{what}") or str(
        attributes.get(f"otel.dropped_{what}_count")
    )
    return int(count) if count.isdecimal() and len(count) < 10 else 0
