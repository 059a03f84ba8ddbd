"""OTLP/JSON export requests, of traces or logs. Tempo's export is the same under another key."""

import re
from collections.abc import Iterable
from typing import Any

from groundspan_core.otlp import Batch, OtlpError, decode_json, decode_value
from groundspan_core.span import Record
from groundspan_normalizers.formats.fields import Fields, as_list, as_object
from groundspan_normalizers.formats.flat_spans import read_spans
from groundspan_normalizers.formats.format import Reject, Shape

# The Collector's file exporter writes metrics to the same file. They hold no run, and are no fault.
_KEYS = frozenset(
    key for kind in ("Spans", "Logs", "Metrics") for key in (f"resource{kind}", f"resource_{kind.lower()}")
)
_GROUP_KEYS = frozenset({"scopeSpans", "scope_spans", "instrumentationLibrarySpans"})


def batch_records(batch: Batch, reject: Reject) -> list[Record]:
    for cause in batch.rejected:
        reject(cause)
    return [*batch.spans, *batch.logs]


def _read(value: dict[str, Any], reject: Reject) -> Iterable[Record]:
    request = {"resourceSpans": [value]} if _KEYS.isdisjoint(value) else value
    try:
        batch = decode_value(request)
    except OtlpError:
        if not (spans := _loose_spans(request)):
            raise
    else:
        if not (_all_refused(batch) and (spans := _loose_spans(request))):
            return batch_records(batch, reject)
    return read_spans(spans, reject)


def _read_text(text: bytes, reject: Reject) -> list[Record]:
    batch = decode_json(text)
    if _all_refused(batch):
        raise OtlpError("no span follows the specification")
    return batch_records(batch, reject)


def _all_refused(batch: Batch) -> bool:
    return bool(batch.rejected) and not batch.spans


def _loose_spans(request: dict[str, Any]) -> list[dict[str, Any]]:
    """The spans of a home-made exporter, which has OTLP's outline with its own ids, times or attributes."""
    spans = [
        {"resource": group.get("resource"), "scope": scoped.get("scope"), **as_object(span)}
        for group in map(Fields, as_list(Fields(request).get("resourcespans")))
        for scoped in map(Fields, as_list(group.first("scopespans", "instrumentationlibraryspans")))
        for span in as_list(scoped.get("spans"))
    ]
    # One span with a bad id is more likely damaged than home-made.
    return spans if len(spans) > 1 or any(isinstance(span.get("attributes"), dict) for span in spans) else []


SHAPE = Shape(
    claims=lambda value: not (_KEYS.isdisjoint(value) and _GROUP_KEYS.isdisjoint(value)),
    read=_read,
    opening=re.compile(rb'\s*\{\s*"resource(?:Spans|Logs)"'),
    read_text=_read_text,
)
