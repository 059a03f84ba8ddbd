"""Jaeger's JSON, from its UI or its query API."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.formats.fields import Fields, as_list, as_object
from groundspan_normalizers.formats.flat_spans import read_spans
from groundspan_normalizers.formats.format import Reject, Shape


def _claims(value: dict[str, Any]) -> bool:
    first = next(iter(as_list(value.get("spans"))), value)
    return isinstance(first, dict) and "operationName" in first and "spanID" in first


def _read(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    processes = as_object(value.get("processes"))
    spans = as_list(value.get("spans")) or [value]
    return read_spans(
        [_flat(as_object(span), processes) for span in spans], reject, Fields(value).text("traceid")
    )


def _flat(span: dict[str, Any], processes: dict[str, Any]) -> dict[str, Any]:
    references = [as_object(each) for each in as_list(span.get("references"))]
    near = [each for each in references if each.get("traceID", span.get("traceID")) == span.get("traceID")]
    parent = next((each for each in near if each.get("refType") == "CHILD_OF"), near[0] if near else None)
    return span and {
        "parent": parent,
        "links": [each for each in references if each is not parent],
        "start_time_us": span.get("startTime"),
        **span,
        "process": span.get("process") or processes.get(str(span.get("processID"))),
    }


SHAPE = Shape(claims=_claims, read=_read)
