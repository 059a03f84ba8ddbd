"""MLflow's `Trace.to_json()`, of versions 2 and 3, and the rows of `search_traces()` that hold it."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record, Span
from groundspan_normalizers.formats.attributes import read_attributes
from groundspan_normalizers.formats.fields import Fields, as_list, as_object
from groundspan_normalizers.formats.flat_spans import read_spans
from groundspan_normalizers.formats.format import Reject, Shape, content_id


def _trace(value: dict[str, Any]) -> dict[str, Any] | None:
    trace = as_object(value["trace"]) if "trace" in value else value
    return trace if "info" in trace and "spans" in as_object(trace.get("data")) else None


def _read(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    trace = _trace(value) or {}
    info = Fields(trace["info"])
    metadata = read_attributes(info.first("tracemetadata", "requestmetadata"))
    about = {"session.id": metadata.get("mlflow.trace.session"), "user.id": metadata.get("mlflow.trace.user")}
    about |= {f"mlflow.trace.tag.{key}": tag for key, tag in read_attributes(info.get("tags")).items()}
    spans = as_list(as_object(trace["data"])["spans"])
    for span in read_spans(spans, reject, info.text("traceid", "requestid") or content_id(spans)):
        if isinstance(span, Span) and span.parent_id is None:
            span.attributes = {key: item for key, item in about.items() if item} | span.attributes
        yield span


SHAPE = Shape(claims=_trace, read=_read)
