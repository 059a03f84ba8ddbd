"""Langfuse's traces and observations, as spans with the attributes of Langfuse's OpenTelemetry mapping."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.otlp.batch import check_span
from groundspan_core.span import STATUS_ERROR, STATUS_UNSET, Record, Span
from groundspan_normalizers.content.times import read_time
from groundspan_normalizers.formats.attributes import read_attributes
from groundspan_normalizers.formats.fields import Fields, as_list, as_object, json_text, unquoted
from groundspan_normalizers.formats.format import Reject, Shape, content_id

_TYPES = frozenset(
    {
        "span",
        "generation",
        "event",
        "agent",
        "tool",
        "chain",
        "retriever",
        "evaluator",
        "embedding",
        "guardrail",
    }
)
_FROM_OTEL = ("attributes", "resourceAttributes", "scope")


def _is_trace(value: dict[str, Any]) -> bool:
    if "observations" not in value:
        is_row = "htmlPath" in value or "html_path" in value or "bookmarked" in value
        return is_row and not _is_observation(value)  # Version 2 of the API bookmarks observations too.
    first = next(iter(as_list(value["observations"])), None)
    return "starttime" in Fields(first) or {"id", "timestamp"} <= value.keys()


def _is_observation(value: dict[str, Any]) -> bool:
    if str(value.get("type")).lower() not in _TYPES:
        return False
    fields = Fields(value)
    return {"id", "traceid", "starttime"} <= fields.keys() and not {
        "attributes",
        "spanid",
        "parentid",
    } & fields.keys()


def _read_trace(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    trace = Fields(value.get("trace")) or Fields(value)
    trace_id = trace.text("id", "traceid")
    # The UI's download lists the observations twice, and either copy may lack the content.
    merged: dict[str, Fields] = {}
    for each in map(Fields, as_list(trace.get("observations")) + as_list(value.get("observations"))):
        if each:
            known = merged.setdefault(each.text("id") or content_id(each), each)
            known.update(
                {key: item for key, item in each.items() if len(str(item)) > len(str(known.get(key, "")))}
            )
    if not merged:
        raise ValueError(
            "this Langfuse trace has no observations; export those, or fetch each trace by its id"
        )
    spans = []
    for number, observation in enumerate(merged.values(), 1):
        try:
            spans.append(_span(observation, trace_id))
        except ValueError as error:
            reject(f"observation {number}: {error}")
    if spans:
        root = _root(spans, trace.text("name"))
        told = {f"langfuse.trace.{key}": trace.get(key) for key in ("name", "input", "output", "metadata")}
        root.attributes = _filled(told | _about(trace)) | root.attributes
    yield from spans


def _root(spans: list[Span], name: str) -> Span:
    """The span that stands for the trace. Where no single observation does, one is added."""
    known = {span.span_id for span in spans}
    tops = [span for span in spans if span.parent_id is None] or [
        span for span in spans if span.parent_id not in known
    ]
    if len(tops) == 1:
        return tops[0]
    start, end = min(span.start_ns for span in spans), max(span.end_ns for span in spans)
    root_id = (tops and tops[0].parent_id) or content_id(spans[0].trace_id)[:16]
    for span in tops:
        span.parent_id = span.parent_id or root_id
    spans.append(
        Span(spans[0].trace_id, root_id, None, name, start, end, {"langfuse.observation.type": "span"})
    )
    return spans[-1]


def _span(observation: Fields, trace_id: str = "") -> Span:
    trace_id, span_id = observation.text("traceid") or trace_id, observation.text("id")
    start = read_time(observation.get("starttime"))
    end = read_time(observation.get("endtime")) or start  # An event has no end.
    check_span(trace_id, span_id, start, end)
    metadata = as_object(unquoted(observation.get("metadata")))
    own = {
        "type": observation.text("type").lower() or "span",
        "input": observation.get("input"),
        "output": observation.get("output"),
        "level": observation.get("level"),
        "model.name": observation.first("model", "providedmodelname"),
        "model.parameters": observation.get("modelparameters") or None,
        "usage_details": observation.get("usagedetails") or observation.get("usage") or None,
        **{f"metadata.{key}": item for key, item in metadata.items() if key not in _FROM_OTEL},
    }
    attributes = {f"langfuse.observation.{key}": item for key, item in own.items()}
    attributes |= _about(observation)
    failed = observation.text("level").upper() == "ERROR"
    return Span(
        trace_id,
        span_id,
        observation.text("parentobservationid") or None,
        observation.text("name"),
        start,
        end,
        _filled(attributes) | read_attributes(metadata.get("attributes")),
        STATUS_ERROR if failed else STATUS_UNSET,
        observation.text("statusmessage") if failed else "",
        resource=read_attributes(metadata.get("resourceAttributes")),
        scope=Fields(metadata.get("scope")).text("name"),
    )


def _about(row: Fields) -> dict[str, Any]:
    about = {f"langfuse.{key}": row.first(key) for key in ("version", "release", "environment")}
    return about | {"session.id": row.get("sessionid"), "user.id": row.first("userid")}


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {key: json_text(unquoted(item)) for key, item in values.items() if item is not None}


TRACE = Shape(claims=_is_trace, read=_read_trace)
OBSERVATION = Shape(claims=_is_observation, read=lambda value, reject: [_span(Fields(value))])
